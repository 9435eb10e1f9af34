//! Asks each model of a fleet what a single one can be asked, and joins the answers.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use super::engine::{identities, members};
use super::fallback;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::error::{Error, Result, Warning, listing as named};
use crate::forecast::Model;
use crate::forecast::points::Request;
use crate::forecast::predictor::Occasion;
use crate::memory;
use crate::models::Blueprint;
use crate::table::{Column, Table};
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

/// The column of a series that has no model among the components.
const FALLBACK: &str = "fallback";

/// The components of any of the fleet's models, so that a table has the same ones whichever series it holds.
pub(in crate::forecast) fn component_names(fleet: &Fleet, common: &Blueprint, output: usize) -> Vec<String> {
    let (mut names, mut seen) = (Vec::new(), HashSet::default());
    for (id, member) in fleet.members().filter(|(_, member)| seen.insert(Arc::as_ptr(&member.form))) {
        let mut next = 0;
        for component in member.blueprint(common, id).itemised(output).into_iter().flat_map(|it| it.components) {
            let known = names.iter().position(|name| *name == component.name);
            known.is_none().then(|| names.insert(next, component.name));
            next = known.unwrap_or(next) + 1;
        }
    }
    names.push(FALLBACK.to_owned());
    names
}

/// The columns called `names`, as `of_one` gives them for each model, and 0 where that lacks one. A series without a
/// model has its forecast, or the distance of `quantile` from that: as its one component, or else in every column.
pub(in crate::forecast) fn columns(
    fleet: &Fleet,
    occasion: &Occasion,
    names: &[String],
    quantile: Option<f64>,
    of_one: impl Fn(&Occasion) -> Result<Vec<Column>>,
) -> Result<Vec<Column>> {
    let (points, mut done) = (occasion.points(), 0);
    let places: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let column = |_| memory::filled(points.len(), 0.0, "the components");
    let mut all: Vec<Vec<f64>> = names.iter().map(column).collect::<Result<_>>()?;
    each_series(fleet, occasion, |request, own| {
        let rows = done..done + request.origins().len() * points.horizon;
        done = rows.end;
        let Some(own) = own else {
            for column in &mut all[places.get(FALLBACK).copied().unwrap_or(0)..] {
                let values = fallback::values(points, request, quantile).zip(fallback::values(points, request, None));
                for (cell, (value, point)) in column[rows.clone()].iter_mut().zip(values) {
                    *cell = if quantile.is_some() { value - point } else { point };
                }
            }
            return Ok(());
        };
        for column in of_one(&own)? {
            all[places[column.name()]][rows.clone()].copy_from_slice(column.as_floats().unwrap_or_default());
        }
        Ok(())
    })?;
    Ok(names.iter().zip(all).map(|(name, values)| Column::floats(name, values)).collect())
}

/// The tables that `of_one` gives for the series that their models forecast: the keys, and then columns like `blank`.
pub(in crate::forecast) fn explanation(
    fleet: &Fleet,
    occasion: &Occasion,
    blank: &[Column],
    of_one: impl Fn(&Occasion) -> Result<Table>,
) -> Result<Table> {
    let (mut stack, mut series) = (Stack::new(blank)?, Vec::new());
    each_series(fleet, occasion, |request, own| {
        let Some(table) = own.as_ref().map(&of_one).transpose()? else { return Ok(()) };
        series.extend(std::iter::repeat_n(request.series as u32, table.rows()));
        stack.push(table.columns()[table.columns().len() - blank.len()..].to_vec());
        Ok(())
    })?;
    let mut all = occasion.dataset.key_columns(&series)?;
    stack.columns()?.into_iter().for_each(|column| all.push(column.apart_from(&all)));
    Table::new(all)
}

/// The tables of the models' numbers, with each model's id as its `series`.
pub(in crate::forecast) fn listing(
    fleet: &Fleet,
    common: &Blueprint,
    of_one: impl Fn(&Blueprint, &[f32]) -> Result<Table>,
) -> Result<Table> {
    // A fleet with no model yet has the columns too.
    let mut stack = Stack::new(of_one(common, &common.network().graph.zero_weights()?)?.columns())?;
    for (id, member) in fleet.members() {
        let fitted = member.whole(common, id)?;
        let table = of_one(&fitted.blueprint, &fitted.weights)?;
        let with_id = |column: &Column| match column.name() {
            "series" => Column::text("series", std::iter::repeat_n(id, table.rows())),
            _ => column.clone(),
        };
        stack.push(table.columns().iter().map(with_id));
    }
    Table::new(stack.columns()?)
}

/// Turns the `description` of the blueprint that a fleet's models share into the fleet's.
pub(in crate::forecast) fn describe(fleet: &Fleet, common: &Blueprint, description: &mut Value) {
    let first = fleet.members().filter_map(|(_, member)| Some(member.particulars.identity()?.first)).min();
    description["trained_from"] = json!(first.map(|step| common.schema.calendar.describe(step)));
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
    let message = format!("{} series with no model or no window were left out: {}", left_out.len(), named(&left_out));
    let mut warnings = dataset.warnings().to_vec();
    warnings.extend((!left_out.is_empty()).then(|| Warning::new("untested_series", message)));
    (score["windows"], score["warnings"]) = (json!(windows), json!(warnings));
    Ok(score)
}

/// Tables of the same columns, one below another.
struct Stack(Vec<Vec<Column>>);

impl Stack {
    /// It has no rows, but the names and types of `like`.
    fn new(like: &[Column]) -> Result<Self> {
        like.iter().map(|column| Ok(vec![column.take(&[])?])).collect::<Result<_>>().map(Self)
    }

    fn push(&mut self, columns: impl IntoIterator<Item = Column>) {
        self.0.iter_mut().zip(columns).for_each(|(parts, column)| parts.push(column));
    }

    fn columns(self) -> Result<Vec<Column>> {
        self.0.iter().map(|parts| Column::concat(parts)).collect()
    }
}
