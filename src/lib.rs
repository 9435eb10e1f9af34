//! ferrocast trains neural forecasting models inside any application.

mod config;
mod error;
mod files;
mod memory;
mod random;
mod table;
mod threads;

pub use config::Config;
pub use error::{Error, ErrorKind, Result, Warning};
pub use table::{Column, Table, TimeUnit};
