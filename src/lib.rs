//! ferrocast trains neural forecasting models inside any application.

mod calendar;
mod config;
mod dataset;
mod error;
mod files;
mod memory;
mod random;
mod table;
mod threads;

pub use config::Config;
pub use dataset::Dataset;
pub use error::{Error, ErrorKind, Result, Warning};
pub use table::{Column, Table, TimeUnit};
