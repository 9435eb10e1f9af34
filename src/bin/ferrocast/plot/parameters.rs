//! What the plot of a model's parameters shows: those of the point forecast that all series share.

use std::path::Path;

use ferrocast::{Config, Table};
use serde_json::Value;

use super::axis::Scale;
use super::figures::{BLUE, ORANGE, keep_largest, line, title, value};
use super::{Figure, Layer, Panel, Shape};
use crate::settings::setting;

const MAX_BARS: usize = 11;
const MAX_PANELS: usize = 12;

/// The rows of one component, in the table of parameters or of seasons.
struct Term<'a> {
    name: &'a str,
    rows: Vec<Row<'a>>,
}

struct Row<'a> {
    feature: &'a str,
    /// A parameter's step, or the position in a season.
    place: f64,
    value: f64,
    effect: f64,
}

/// Named numbers, gathered under the title of their panel.
type Bars = Vec<(String, Vec<(String, f64)>)>;

/// The trend's changes, each season's curve, the effects of events and covariates, and the weights of the lags.
pub(crate) fn parameters(model: &Path, parameters: &Table, seasons: &Table, config: &Config) -> Figure {
    let (mut trend, mut effects, mut inputs) = (Bars::new(), Bars::new(), Vec::new());
    let shares = Shares::of(config);
    for term in terms(parameters, "step") {
        let (kind, name) = term.name.split_once('_').unwrap_or((term.name, ""));
        let label = |row: &Row| if term.rows.len() == 1 { name.into() } else { format!("{name} {}", row.feature) };
        let (amount, unit) = term.amounts(shares.has(term.name));
        match kind {
            _ if term.rows.iter().any(|row| row.feature.starts_with("layer0 ")) => inputs.push(network(&term)),
            "ar" | "past" => inputs.push(lags(&term)),
            "trend" => term.rows.iter().for_each(|row| {
                let (subject, label) = match row.feature.split_once(' ') {
                    Some(("jump", time)) => ("jumps", time),
                    Some((_, time)) => ("slope and its changes", time),
                    None if row.feature == "slope" => ("slope and its changes", row.feature),
                    None if term.rows.len() == 1 => ("level", row.feature),
                    None => return,
                };
                add(&mut trend, format!("trend: {subject}{unit}"), label.into(), amount(row));
            }),
            "event" | "holiday" => {
                term.rows.iter().for_each(|row| add(&mut effects, format!("{kind}s{unit}"), label(row), amount(row)));
            }
            // Covariates have different units, so only their scaled weights compare.
            "future" | "static" => {
                let title =
                    if shares.has(term.name) { "multiplicative covariates, scaled" } else { "covariates, scaled" };
                term.rows.iter().for_each(|row| add(&mut effects, title.into(), label(row), row.value));
            }
            _ => {}
        }
    }
    let drawn = |groups: Bars| groups.into_iter().map(|(title, named)| bars(title, named));
    let curves = terms(seasons, "position").into_iter().map(|term| season(&term, shares.has(term.name)));
    let mut panels: Vec<Panel> = drawn(trend).chain(curves).chain(drawn(effects)).chain(inputs).collect();
    let mut title = title("Parameters", model, 1);
    if panels.len() > MAX_PANELS {
        title += &format!(": the first {MAX_PANELS} of {} panels", panels.len());
        panels.truncate(MAX_PANELS);
    }
    Figure::new(title, panels)
}

fn terms<'a>(table: &'a Table, place: &str) -> Vec<Term<'a>> {
    let text = |name| -> Vec<Option<&str>> {
        table.column(name).and_then(|column| column.as_text()).map_or(vec![None; table.rows()], Iterator::collect)
    };
    let number = |name, row| table.column(name).map_or(f64::NAN, |column| value(column, row));
    let [outputs, components, series, features] = ["output", "component", "series", "feature"].map(text);
    let mut terms: Vec<Term> = Vec::new();
    for row in (0..table.rows()).filter(|&row| outputs[row] == Some("forecast") && series[row].is_none()) {
        let (name, feature) = (components[row].unwrap_or_default(), features[row].unwrap_or_default());
        let row =
            Row { feature, place: number(place, row), value: number("value", row), effect: number("effect", row) };
        match terms.iter_mut().rfind(|term| term.name == name) {
            Some(term) => term.rows.push(row),
            None => terms.push(Term { name, rows: vec![row] }),
        }
    }
    terms
}

impl Term<'_> {
    /// How to read a row in the data's units where those are known, and what to say of the unit.
    fn amounts(&self, is_share: bool) -> (fn(&Row) -> f64, &'static str) {
        if self.rows.iter().any(|row| row.effect.is_nan()) {
            return (|row| row.value, ", scaled");
        }
        (|row| row.effect, if is_share { ", as a share of the trend" } else { "" })
    }
}

/// The settings that say which components are shares of the trend.
struct Shares([Value; 5]);

impl Shares {
    fn of(config: &Config) -> Self {
        Self(
            ["seasonalities", "seasonality_mode", "events", "holiday_mode", "covariates"]
                .map(|key| setting(config, "model", key)),
        )
    }

    fn has(&self, component: &str) -> bool {
        fn own<'a>(entries: &'a Value, name: &str) -> Option<&'a str> {
            entries.as_array()?.iter().find(|entry| entry["name"] == name)?["mode"].as_str()
        }
        let [seasons, season_mode, events, holiday_mode, covariates] = &self.0;
        let mode = match component.split_once('_') {
            Some(("season", name)) => own(seasons, name).or(season_mode.as_str()),
            Some(("event", name)) => own(events, name),
            Some(("future" | "static", name)) => own(covariates, name),
            Some(("holiday", _)) => holiday_mode.as_str(),
            _ => None,
        };
        mode == Some("multiplicative")
    }
}

fn add(groups: &mut Bars, title: String, label: String, amount: f64) {
    match groups.iter_mut().find(|(known, _)| *known == title) {
        Some((_, named)) => named.push((label, amount)),
        None => groups.push((title, vec![(label, amount)])),
    }
}

fn season(term: &Term, is_share: bool) -> Panel {
    let named = |places: &[f64], names: &str| {
        Scale::Named(places.iter().copied().zip(names.split(' ').map(str::to_owned)).collect())
    };
    let x = match term.name {
        "season_yearly" => named(&[0.0, 59.0, 120.0, 181.0, 243.0, 304.0], "Jan Mar May Jul Sep Nov"),
        "season_weekly" => named(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0], "Mon Tue Wed Thu Fri Sat Sun"),
        "season_daily" => named(&[0.0, 0.25, 0.5, 0.75], "00:00 06:00 12:00 18:00"),
        _ => Scale::Linear,
    };
    let (amount, unit) = term.amounts(is_share);
    let curve = term.rows.iter().map(|row| (row.place, amount(row))).collect();
    Panel { title: format!("{}{unit}", term.name), x, y: Scale::Linear, layers: vec![line("", BLUE, 3, curve)] }
}

fn lags(term: &Term) -> Panel {
    let first_step = term.rows.iter().filter(|row| row.place == 1.0);
    let title = format!("{}: weight by lag, one step ahead", term.name);
    let weight = |row: &Row| Some((row.feature.strip_prefix("lag")?.parse().ok()?, row.value));
    match first_step.clone().map(weight).collect() {
        Some(weights) => Panel { title, x: Scale::Whole, y: Scale::Linear, layers: by_sign(weights, true) },
        // The lags of a categorical covariate are named with each category.
        None => bars(title, first_step.map(|row| (row.feature.into(), row.value)).collect()),
    }
}

fn network(term: &Term) -> Panel {
    let weights = term.rows.iter().filter_map(|row| {
        let (input, _) = row.feature.strip_prefix("layer0 ")?.rsplit_once('>')?;
        (input != "bias").then_some((input, row.value.abs()))
    });
    let mut weights: Vec<(&str, f64)> = weights.collect();
    // By length first, so that lag9 comes before lag10.
    weights.sort_by_key(|&(input, _)| (input.len(), input));
    let mean =
        |own: &[(&str, f64)]| (own[0].0.into(), own.iter().map(|weight| weight.1).sum::<f64>() / own.len() as f64);
    bars(format!("{}: mean size of weights", term.name), weights.chunk_by(|a, b| a.0 == b.0).map(mean).collect())
}

pub(super) fn bars(mut title: String, mut named: Vec<(String, f64)>) -> Panel {
    if named.len() > MAX_BARS {
        title += &format!(" ({MAX_BARS} of {})", named.len());
        keep_largest(&mut named, MAX_BARS, |(_, amount)| amount.abs());
    }
    let downwards = || (0..).map(|place| -f64::from(place));
    let points = named.iter().map(|(_, amount)| *amount).zip(downwards()).collect();
    let y = Scale::Named(downwards().zip(named.into_iter().map(|(name, _)| name)).collect());
    Panel { title, x: Scale::Linear, y, layers: by_sign(points, false) }
}

fn by_sign(points: Vec<(f64, f64)>, upright: bool) -> Vec<Layer> {
    let (negative, positive) = points.into_iter().partition(|&(x, y)| if upright { y < 0.0 } else { x < 0.0 });
    let layer = |(colour, points)| Layer { name: String::new(), colour, shape: Shape::Bars { points, upright } };
    [(BLUE, positive), (ORANGE, negative)].map(layer).into()
}
