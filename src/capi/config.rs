//! Configurations, which cross the ABI as JSON.

use std::ffi::c_char;

use super::error::ferrocast_error;
use super::ffi::{CText, give_text, guard};
use crate::{Config, Result};

pub(super) fn parse(config: &CText) -> Result<Config> {
    Config::from_json(config.settings("config")?)
}

/// Fails if a configuration has an unknown key or a value that cannot be used.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_config_check(config: CText) -> *mut ferrocast_error {
    guard(|| parse(&config).map(drop))
}

/// Every setting as JSON: the defaults, then `config`, then `changes`. A null puts a key back to its default.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_config_merge(
    config: CText,
    changes: CText,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(parse(&config)?.with_json(changes.settings("changes")?)?.to_json()))
}

/// The JSON Schema of a configuration, with each key's description and default.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_config_schema(out: Option<&mut *mut c_char>) -> *mut ferrocast_error {
    give_text(out, || Ok(Config::json_schema()))
}
