//! `ferrocast backtest`.

use ferrocast::{Backtest, BacktestOptions, Dataset, Result};
use serde_json::{Map, Value, json};

use super::report_profile;
use crate::console::Console;
use crate::files::{self, Claims};
use crate::settings::Changes;
use crate::{arguments, layout, plot, progress};

const METRICS: [&str; 7] = ["mae", "mse", "rmse", "smape", "mase", "pinball", "coverage"];

pub(crate) fn backtest(arguments: &arguments::Backtest, console: &mut Console) -> Result<()> {
    let &arguments::Backtest { holdout, stride, refit, .. } = arguments;
    let arguments::Backtest { data, output, plot, profiling, settings, .. } = arguments;
    let mut claims = Claims::reading(&[("DATA", Some(data)), ("--config", settings.config.as_deref())])?;
    let config = Changes::gather(settings)?.over_defaults()?;
    claims.table(output.as_deref())?;
    claims.plot(plot.as_deref())?;
    claims.training(&config, &profiling.profile)?;

    let dataset = Dataset::new(&files::read_table(data, &config)?, &config)?;
    let mut backtest = Backtest::new(&dataset, &config, BacktestOptions { holdout, stride, refit })?;
    console.warn(backtest.warnings());
    let outcome = progress::run(|max_ms| backtest.advance(0, max_ms));
    console.warn(backtest.warnings());
    outcome?;

    report_profile(profiling, || backtest.profile(), console)?;
    if output.is_some() || plot.is_some() {
        let forecasts = backtest.forecasts()?;
        output.as_deref().map_or(Ok(()), |path| forecasts.write(path))?;
        plot.as_deref().map_or(Ok(()), |path| plot::backtest(data, &forecasts).save(path))?;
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

/// The scores beside the baseline's, then the rest of the summary, then the breakdowns that say more than the total.
fn report(summary: Value, by_series: Value, by_step: Value) -> String {
    let scores = |name: &str, source: &Value| -> Value {
        let metrics = METRICS.iter().map(|&metric| (metric, source[metric].clone()));
        [("", name.into())].into_iter().chain(metrics).collect()
    };
    let overall = json!([scores("model", &summary), scores("seasonal naive", &summary["baseline"])]);
    let mut rest: Map<String, Value> = summary.as_object().cloned().unwrap_or_default();
    rest.retain(|key, _| key != "baseline" && !METRICS.contains(&key.as_str()));
    for (name, rows) in [("by step", by_step), ("by series", by_series)] {
        if rows.get(1).is_some() {
            rest.insert(name.into(), rows);
        }
    }
    format!("{}\n\n{}", layout::table(&overall), layout::fields(&rest.into()))
}
