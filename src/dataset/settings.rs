//! The `data` settings with which a dataset may be used, once it is made.

use serde_json::{Value, json};

use super::Dataset;
use crate::calendar::Zone;
use crate::config::{Auto, Config, DataConfig};
use crate::error::{Error, Result};

impl Dataset {
    /// Each key of `given` must be at its default, or say what the dataset was made with or found by itself. One that
    /// is only `inherited`, from a model that needs no columns in particular, counts as not given.
    pub(crate) fn check_settings(&self, given: &DataConfig, inherited: Option<&DataConfig>) -> Result<()> {
        // Each table of a corpus has settings of its own.
        if self.is_corpus() || given == self.config() {
            return Ok(());
        }
        let (own, calendar) = (self.config(), &self.schema().calendar);
        let found = DataConfig {
            frequency: Auto::Given(calendar.to_string()),
            timezone: calendar.zone().map(Zone::name),
            ..self.schema().resolve(own)
        };
        let fitting = [own, &found, &DataConfig::default(), inherited.unwrap_or(own)].map(|data| json!(data));
        let Value::Object(mut conflicts) = json!(given) else { return Ok(()) };
        conflicts.retain(|key, value| fitting.iter().all(|data| data[key] != *value));
        let own = Config { data: own.clone(), ..Config::default() };
        match own.with_json(&json!({ "data": conflicts }).to_string())?.changes_from(&own).join("; ") {
            changes if changes.is_empty() => Ok(()),
            changes => Err(Error::config(format!("the dataset was built with other settings: {changes}"))),
        }
    }
}
