//! A forecast taken apart: into the terms that it sums, or the sample paths that it came from.

use super::engine::Runner;
use super::fleet;
use super::predictor::Occasion;
use crate::error::{Error, Result, listing};
use crate::graph::Tensor;
use crate::memory;
use crate::table::Column;

/// A column for each component of the point forecast, or of a quantile's distance from it.
pub(super) fn terms(occasion: &Occasion, quantile: Option<f64>) -> Result<Vec<Column>> {
    let (blueprint, points) = (&occasion.model.0.blueprint, occasion.points());
    let trained = blueprint.trained_quantiles();
    let output = quantile.map_or(Ok(0), |quantile| {
        trained.iter().position(|&own| own == quantile).map(|index| 1 + index).ok_or_else(|| {
            let known = if trained.is_empty() { "none".to_owned() } else { listing(trained) };
            Error::argument(format!("only a trained quantile has components, not {quantile}; this model has {known}"))
        })
    })?;
    let mut forecaster = blueprint.itemised(output).ok_or_else(|| {
        let has =
            "the additive model has them, and so do the point forecasts of dlinear and nhits unless they are counts";
        Error::argument(format!("this {} forecast has no components; {has}", blueprint.config.model.kind))
    })?;
    if let Some(all) = occasion.model.fleet() {
        let names = fleet::component_names(all, blueprint, output);
        return fleet::columns(all, occasion, &names, quantile, |one| terms(one, quantile));
    }
    let components = std::mem::take(&mut forecaster.components);
    let results: Vec<Tensor> = components.iter().map(|component| component.value).collect();
    let mut runner = Runner::new(&occasion.model, &occasion.config, forecaster, &results)?;

    let column = |_| memory::reserved(points.len(), "the components");
    let mut columns: Vec<Vec<f64>> = components.iter().map(column).collect::<Result<_>>()?;
    runner.visit(points, &occasion.identities, |scale, window, step| {
        for (index, (column, values)) in columns.iter_mut().zip(window.results()).enumerate() {
            // The level of the series belongs to the first component.
            let shift = if index == 0 && output == 0 { scale.shift } else { 0.0 };
            column.push(shift + scale.width * f64::from(values[step]));
        }
    })?;
    Ok(components.iter().zip(columns).map(|(component, values)| Column::floats(&component.name, values)).collect())
}

/// A column for each sample path.
pub(super) fn paths(occasion: &Occasion) -> Result<Vec<Column>> {
    let (forecaster, points) = (occasion.model.0.blueprint.forecaster(), occasion.points());
    let (kind, count) = (occasion.config.model.kind, occasion.config.model.samples);
    let paths = forecaster
        .paths
        .ok_or_else(|| Error::argument(format!("only deepar and lag_llama draw sample paths, and this is {kind}")))?;
    memory::check_room(
        8.0 * count as f64 * points.len() as f64,
        "the sample paths",
        "ask for fewer series, or lower model.samples",
    )?;
    let names: Vec<String> = (1..=count).map(|path| format!("path_{path}")).collect();
    if let Some(all) = occasion.model.fleet() {
        return fleet::columns(all, occasion, &names, None, self::paths);
    }
    let mut columns: Vec<Vec<f64>> =
        (0..count).map(|_| memory::reserved(points.len(), "the sample paths")).collect::<Result<_>>()?;
    Runner::new(&occasion.model, &occasion.config, forecaster, &[paths])?.windows(
        points,
        &occasion.identities,
        |_, scale, values| {
            for step in values.chunks(count) {
                columns.iter_mut().zip(step).for_each(|(column, &value)| column.push(scale.undo(value)));
            }
        },
    )?;
    Ok(names.iter().zip(columns).map(|(name, values)| Column::floats(name, values)).collect())
}
