//! The commands and their flags. The doc comments here are the text of `--help`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{Args, Parser};
use ferrocast::Refit;

const EXAMPLES: &str = "\
Examples:
  ferrocast forecast sales.csv --horizon 28 --plot sales.png
  ferrocast forecast sales.csv --horizon 28 --set model.kind=tft --importances inputs.png
  ferrocast fit load.csv --output load.ferrocast --horizon 24 --set model.lags=72
  ferrocast predict load.ferrocast today.csv
  ferrocast backtest load.csv --config load.yaml --holdout 720

Exit status: 0, 2 for a fault in the arguments, configuration or data, 1 for anything else.";

/// Trains forecasting models, and forecasts with them
#[derive(Parser)]
#[command(name = "ferrocast", version, after_help = EXAMPLES, arg_required_else_help = true)]
pub(crate) enum Command {
    /// Fit a model, then forecast past the end of each series
    Forecast(Forecast),
    /// Fit a model and save it
    Fit(Fit),
    /// Forecast with a saved model, without training
    Predict(Predict),
    /// Score a saved model on every window of a table, without training
    Evaluate(Evaluate),
    /// Score forecasts of the last steps of each series, beside seasonal naive
    Backtest(Backtest),
    /// Turn files of any size into a dataset on disk, whose folder then serves as DATA
    Prepare(Prepare),
    /// Show what a table, dataset, model or profile holds, and how it was understood
    Inspect(Inspect),
    /// Show where two runs' time differs, and what changed between them
    Compare(Compare),
    /// List the public holidays of a region, or the regions that are covered
    Holidays(Holidays),
    /// List the devices that can train
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub(crate) struct Forecast {
    /// The history: CSV, Parquet, Arrow or HDF5, a prepared dataset, or - for standard input
    pub(crate) data: PathBuf,
    #[command(flatten)]
    pub(crate) forecasting: Forecasting,
    #[command(flatten)]
    pub(crate) profiling: Profiling,
    #[command(flatten)]
    pub(crate) settings: Settings,
}

#[derive(Args)]
pub(crate) struct Fit {
    /// The history: a table, a prepared dataset, or - for standard input; several make a corpus for lag_llama
    #[arg(required = true)]
    pub(crate) data: Vec<PathBuf>,
    /// How often each file of a corpus is drawn from, as in 3,1; by default its number of series
    #[arg(long, value_name = "WEIGHTS", value_delimiter = ',')]
    pub(crate) weights: Option<Vec<f64>>,
    /// Change a `data` setting for one of the files, as in --set-for load.csv data.target=kw; may be repeated
    #[arg(long, num_args = 2, value_names = ["DATA", "KEY=VALUE"])]
    pub(crate) set_for: Vec<String>,
    /// Where to save the model
    #[arg(long, value_name = "MODEL")]
    pub(crate) output: PathBuf,
    /// Score these rows after each epoch, in place of the steps that train.validation holds out
    #[arg(long, value_name = "FILE")]
    pub(crate) validation: Option<PathBuf>,
    /// Start from this model's weights and settings
    #[arg(long, value_name = "MODEL")]
    pub(crate) from: Option<PathBuf>,
    /// Keep a checkpoint here while training; short for --set train.checkpoint=FILE
    #[arg(long, value_name = "FILE")]
    pub(crate) checkpoint: Option<String>,
    /// Continue from the checkpoint, or start afresh if there is none yet
    #[arg(long)]
    pub(crate) resume: bool,
    /// Also write a table that says how each series was fitted
    #[arg(long, value_name = "FILE")]
    pub(crate) status: Option<PathBuf>,
    /// Draw the loss curve and the range test (.svg or .png)
    #[arg(long, value_name = "FILE")]
    pub(crate) plot: Option<PathBuf>,
    /// Print the summary of the fit as JSON
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) profiling: Profiling,
    #[command(flatten)]
    pub(crate) settings: Settings,
}

#[derive(Args)]
pub(crate) struct Predict {
    /// A model saved by `ferrocast fit` or by any binding
    pub(crate) model: PathBuf,
    /// The history to continue: CSV, Parquet, Arrow or HDF5, a prepared dataset, or - for standard input
    pub(crate) data: PathBuf,
    #[command(flatten)]
    pub(crate) forecasting: Forecasting,
    #[command(flatten)]
    pub(crate) settings: Settings,
}

#[derive(Args)]
pub(crate) struct Evaluate {
    /// A model saved by `ferrocast fit` or by any binding
    pub(crate) model: PathBuf,
    /// The rows to score: CSV, Parquet, Arrow or HDF5, or - for standard input
    pub(crate) data: PathBuf,
    /// Print the scores as one JSON object
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct Backtest {
    /// The history: CSV, Parquet, Arrow or HDF5, a prepared dataset, or - for standard input
    pub(crate) data: PathBuf,
    /// Train on all but the last N steps of each series, and forecast those
    #[arg(long, value_name = "N")]
    pub(crate) holdout: usize,
    /// Score this model as it is, or with --refit continue it before each origin
    #[arg(long, value_name = "MODEL")]
    pub(crate) from: Option<PathBuf>,
    /// Steps from one forecast origin to the next
    #[arg(long, value_name = "K", default_value_t = 1)]
    pub(crate) stride: usize,
    /// Training at each later origin: none, warm (continue the model) or full (start again)
    #[arg(long, value_name = "HOW", default_value = "none")]
    pub(crate) refit: Refit,
    /// Write every forecast beside its actual value (.csv, .parquet or .arrow)
    #[arg(long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Draw the forecasts over the actual values (.svg or .png)
    #[arg(long, value_name = "FILE")]
    pub(crate) plot: Option<PathBuf>,
    /// Print the scores as one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) profiling: Profiling,
    #[command(flatten)]
    pub(crate) settings: Settings,
}

#[derive(Args)]
pub(crate) struct Prepare {
    /// The rows, in any order: CSV, Parquet, Arrow or HDF5 files, folders of them, or - for standard input
    #[arg(required = true)]
    pub(crate) data: Vec<PathBuf>,
    /// The dataset's folder; a dataset that is there is replaced once the new one is whole
    #[arg(long, value_name = "DIR")]
    pub(crate) output: PathBuf,
    /// Add the rows to the dataset in DIR
    #[arg(long)]
    pub(crate) append: bool,
    /// Print the description of the dataset as JSON
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) settings: Settings,
}

#[derive(Args)]
pub(crate) struct Inspect {
    /// A table, a dataset's folder, a model or a profile, or - for a table on standard input
    pub(crate) file: PathBuf,
    /// Print an additive model's fitted parameters as CSV
    #[arg(long, conflicts_with = "seasons")]
    pub(crate) parameters: bool,
    /// Print the curves of an additive model's seasons as CSV
    #[arg(long)]
    pub(crate) seasons: bool,
    /// Draw an additive model's parameters and seasons (.svg or .png)
    #[arg(long, value_name = "FILE")]
    pub(crate) plot: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) settings: Settings,
}

#[derive(Args)]
pub(crate) struct Compare {
    /// The earlier run's profile, saved by --profile FILE
    pub(crate) before: PathBuf,
    /// The later run's profile
    pub(crate) after: PathBuf,
    /// Exit with status 1 if the later run is slower by more than this, such as 10%
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub(crate) threshold: Option<f64>,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct Holidays {
    /// A country such as US, or a subdivision such as DE-BY
    pub(crate) region: Option<String>,
    /// One year, or a range such as 2020-2026
    #[arg(long, value_name = "YEARS", requires = "region", value_parser = years)]
    pub(crate) years: Option<RangeInclusive<i16>>,
    /// Print a JSON array of rows, not CSV
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct Forecasting {
    /// The future covariates over the horizon, by series and time
    #[arg(long, value_name = "FILE")]
    pub(crate) future: Option<PathBuf>,
    /// Forecast the history itself, from every origin whose lags and horizon lie inside it
    #[arg(long, conflicts_with = "future")]
    pub(crate) hindcast: bool,
    /// Write and draw the terms that sum to the forecast, or to a quantile's distance from it
    #[arg(long, value_name = "QUANTILE", require_equals = true)]
    pub(crate) components: Option<Option<f64>>,
    /// Also write the sample paths of deepar or lag_llama: a table, or a plot if FILE ends in .svg or .png
    #[arg(long, value_name = "FILE")]
    pub(crate) paths: Option<PathBuf>,
    /// Also write how much a tft relied on each input: a table or a plot
    #[arg(long, value_name = "FILE")]
    pub(crate) importances: Option<PathBuf>,
    /// Also write which steps a tft attended to: a table or a plot
    #[arg(long, value_name = "FILE")]
    pub(crate) attention: Option<PathBuf>,
    /// Also write a table that says how each series was forecast
    #[arg(long, value_name = "FILE")]
    pub(crate) status: Option<PathBuf>,
    /// Write the forecast here (.csv, .parquet or .arrow), not as CSV on standard output
    #[arg(long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Draw the forecast after the recent history (.svg or .png)
    #[arg(long, value_name = "FILE")]
    pub(crate) plot: Option<PathBuf>,
    /// Print the forecast as a JSON array of rows
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct Profiling {
    /// Show where the time went, or save that in FILE for `compare` and Perfetto
    #[arg(long, value_name = "FILE")]
    pub(crate) profile: Option<Option<PathBuf>>,
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub(crate) struct Settings {
    /// A YAML or JSON file with the sections data, model, train and run
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// Change one setting, as in model.lags=72; the value is YAML; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub(crate) set: Vec<String>,
    /// Steps ahead to forecast; short for --set model.horizon=N
    #[arg(long, value_name = "N")]
    pub(crate) horizon: Option<u64>,
}

fn years(text: &str) -> Result<RangeInclusive<i16>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let year = |text: &str| text.parse().map_err(|_| "expected a year, or a range such as 2020-2026");
    Ok(year(first)?..=year(last)?)
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number.filter(|number: &f64| number.is_finite() && *number >= 0.0).ok_or("expected a percentage from 0 up")
}
