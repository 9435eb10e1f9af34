//! What a Temporal Fusion Transformer paid heed to, for each series, averaged over its origins.

use super::engine::Runner;
use super::fleet;
use super::points::Points;
use super::predictor::Occasion;
use crate::dataset::Role;
use crate::error::{Error, Result};
use crate::graph::Tensor;
use crate::memory;
use crate::models::{Explanation, Forecaster};
use crate::table::{Column, Table};

fn explained(occasion: &Occasion, what: &str) -> Result<(Forecaster, Explanation)> {
    let mut forecaster = occasion.model.0.blueprint.forecaster();
    let kind = occasion.config.model.kind;
    let explanation = forecaster.explanation.take();
    explanation
        .map(|explanation| (forecaster, explanation))
        .ok_or_else(|| Error::argument(format!("only tft has {what}, and this is {kind}")))
}

/// The mean over each series' origins of the `width` values to which `add` adds a window's `results`.
fn means(
    occasion: &Occasion,
    forecaster: Forecaster,
    results: &[Tensor],
    width: usize,
    add: impl Fn(&[f32], &mut [f64]),
) -> Result<Vec<f64>> {
    let points = occasion.points();
    let mut sums = memory::filled(points.requests.len().saturating_mul(width), 0.0, "the explanation")?;
    let mut runner = Runner::new(&occasion.model, &occasion.config, forecaster, results)?;
    runner.windows(points, &occasion.identities, |request, _, values| {
        add(values, &mut sums[request * width..][..width])
    })?;
    for (sums, request) in sums.chunks_mut(width).zip(points.requests) {
        sums.iter_mut().for_each(|sum| *sum /= request.origins().len() as f64);
    }
    Ok(sums)
}

/// The series' keys, each `width` times, and then `columns`.
fn table(points: Points, width: usize, columns: [Column; 3]) -> Result<Table> {
    let series: Vec<u32> =
        points.requests.iter().flat_map(|request| std::iter::repeat_n(request.series as u32, width)).collect();
    let mut all = points.dataset.key_columns(&series)?;
    columns.into_iter().for_each(|column| all.push(column.apart_from(&all)));
    Table::new(all)
}

pub(super) fn importances(occasion: &Occasion) -> Result<Table> {
    let (forecaster, Explanation { selections, present, .. }) = explained(occasion, "importances")?;
    if let Some(all) = occasion.model.fleet() {
        let [roles, variables] = ["role", "variable"].map(|name| Column::text(name, [""; 0]));
        return fleet::explanation(
            all,
            occasion,
            &[roles, variables, Column::floats("importance", Vec::new())],
            importances,
        );
    }
    let (lags, all_steps) = (forecaster.reach.lags, forecaster.reach.rows());
    let results: Vec<Tensor> =
        [present].into_iter().chain(selections.iter().map(|selection| selection.shares)).collect();
    let labels: Vec<(String, &str)> = selections
        .iter()
        .flat_map(|selection| selection.variables.iter().map(|variable| (selection.role.to_string(), &**variable)))
        .collect();
    let values = means(occasion, forecaster, &results, labels.len(), |values, mut sums| {
        let (present, mut values) = values.split_at(all_steps);
        for selection in &selections {
            let flags = match selection.role {
                Role::Static => &[1.0],
                Role::Past => &present[..lags],
                Role::Future => &present[lags..],
            };
            let (count, counted) = (selection.variables.len(), f64::from(flags.iter().sum::<f32>().max(1.0)));
            let (shares, own);
            ((shares, values), (own, sums)) = (values.split_at(flags.len() * count), sums.split_at_mut(count));
            for (&flag, shares) in flags.iter().zip(shares.chunks(count)) {
                own.iter_mut().zip(shares).for_each(|(sum, share)| *sum += f64::from(flag * share) / counted);
            }
        }
    })?;
    let rows = || labels.iter().cycle().take(values.len());
    let roles = Column::text("role", rows().map(|(role, _)| Some(role.as_str())));
    let variables = Column::text("variable", rows().map(|(_, variable)| Some(*variable)));
    table(occasion.points(), labels.len(), [roles, variables, Column::floats("importance", values)])
}

pub(super) fn attention(occasion: &Occasion) -> Result<Table> {
    let (forecaster, Explanation { attention, .. }) = explained(occasion, "attention")?;
    if let Some(all) = occasion.model.fleet() {
        let [steps, attended] = ["step", "attended_step"].map(|name| Column::integers(name, Vec::new()));
        return fleet::explanation(
            all,
            occasion,
            &[steps, attended, Column::floats("attention", Vec::new())],
            self::attention,
        );
    }
    let (lags, keys) = (forecaster.reach.lags as i64, forecaster.reach.rows());
    let width = occasion.horizon * keys;
    let values = means(occasion, forecaster, &[attention], width, |shares, sums| {
        sums.iter_mut().zip(shares).for_each(|(sum, &share)| *sum += f64::from(share));
    })?;
    let column = |name: &str, value: &dyn Fn(usize) -> i64| {
        let mut cells = memory::reserved(values.len(), "the explanation")?;
        cells.extend((0..values.len()).map(|row| value(row % width)));
        Ok::<_, Error>(Column::integers(name, cells))
    };
    let steps = column("step", &|at| (at / keys) as i64 + 1)?;
    let attended = column("attended_step", &|at| (at % keys) as i64 + 1 - lags)?;
    table(occasion.points(), width, [steps, attended, Column::floats("attention", values)])
}
