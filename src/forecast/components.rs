//! A forecast taken apart into the terms that it sums.

use super::Model;
use super::engine::Runner;
use super::points::Points;
use crate::config::Config;
use crate::error::{Error, Result, listing};
use crate::graph::Tensor;
use crate::loader::Identity;
use crate::memory;
use crate::table::Column;

/// A column for each component of the point forecast, or of a quantile's distance from it.
pub(super) fn columns(
    model: &Model,
    config: &Config,
    points: Points,
    identities: &[Identity],
    quantile: Option<f64>,
) -> Result<Vec<Column>> {
    let blueprint = &model.0.blueprint;
    let trained = blueprint.trained_quantiles();
    let output = quantile.map_or(Ok(0), |quantile| {
        trained.iter().position(|&own| own == quantile).map(|index| 1 + index).ok_or_else(|| {
            let known = if trained.is_empty() { "none".to_owned() } else { listing(trained) };
            Error::argument(format!("only a trained quantile has components, not {quantile}; this model has {known}"))
        })
    })?;
    let (graph, recipe, components) = blueprint.components(output);
    let results: Vec<Tensor> = components.iter().map(|component| component.value).collect();
    let mut runner = Runner::new(model, config, &graph, recipe, &results)?;

    let column = |_| memory::reserved(points.len(), "the components");
    let mut columns: Vec<Vec<f64>> = components.iter().map(column).collect::<Result<_>>()?;
    runner.visit(points, identities, |scale, window, step| {
        for (index, (column, values)) in columns.iter_mut().zip(window.results()).enumerate() {
            // The level of the series belongs to the first component.
            let shift = if index == 0 && output == 0 { scale.shift } else { 0.0 };
            column.push(shift + scale.width * f64::from(values[step]));
        }
    })?;
    Ok(components.iter().zip(columns).map(|(component, values)| Column::floats(&component.name, values)).collect())
}
