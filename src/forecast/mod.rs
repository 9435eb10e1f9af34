//! The fitted model, its file, and what is done with it: forecasts and backtests.

mod backtest;
mod components;
mod engine;
mod evaluation;
mod explanation;
mod fleet;
mod import;
mod metrics;
mod model;
mod notes;
mod outlook;
mod parts;
mod points;
mod predictor;
mod results;
mod trainer;

pub use backtest::{Backtest, BacktestOptions, Refit};
pub use model::Model;
pub use parts::Parts;
pub use predictor::{Forecast, Predictor};
pub use trainer::Trainer;
