//! `ferrocast backtest`.

use ferrocast::{Backtest, BacktestOptions, Model, Result};
use serde_json::{Map, Value, json};

use super::report_profile;
use crate::console::Console;
use crate::files::{self, Claims};
use crate::settings::Changes;
use crate::{arguments, layout, plot, progress};

const METRICS: [&str; 7] = ["mae", "mse", "rmse", "smape", "mase", "pinball", "coverage"];
/// With these columns a breakdown would be wider than a terminal.
const JSON_ONLY: [&str; 5] = ["mse", "baseline_mse", "baseline_rmse", "baseline_smape", "baseline_mase"];

pub(crate) fn backtest(arguments: &arguments::Backtest, console: &mut Console) -> Result<()> {
    let &arguments::Backtest { holdout, stride, refit, .. } = arguments;
    let arguments::Backtest { data, from, output, plot, profiling, settings, .. } = arguments;
    let mut claims = Claims::reading(&[
        ("DATA", Some(data)),
        ("--from", from.as_deref()),
        ("--config", settings.config.as_deref()),
    ])?;
    let start = from.as_deref().map(Model::load).transpose()?;
    let config = Changes::gather(settings)?.over(start.as_ref())?;
    claims.table("--output", output.as_deref())?;
    claims.plot(plot.as_deref())?;
    claims.training(&config, &profiling.profile)?;

    let (dataset, config) = files::read_dataset(data, &config, start.as_ref())?;
    let options = BacktestOptions::new(holdout).with_stride(stride).with_refit(refit);
    let mut backtest = match &start {
        Some(model) => Backtest::from_model(&dataset, &config, options, model)?,
        None => Backtest::new(&dataset, &config, options)?,
    };
    console.warn(backtest.warnings());
    let outcome = progress::run(|max_ms| backtest.advance(0, max_ms));
    console.warn(backtest.warnings());
    outcome?;

    report_profile(profiling, || backtest.profile(), console)?;
    if output.is_some() || plot.is_some() {
        let forecasts = backtest.forecasts()?;
        output.as_deref().map_or(Ok(()), |path| forecasts.write(path))?;
        plot.as_deref().map_or(Ok(()), |path| plot::backtest(data, &forecasts, stride).save(path))?;
    }
    let mut summary = backtest.summary()?;
    let (by_series, by_step) = (backtest.by_series()?.to_json(), backtest.by_step()?.to_json());
    if !arguments.json {
        return console.print(report(summary, by_series, by_step));
    }
    summary["by_series"] = by_series;
    summary["by_step"] = by_step;
    summary["warnings"] = json!(backtest.warnings());
    console.print_json(&summary)
}

/// The scores beside the baselines', then the rest of the summary, then the breakdowns that say more than the total.
fn report(summary: Value, by_series: Value, by_step: Value) -> String {
    let scores = |name: &str, source: &Value| -> Value {
        let metrics = METRICS.iter().map(|&metric| (metric, source[metric].clone()));
        [("", name.into())].into_iter().chain(metrics).collect()
    };
    let baselines = [("seasonal naive", "baseline"), ("naive", "naive")];
    let others = baselines.iter().map(|&(name, key)| scores(name, &summary[key]));
    let overall: Value = [scores("model", &summary)].into_iter().chain(others).collect();
    let mut rest: Map<String, Value> = summary.as_object().cloned().unwrap_or_default();
    rest.retain(|key, value| !value.is_object() && !METRICS.contains(&key.as_str()));
    for (name, mut rows) in [("by step", by_step), ("by series", by_series)] {
        for row in rows.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
            row.retain(|key, _| !JSON_ONLY.contains(&key.as_str()));
        }
        if rows.get(1).is_some() {
            rest.insert(name.into(), rows);
        }
    }
    format!("{}\n\n{}", layout::table(&overall), layout::fields(&rest.into()))
}
