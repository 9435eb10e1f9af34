//! The fitted parameters and the seasons' shapes, named and in the data's units.
//!
//! | `component` | `feature` | Tensor in the model file |
//! |---|---|---|
//! | `trend` | `level` and `slope` at the start, `slope_change TIME`, `jump TIME` | `trend` |
//! | `season_NAME` | `sin1`, `cos1`, ..., with phase 0 at 1970-01-01 local time | `season.NAME` |
//! | `event_NAME`, `holiday_NAME` | `-1`, `+0`, `+1`, ... | `event.NAME`, `holidays` |
//! | `future_NAME`, `static_NAME` | `weight`, or the category | `covariate.NAME` |
//! | `ar`, `past_NAME` | `lag1` for the newest, with the `step` ahead | `ar`, `past.NAME`, `past_level.CODE.NAME` |
//! | A network | `layerN INPUT>UNIT`, `layerN bias>UNIT`, `output UNIT` | `ar.N`, `past_hidden.N`, `future_hidden.NAME.N` |
//! | `scale` | `shift COLUMN`, `width COLUMN` | None: scales are in the metadata |
//!
//! A tensor of lags is lags × horizon, oldest first. A network's layers each have `.weights` and `.bias`, and its
//! output is `ar`, `past` or `future.NAME`. A quantile's tensors have its column's name in front, as in `q0.9.trend`.
//! `local.NAME` has a row of departures for each series.

use std::f64::consts::TAU;

use super::Additive;
use super::builder::{of_output, of_series};
use super::roles::Regressor;
use super::seasons::Seasonality;
use super::trend::Segments;
use crate::config::{Growth, Mode};
use crate::dataset::Role;
use crate::error::Result;
use crate::graph::Graph;
use crate::loader::{Coding, Identity, Scale};
use crate::models::Blueprint;
use crate::models::listing::{Heading, Listing};
use crate::table::{Column, Table};

/// The most points of one season's shape.
const MAX_POINTS: f64 = 1000.0;

/// Reads one output's parameters.
#[derive(Clone, Copy)]
struct Reader<'a> {
    additive: &'a Additive,
    blueprint: &'a Blueprint,
    graph: &'a Graph,
    weights: &'a [f32],
    quantile: Option<f64>,
    /// The scale of the target, if all series have the same. Otherwise it is not a number.
    common: Scale,
}

/// A row of weights, as one series has it or as all share it.
struct Owned<'a> {
    series: Option<(&'a str, &'a Identity)>,
    values: Vec<f64>,
}

impl Additive {
    fn readers<'a>(
        &'a self,
        blueprint: &'a Blueprint,
        graph: &'a Graph,
        weights: &'a [f32],
    ) -> impl Iterator<Item = Reader<'a>> {
        let (series, typical) = (&blueprint.encoding.series, blueprint.encoding.typical);
        let unknown = Scale { shift: f64::NAN, width: f64::NAN };
        let common = if series.values().all(|identity| identity.scale == typical) { typical } else { unknown };
        let outputs = [None].into_iter().chain(blueprint.trained_quantiles().iter().copied().map(Some));
        outputs.map(move |quantile| Reader { additive: self, blueprint, graph, weights, quantile, common })
    }

    pub(in crate::models) fn parameters(&self, blueprint: &Blueprint, graph: &Graph, weights: &[f32]) -> Result<Table> {
        let mut listing = Listing::default();
        for reader in self.readers(blueprint, graph, weights) {
            reader.trend(&mut listing)?;
            reader.seasons(&mut listing)?;
            reader.events(&mut listing)?;
            reader.known_covariates(&mut listing)?;
            reader.lags(&mut listing)?;
            if reader.quantile.is_none() {
                reader.scales(&mut listing)?;
            }
        }
        listing.into_table(|features, steps| vec![features, steps])
    }

    /// Each season over one period, at the data's own steps: between those it was never trained.
    pub(in crate::models) fn season_shapes(
        &self,
        blueprint: &Blueprint,
        graph: &Graph,
        weights: &[f32],
    ) -> Result<Table> {
        let (calendar, mut listing, mut positions) = (&blueprint.schema.calendar, Listing::default(), Vec::new());
        let step = if calendar.is_business_days() { 1.0 } else { calendar.mean_step_days() };
        let readers = self.readers(blueprint, graph, weights);
        for (reader, season) in readers.flat_map(|reader| self.seasons.iter().map(move |season| (reader, season))) {
            let points = (season.period / step).round().clamp(1.0, MAX_POINTS);
            // Phase 0 is a Thursday.
            let is_week = season.period == 7.0 && !calendar.is_integers();
            let shown = if is_week && calendar.is_business_days() { 5 } else { points as usize };
            for owned in reader.owned(&format!("season.{}", season.name)) {
                let (heading, unit) = (reader.season_heading(season, &owned), reader.unit(season.mode, &owned));
                for position in (0..shown).map(|point| season.period * point as f64 / points) {
                    let angle = TAU * (position + if is_week { 4.0 } else { 0.0 }) / season.period;
                    let harmonics = owned.values.chunks(2).zip(1..).map(|(weights, order)| {
                        let (sin, cos) = (angle * f64::from(order)).sin_cos();
                        weights[0] * sin + weights[1] * cos
                    });
                    listing.add(&heading, "", None, harmonics.sum(), unit)?;
                    positions.push(position);
                }
            }
        }
        listing.into_table(|_, _| vec![Column::floats("position", positions)])
    }
}

impl<'a> Reader<'a> {
    /// The rows of a matrix, and none if the model lacks it.
    fn matrix(&self, name: &str) -> std::slice::Chunks<'a, f32> {
        let found = self.graph.parameters().iter().find(|parameter| parameter.name == name);
        found.map_or([].chunks(1), |parameter| self.weights[parameter.range()].chunks(parameter.cols))
    }

    /// The shared row of this output's parameter, and then each series' own if it has one.
    fn owned(&self, name: &str) -> impl Iterator<Item = Owned<'a>> + use<'a> {
        let shared = self.matrix(&of_output(self.quantile, name)).next().unwrap_or_default();
        let departures = self.matrix(&of_output(self.quantile, &of_series(name)));
        let local = self.blueprint.encoding.series.iter().filter_map(move |(id, identity)| {
            let own = departures.clone().nth(identity.code? as usize)?;
            let values = shared.iter().zip(own).map(|(shared, own)| f64::from(shared + own)).collect();
            Some(Owned { series: Some((id, identity)), values })
        });
        [Owned { series: None, values: shared.iter().map(|&value| value.into()).collect() }].into_iter().chain(local)
    }

    fn heading(&self, component: &str, series: Option<&str>) -> Heading {
        let output = self.quantile.map_or("forecast".to_owned(), |quantile| format!("q{quantile}"));
        Heading { output, component: component.to_owned(), series: series.map(str::to_owned) }
    }

    fn season_heading(&self, season: &Seasonality, owned: &Owned) -> Heading {
        self.heading(&format!("season_{}", season.name), owned.series.map(|(id, _)| id))
    }

    fn scale(&self, owned: &Owned) -> Scale {
        owned.series.map_or(self.common, |(_, identity)| identity.scale)
    }

    /// What one unit of a term's weight is worth: an amount of the target, or a share of the trend.
    fn unit(&self, mode: Mode, owned: &Owned) -> f64 {
        match mode {
            Mode::Additive => self.scale(owned).width,
            Mode::Multiplicative => f64::from(self.additive.typical_size).recip(),
        }
    }

    /// The width of a numeric covariate's scale, if all series have the same. A category's is 1.
    fn width(&self, regressor: &Regressor) -> f64 {
        let (encoding, Coding::Scaled(shared)) = (&self.blueprint.encoding, regressor.coding) else { return 1.0 };
        let mut own = encoding.series.values().filter_map(|identity| encoding.local_scale(identity, regressor.index));
        match shared.width {
            _ if own.any(|own| own != *shared) => f64::NAN,
            0.0 => f64::INFINITY,
            width => width,
        }
    }

    fn trend(&self, listing: &mut Listing) -> Result<()> {
        let Blueprint { config, schema, encoding, .. } = self.blueprint;
        let (knots, calendar) = (&self.additive.changepoints, &schema.calendar);
        let segments = Segments::new(&config.model, self.additive);
        for owned in self.owned("trend") {
            let line = |segment: usize| {
                let terms =
                    owned.values.iter().enumerate().map(|(parameter, value)| {
                        segments.line(parameter, segment).map(|share| value * f64::from(share))
                    });
                terms.fold([0.0; 2], |sum, term| [sum[0] + term[0], sum[1] + term[1]])
            };
            let (heading, scale) = (self.heading("trend", owned.series.map(|(id, _)| id)), self.scale(&owned));
            let ruler = self.additive.axis.ruler(calendar, encoding, owned.series.map(|(_, identity)| identity));
            let per_day = scale.width * calendar.day_length() / ruler.length;
            let [level, mut slope] = line(0);
            let shift = if self.quantile.is_none() { scale.shift } else { 0.0 };
            listing.add_with_effect(&heading, "level", None, level, shift + scale.width * level)?;
            if config.model.growth == Growth::Off {
                continue;
            }
            listing.add(&heading, "slope", None, slope, per_day)?;
            let jumps = owned.values.get(3 + knots.len()..).unwrap_or_default();
            for (index, &knot) in knots.iter().enumerate() {
                let time = calendar.describe(calendar.step_from(ruler.position(f64::from(knot) - 1e-7)));
                let before = std::mem::replace(&mut slope, line(index + 1)[1]);
                listing.add(&heading, &format!("slope_change {time}"), None, slope - before, per_day)?;
                if let Some(&jump) = jumps.get(index) {
                    listing.add(&heading, &format!("jump {time}"), None, jump, scale.width)?;
                }
            }
        }
        Ok(())
    }

    fn seasons(&self, listing: &mut Listing) -> Result<()> {
        for season in &self.additive.seasons {
            for owned in self.owned(&format!("season.{}", season.name)) {
                let (heading, unit) = (self.season_heading(season, &owned), self.unit(season.mode, &owned));
                for (at, &value) in owned.values.iter().enumerate() {
                    listing.add(&heading, &format!("{}{}", ["sin", "cos"][at % 2], at / 2 + 1), None, value, unit)?;
                }
            }
        }
        Ok(())
    }

    fn events(&self, listing: &mut Listing) -> Result<()> {
        for group in self.additive.event_groups(self.blueprint) {
            for owned in self.owned(&group.parameter) {
                for (component, effects) in group.components.iter().zip(owned.values.chunks(group.timetable.window())) {
                    let (heading, unit) = (self.heading(component, None), self.unit(group.mode, &owned));
                    for (offset, &value) in (-(group.timetable.before as i64)..).zip(effects) {
                        listing.add(&heading, &format!("{offset:+}"), None, value, unit)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn known_covariates(&self, listing: &mut Listing) -> Result<()> {
        let (linear, groups) = self.additive.known_regressors(self.blueprint);
        for regressor in &linear {
            let (heading, weight) = (self.heading(&regressor.component(), None), ["weight".to_owned()]);
            for owned in self.owned(&format!("covariate.{}", regressor.name)) {
                let unit = self.unit(regressor.term.mode, &owned) / self.width(regressor);
                let mut features = regressor.levels().unwrap_or(&weight).iter().zip(&owned.values);
                features.try_for_each(|(feature, &value)| listing.add(&heading, feature, None, value, unit))?;
            }
        }
        for group in groups {
            let heading = self.heading(&format!("future_{}", group.name), None);
            let inputs = group.inputs.iter().map(|input| input.name.to_owned()).collect();
            let units = self.hidden(&heading, &format!("future_hidden.{}", group.name), inputs, listing)?;
            self.outputs(&heading, &format!("future.{}", group.name), &units, f64::NAN, listing)?;
        }
        Ok(())
    }

    fn lags(&self, listing: &mut Listing) -> Result<()> {
        let config = &self.blueprint.config.model;
        let lags = |count: usize, of: &str| (1..=count).rev().map(|lag| format!("lag{lag}{of}")).collect::<Vec<_>>();
        let heading = self.heading("ar", None);
        let features = self.hidden(&heading, "ar", lags(config.ar_lags(), ""), listing)?;
        self.outputs(&heading, "ar", &features, if config.ar_layers.is_empty() { 1.0 } else { f64::NAN }, listing)?;

        let mut inputs = Vec::new();
        for regressor in self.additive.regressors(self.blueprint).filter(|regressor| regressor.role == Role::Past) {
            let (heading, unit) =
                (self.heading(&regressor.component(), None), self.common.width / self.width(&regressor));
            for (code, (parameter, _)) in regressor.past_reads().into_iter().enumerate() {
                let level = regressor.levels().map_or(String::new(), |levels| format!(" {}", levels[code]));
                self.outputs(&heading, &parameter, &lags(regressor.lags(config), &level), unit, listing)?;
                inputs.extend(lags(regressor.lags(config), &format!(" {}{level}", regressor.name)));
            }
        }
        let heading = self.heading("past", None);
        let units = self.hidden(&heading, "past_hidden", inputs, listing)?;
        self.outputs(&heading, "past", &units, f64::NAN, listing)
    }

    /// Lists hidden layers, which all outputs share, with the point forecast. Returns the names of
    /// the last one's units, or `inputs` if there is none.
    fn hidden(
        &self,
        heading: &Heading,
        name: &str,
        mut inputs: Vec<String>,
        listing: &mut Listing,
    ) -> Result<Vec<String>> {
        for layer in 0.. {
            let Some(bias) = self.matrix(&format!("{name}.{layer}.bias")).next() else { break };
            let rows = inputs.iter().map(String::as_str).zip(self.matrix(&format!("{name}.{layer}.weights")));
            for (input, row) in rows.chain([("bias", bias)]).filter(|_| self.quantile.is_none()) {
                for (unit, &value) in row.iter().enumerate() {
                    listing.add(heading, &format!("layer{layer} {input}>{unit}"), None, value.into(), f64::NAN)?;
                }
            }
            inputs = (0..bias.len()).map(|unit| unit.to_string()).collect();
            if self.matrix(&format!("{name}.{}.bias", layer + 1)).next().is_none() {
                inputs.iter_mut().for_each(|unit| unit.insert_str(0, "output "));
            }
        }
        Ok(inputs)
    }

    /// Lists this output's matrix of features × steps.
    fn outputs(
        &self,
        heading: &Heading,
        name: &str,
        features: &[String],
        unit: f64,
        listing: &mut Listing,
    ) -> Result<()> {
        for (feature, row) in features.iter().zip(self.matrix(&of_output(self.quantile, name))) {
            (1..)
                .zip(row)
                .try_for_each(|(step, &value)| listing.add(heading, feature, Some(step), value.into(), unit))?;
        }
        Ok(())
    }

    fn scales(&self, listing: &mut Listing) -> Result<()> {
        let (schema, encoding) = (&self.blueprint.schema, &self.blueprint.encoding);
        let mut add = |series: Option<&str>, name: &str, Scale { shift, width }: Scale| {
            let heading = self.heading("scale", series);
            listing.add(&heading, &format!("shift {name}"), None, shift, 1.0)?;
            listing.add(&heading, &format!("width {name}"), None, width, 1.0)
        };
        let target = if let [only] = &schema.targets[..] { only } else { "target" };
        add(None, target, encoding.typical)?;
        for (id, identity) in encoding.series.iter().filter(|_| self.common.width.is_nan()) {
            add(Some(id), target, identity.scale)?;
        }
        for regressor in self.additive.regressors(self.blueprint) {
            let Coding::Scaled(shared) = regressor.coding else { continue };
            add(None, regressor.name, *shared)?;
            for (id, identity) in encoding.series.iter().filter(|_| encoding.series.len() > 1) {
                encoding
                    .local_scale(identity, regressor.index)
                    .map_or(Ok(()), |own| add(Some(id), regressor.name, own))?;
            }
        }
        Ok(())
    }
}
