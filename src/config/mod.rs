//! The one configuration schema. The JSON Schema, the options reference and the bindings' typed
//! options are all generated from these types, so a field's doc comment is its user manual.
//!
//! No key stands in two sections, which lets a binding offer them as one flat list.

mod data;
mod fleet;
mod kinds;
mod loading;
mod model;
mod run;
mod terms;
mod train;
mod values;

use std::fmt::Display;
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(crate) use data::*;
pub(crate) use kinds::ModelKind;
pub(crate) use loading::*;
pub(crate) use model::*;
pub(crate) use run::*;
pub(crate) use terms::*;
pub(crate) use train::*;
pub(crate) use values::*;

use crate::error::{Error, Result, nearest};

const MAX_BYTES: usize = 1 << 20;

/// The settings of a job: `data`, `model`, `train` and `run`. Everything has a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub(crate) data: DataConfig,
    pub(crate) model: ModelConfig,
    pub(crate) train: TrainConfig,
    pub(crate) run: RunConfig,
}

impl Config {
    /// Reads and checks a configuration. Empty text gives the defaults.
    pub fn from_json(json: &str) -> Result<Self> {
        Self::default().with_json(json)
    }

    /// This configuration with the keys in `json` changed. A null puts a key back to its default.
    pub fn with_json(&self, json: &str) -> Result<Self> {
        if json.len() > MAX_BYTES {
            return Err(Error::limit(format!("the configuration has {} bytes; the limit is {MAX_BYTES}", json.len())));
        }
        if json.trim().is_empty() {
            return Ok(self.clone());
        }
        let changes = serde_json::from_str(json).map_err(|cause| match cause.to_string() {
            cause if cause.starts_with("recursion limit") => {
                Error::limit("the configuration is nested past the limit of 128 levels")
            }
            cause => Error::config(format!("the configuration is not valid JSON: {cause}")),
        })?;
        let mut merged = self.to_value();
        for (section, keys) in entries("the configuration", changes)? {
            let Some(Value::Object(current)) = merged.get_mut(&section) else {
                return Err(unknown_key(None, &section));
            };
            for (key, value) in entries(&section, keys)? {
                if !current.contains_key(&key) {
                    return Err(unknown_key(Some(&section), &key));
                }
                current[&key] = if value.is_null() { Self::default().to_value()[&section][&key].take() } else { value };
            }
        }
        let config: Self = serde_path_to_error::deserialize(merged)
            .map_err(|cause| Error::config(in_plain_words(&cause.to_string())))?;
        config.check()?;
        Ok(config)
    }

    /// Every setting, as JSON.
    pub fn to_json(&self) -> String {
        self.to_value().to_string()
    }

    /// The JSON Schema of a configuration. Each key of `model` lists the kinds that have it as `x-kinds`.
    pub fn json_schema() -> String {
        let mut schema = schema_of::<Self>();
        for (key, entry) in schema["properties"]["model"]["properties"].as_object_mut().into_iter().flatten() {
            entry["x-kinds"] = serde_json::json!(kinds::kinds_with(key));
        }
        format!("{schema:#}")
    }

    /// The JSON Schema of the options of a source of windows, under `window`, and of a loader, under `loader`.
    #[doc(hidden)]
    pub fn loading_schema() -> String {
        format!("{:#}", schema_of::<Loading>())
    }

    pub(crate) fn to_value(&self) -> Value {
        serde_json::json!(self)
    }

    /// Each key whose value here is not the one in `old`, as "`train.seed` was 0 and is now 1".
    pub(crate) fn changes_from(&self, old: &Self) -> Vec<String> {
        let (old, new) = (old.to_value(), self.to_value());
        let mut changes = Vec::new();
        for (section, keys) in new.as_object().into_iter().flatten() {
            for (key, value) in
                keys.as_object().into_iter().flatten().filter(|(key, value)| old[section][key] != **value)
            {
                changes.push(format!("`{section}.{key}` was {} and is now {value}", old[section][key]));
            }
        }
        changes
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.data.check()?;
        self.model.check()?;
        self.train.check()?;
        self.check_fleet()?;
        self.run.check()
    }
}

fn schema_of<T: JsonSchema>() -> Value {
    let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    generator.into_root_schema_for::<T>().to_value()
}

fn entries(name: &str, value: Value) -> Result<Map<String, Value>> {
    match value {
        Value::Object(entries) => Ok(entries),
        Value::Null => Ok(Map::new()),
        other => Err(Error::config(format!("{name} must be a mapping of keys to values, not {other}"))),
    }
}

/// Suggests the nearest key from any section, since a right key often stands in the wrong one.
fn unknown_key(section: Option<&str>, key: &str) -> Error {
    let defaults = Config::default().to_value();
    let mut known: Vec<(&str, String)> = Vec::new();
    for (name, keys) in defaults.as_object().into_iter().flatten() {
        if section.is_none() {
            known.push((name, name.clone()));
        }
        known.extend(keys.as_object().into_iter().flatten().map(|(key, _)| (key.as_str(), format!("{name}.{key}"))));
    }
    let path = section.map_or(key.to_owned(), |section| format!("{section}.{key}"));
    let suggestion =
        nearest(key, known.iter().map(|(key, _)| *key)).and_then(|near| known.iter().find(|(key, _)| *key == near));
    Error::config(match suggestion {
        Some((_, near)) => format!("unknown key `{path}`; did you mean `{near}`?"),
        None => {
            let keys = section.map_or(&defaults, |section| &defaults[section]).as_object();
            let keys: Vec<&str> = keys.into_iter().flatten().map(|(key, _)| key.as_str()).collect();
            format!("unknown key `{path}`; the keys here are {}", keys.join(", "))
        }
    })
}

/// Serde's messages, without the names of Rust's types.
fn in_plain_words(message: &str) -> String {
    [
        ("expected usize", "expected a whole number from 0 up"),
        ("expected u64", "expected a whole number from 0 up"),
        ("expected f64", "expected a number"),
        ("unknown variant", "unsupported value"),
        ("unknown field", "unknown key"),
        ("expected struct ", "expected a mapping with the keys of a "),
    ]
    .iter()
    .fold(message.to_owned(), |message, (rust, plain)| message.replace(rust, plain))
}

pub(crate) fn within<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::config(format!("{key} is {value}, outside its limits of {} to {}", range.start(), range.end())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(json: &str) -> String {
        Config::from_json(json).unwrap_err().message().to_owned()
    }

    #[test]
    fn an_unknown_key_suggests_the_nearest_from_any_section() {
        assert_eq!(refusal(r#"{"model": {"lagz": 3}}"#), "unknown key `model.lagz`; did you mean `model.lags`?");
        assert_eq!(refusal(r#"{"horizon": 3}"#), "unknown key `horizon`; did you mean `model.horizon`?");
        assert_eq!(refusal(r#"{"model": {"epochs": 3}}"#), "unknown key `model.epochs`; did you mean `train.epochs`?");
        assert_eq!(refusal(r#"{"trian": {}}"#), "unknown key `trian`; did you mean `train`?");
        assert!(refusal(r#"{"run": {"zzz": 3}}"#).contains("device, threads"));
    }

    #[test]
    fn a_bad_value_names_its_key() {
        for (json, words) in [
            (r#"{"model": {"horizon": 0}}"#, "model.horizon is 0"),
            (r#"{"model": {"lags": -1}}"#, "model.lags: invalid value: integer `-1`, expected a whole number"),
            (r#"{"model": {"quantiles": [0.1, 1]}}"#, "model.quantiles: 1"),
            (r#"{"model": {"ar_layers": [8]}}"#, "model.lags"),
            (r#"{"train": {"epochs": "many"}}"#, "or `auto`"),
            (r#"{"model": {"growth": "off", "changepoint_range": 0.5}}"#, "model.growth is off"),
            (r#"{"model": {"events": [{"name": "sale", "befor": 1}]}}"#, "model.events: unknown key `befor`"),
            (r#"{"model": {"events": [{"name": "a"}, {"name": "a"}]}}"#, "model.events lists `a` twice"),
            (r#"{"model": {"seasonalities": {"name": "lunar"}}}"#, "`lunar`: it needs a period and harmonics"),
            (r#"{"model": {"holiday_after": 1}}"#, "model.holiday_after has no effect: model.holidays is empty"),
            (
                r#"{"model": {"kind": "tft", "growth": "off"}}"#,
                "growth is a setting of additive, but model.kind is tft",
            ),
            (r#"{"model": {"samples": 9}}"#, "model.samples is a setting of deepar, lag_llama, but"),
            (r#"{"train": 3}"#, "train must be a mapping"),
            ("{", "not valid JSON"),
        ] {
            assert!(refusal(json).contains(words), "{json}: {}", refusal(json));
        }
    }

    #[test]
    fn size_and_depth_are_limited() {
        assert!(refusal(&" ".repeat(MAX_BYTES + 1)).contains("limit"));
        assert!(refusal(&"[".repeat(1000)).contains("limit of 128"));
    }

    #[test]
    fn changes_merge_and_null_restores_the_default() {
        let first = Config::from_json(r#"{"model": {"lags": 7, "horizon": 3}, "data": {"series": "store"}}"#).unwrap();
        let second = first.with_json(r#"{"model": {"horizon": null}}"#).unwrap();
        assert_eq!((second.model.lags, second.model.horizon), (Auto::Given(7), 1));
        assert_eq!(second.data.series, Some(List(vec!["store".to_owned()])));
        assert_eq!(Config::from_json(&first.to_json()).unwrap(), first);
    }

    #[test]
    fn a_frequency_may_be_a_number() {
        assert_eq!(Config::from_json(r#"{"data": {"frequency": 5}}"#).unwrap().data.frequency, Auto::Given("5".into()));
    }

    #[test]
    fn no_key_stands_in_two_sections() {
        let defaults = Config::default().to_value();
        let keys: Vec<_> =
            defaults.as_object().unwrap().values().flat_map(|keys| keys.as_object().unwrap().keys()).collect();
        assert_eq!(keys.iter().collect::<std::collections::HashSet<_>>().len(), keys.len());
    }
}
