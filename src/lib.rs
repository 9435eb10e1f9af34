//! ferrocast trains neural forecasting models inside any application.
//!
//! ```text
//! Table -> Dataset -> Trainer -> Model -> (Predictor) -> Forecast -> Table
//! ```
//!
//! Later releases keep all that these pages show. Items that are hidden from them serve our own command line and
//! tests, and may change.

mod arrays;
mod calendar;
mod cancel;
mod capi;
mod config;
mod dataset;
mod device;
mod error;
mod files;
mod forecast;
mod graph;
mod group;
mod loader;
mod memory;
mod models;
mod random;
mod scratch;
mod table;
mod threads;
mod train;

pub use cancel::CancelToken;
pub use config::Config;
pub use dataset::{Dataset, Preparer};
pub use device::devices;
pub use error::{Error, ErrorKind, Result, Warning};
pub use forecast::{Backtest, BacktestOptions, Forecast, Model, Parts, Predictor, Refit, Trainer};
pub use group::Group;
pub use table::{Column, Table, TimeUnit, holiday_regions, holidays};
pub use train::{Comparison, Phase, Profile, Progress};
