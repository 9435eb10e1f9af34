//! Asks each model of a fleet what a single one can be asked, and joins the answers.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::engine::{identities, members};
use super::fallback;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::error::{Error, Result, Warning, listing as names};
use crate::forecast::Model;
use crate::forecast::points::Request;
use crate::forecast::predictor::Occasion;
use crate::memory;
use crate::models::Blueprint;
use crate::table::{Column, NO_LABEL, Table};
use crate::train::fleet::{Fault, Fleet, Member, lone_run};

/// Visits each request of a fleet's `occasion`, with the occasion of its own model if that forecast it.
fn each_series(
    fleet: &Fleet,
    occasion: &Occasion,
    mut visit: impl FnMut(&Request, Option<Occasion>) -> Result<()>,
) -> Result<()> {
    let Occasion { model, config, dataset, requests, horizon, verdicts, .. } = occasion;
    let (members, config) = (members(fleet, dataset), Config { run: lone_run(&config.run), ..Config::clone(config) });
    let config = Arc::new(config);
    for request in requests {
        let own = |(id, member): &(&str, &Member)| {
            let model = Model::single(member.whole(&model.0.blueprint, id)?);
            let (dataset, requests) =
                (dataset.subset(request.series..request.series + 1), vec![Request { series: 0, ..request.clone() }]);
            let (identities, config) = (identities(&model.0.blueprint.encoding, &dataset), config.clone());
            Ok::<_, Error>(Occasion {
                model,
                config,
                identities,
                horizon: *horizon,
                dataset,
                requests,
                verdicts: Vec::new(),
            })
        };
        let member = members[request.series].as_ref().ok().filter(|_| verdicts[request.series].is_ok());
        visit(request, member.map(own).transpose()?)?;
    }
    Ok(())
}

/// The columns that `of_one` gives for any model, with 0 for a series whose model lacks one. A series without a model
/// has its forecast, or the distance of `quantile` from that, in each of `stand_ins`.
pub(in crate::forecast) fn columns(
    fleet: &Fleet,
    occasion: &Occasion,
    (stand_ins, quantile): (&[String], Option<f64>),
    of_one: impl Fn(&Occasion) -> Result<Vec<Column>>,
) -> Result<Vec<Column>> {
    let (points, mut done) = (occasion.points(), 0);
    let mut all: Vec<(String, Vec<f64>)> = Vec::new();
    each_series(fleet, occasion, |request, own| {
        let stand_in = || {
            let values = fallback::values(points, request, quantile).zip(fallback::values(points, request, None));
            let values: Vec<f64> =
                values.map(|(own, point)| if quantile.is_some() { own - point } else { point }).collect();
            Ok(stand_ins.iter().map(|name| Column::floats(name, values.clone())).collect())
        };
        let mut next = if own.is_some() { 0 } else { all.len() };
        for column in own.as_ref().map_or_else(stand_in, &of_one)? {
            let known = all.iter().position(|(name, _)| name == column.name());
            if known.is_none() {
                all.insert(next, (column.name().to_owned(), memory::filled(points.len(), 0.0, "the components")?));
            }
            let (place, values) = (known.unwrap_or(next), column.as_floats().unwrap_or_default());
            all[place].1[done..][..values.len()].copy_from_slice(values);
            next = place + 1;
        }
        done += request.origins().len() * points.horizon;
        Ok(())
    })?;
    Ok(all.into_iter().map(|(name, values)| Column::floats(&name, values)).collect())
}

/// The tables that `of_one` gives for the series that their models forecast, which all have the keys and three columns.
pub(in crate::forecast) fn explanation(
    fleet: &Fleet,
    occasion: &Occasion,
    of_one: impl Fn(&Occasion) -> Result<Table>,
) -> Result<Table> {
    let (mut stack, mut series) = (Stack::default(), Vec::new());
    each_series(fleet, occasion, |request, own| {
        let Some(table) = own.as_ref().map(&of_one).transpose()? else { return Ok(()) };
        series.extend(std::iter::repeat_n(request.series as u32, table.rows()));
        stack.push(&table.columns()[table.columns().len() - 3..])
    })?;
    Table::new([occasion.dataset.key_columns(&series)?, stack.columns()?].concat())
}

/// The tables of the models' numbers, with each model's id as its `series`.
pub(in crate::forecast) fn listing(
    fleet: &Fleet,
    common: &Blueprint,
    of_one: impl Fn(&Blueprint, &[f32]) -> Result<Table>,
) -> Result<Table> {
    // A fleet with no model yet has the columns too.
    let (mut stack, blank) = (Stack::default(), of_one(common, &common.network().graph.zero_weights()?)?);
    stack.push(&blank.columns().iter().map(|column| column.take(&[])).collect::<Result<Vec<_>>>()?)?;
    for (id, member) in fleet.members() {
        let fitted = member.whole(common, id)?;
        let table = of_one(&fitted.blueprint, &fitted.weights)?;
        let named = |column: &Column| match column.name() {
            "series" => Column::text("series", std::iter::repeat_n(id, table.rows())),
            _ => column.clone(),
        };
        stack.push(&table.columns().iter().map(named).collect::<Vec<_>>())?;
    }
    Table::new(stack.columns()?)
}

/// Turns the `description` of the blueprint that a fleet's models share into the fleet's.
pub(in crate::forecast) fn describe(fleet: &Fleet, common: &Blueprint, description: &mut Value) {
    let identities = || fleet.members().filter_map(|(_, member)| member.particulars.identity());
    let time = |step: Option<i64>| json!(step.map(|step| common.schema.calendar.describe(step)));
    description["trained_from"] = time(identities().map(|identity| identity.first).min());
    description["trained_to"] = time(identities().map(|identity| identity.last).max());
    description["fleet"] = fleet.counts();
}

/// The means of the models' scores, in which each counts as many times as it has windows.
pub(in crate::forecast) fn evaluate(fleet: &Fleet, common: &Blueprint, dataset: &Dataset) -> Result<Value> {
    const POWERS: [(&str, i32); 6] =
        [("loss", 1), ("mae", 1), ("rmse", 2), ("scaled_mae", 1), ("scaled_rmse", 2), ("penalty", 1)];
    let (mut sums, mut windows, mut left_out) = ([0.0; POWERS.len()], 0, Vec::new());
    for (series, member) in members(fleet, dataset).into_iter().enumerate() {
        let one = dataset.subset(series..series + 1);
        let score = member.ok().map(|(id, member)| Model::single(member.whole(common, id)?).score(&one));
        let Some(score) = score.transpose().or_else(|error| Fault::of(error).map(|_| None))? else {
            left_out.push(dataset.series(series).label());
            continue;
        };
        let count = score["windows"].as_u64().unwrap_or(0);
        for (sum, (name, power)) in sums.iter_mut().zip(POWERS) {
            *sum += count as f64 * score[name].as_f64().unwrap_or(f64::NAN).powi(power);
        }
        windows += count;
    }
    if windows == 0 {
        return Err(Error::data("no series has both a model in the fleet and a window to score"));
    }
    let means = POWERS.into_iter().zip(sums);
    let mut score: Value =
        means.map(|((name, power), sum)| (name, (sum / windows as f64).powf(f64::from(power).recip()))).collect();
    let message = format!("{} series with no model or no window were left out: {}", left_out.len(), names(&left_out));
    let mut warnings = dataset.warnings().to_vec();
    warnings.extend((!left_out.is_empty()).then(|| Warning::new("untested_series", message)));
    (score["windows"], score["warnings"]) = (json!(windows), json!(warnings));
    Ok(score)
}

/// Tables of the same columns, one below another.
#[derive(Default)]
struct Stack(Vec<(String, Cells)>);

enum Cells {
    Floats(Vec<f64>),
    Integers(Vec<i64>),
    Text(Vec<u32>, HashMap<String, u32>),
}

impl Stack {
    fn push(&mut self, columns: &[Column]) -> Result<()> {
        for column in columns.iter().skip(self.0.len()) {
            let cells = match (column.as_floats(), column.as_integers()) {
                (Some(_), _) => Cells::Floats(Vec::new()),
                (_, Some(_)) => Cells::Integers(Vec::new()),
                _ => Cells::Text(Vec::new(), HashMap::default()),
            };
            self.0.push((column.name().to_owned(), cells));
        }
        for ((_, cells), column) in self.0.iter_mut().zip(columns) {
            match cells {
                Cells::Floats(all) => append(all, column.as_floats().unwrap_or_default())?,
                Cells::Integers(all) => append(all, column.as_integers().unwrap_or_default())?,
                Cells::Text(all, codes) => {
                    let mut code = |label: &str| {
                        let next = codes.len() as u32;
                        codes.get(label).copied().unwrap_or_else(|| *codes.entry(label.to_owned()).or_insert(next))
                    };
                    let labels = column.as_text().into_iter().flatten();
                    append(all, &labels.map(|label| label.map_or(NO_LABEL, &mut code)).collect::<Vec<_>>())?;
                }
            }
        }
        Ok(())
    }

    fn columns(self) -> Result<Vec<Column>> {
        let column = |(name, cells): (String, Cells)| match cells {
            Cells::Floats(values) => Ok(Column::floats(&name, values)),
            Cells::Integers(values) => Ok(Column::integers(&name, values)),
            Cells::Text(values, codes) => {
                let mut labels = vec![""; codes.len()];
                codes.iter().for_each(|(label, &code)| labels[code as usize] = label);
                Column::coded(&name, values, labels)
            }
        };
        self.0.into_iter().map(column).collect()
    }
}

fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Result<()> {
    all.try_reserve(more.len()).map_err(|_| Error::limit("out of memory: the fleet has too many rows to list"))?;
    all.extend_from_slice(more);
    Ok(())
}
