//! Gathers `--config`, `--set` and `--horizon` into the JSON that the library checks.

use std::io::Read;
use std::path::Path;

use ferrocast::{Config, Error, ErrorKind, Model, Result};
use serde_json::{Map, Value, json};
use serde_saphyr::budget::BudgetBreach;

use crate::arguments::Settings;
use crate::files;

const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 32;
/// Counted with aliases expanded, as the size is.
const MAX_VALUES: usize = 100_000;

/// The settings that the user gave, by section. Those left out come from the defaults or from a saved model.
#[derive(Clone)]
pub(crate) struct Changes(Map<String, Value>);

impl Changes {
    /// The file comes first, then each `--set` in order, then `--horizon`.
    pub(crate) fn gather(settings: &Settings) -> Result<Self> {
        let mut changes = Self(settings.config.as_deref().map(read).transpose()?.unwrap_or_default());
        settings.set.iter().try_for_each(|assignment| changes.assign(assignment))?;
        if let Some(horizon) = settings.horizon {
            changes.set("model.horizon", horizon.into())?;
        }
        Ok(changes)
    }

    /// Takes `KEY=VALUE`.
    pub(crate) fn assign(&mut self, assignment: &str) -> Result<()> {
        let (key, text) = assignment.split_once('=').ok_or_else(|| {
            Error::new(ErrorKind::Argument, format!("--set {assignment}: expected KEY=VALUE, as in model.lags=72"))
        })?;
        let key = key.trim();
        // YAML would want quotes around a date format or a separator, which can be nothing but text.
        let is_text = text.starts_with('%') || [",", "|", "\t", " "].contains(&text);
        self.set(key, if is_text { text.into() } else { parse(text, &format!("--set {key}"))? })
    }

    /// Sets one key, or several if `path` is a whole section.
    pub(crate) fn set(&mut self, path: &str, value: Value) -> Result<()> {
        let (section, keys) = match path.split_once('.') {
            Some((section, key)) => (section, json!({ key: value })),
            None => (path, value),
        };
        match (self.0.entry(section).or_insert(Value::Null), keys) {
            (Value::Object(old), Value::Object(new)) => old.extend(new),
            (old @ (Value::Null | Value::Object(_)), new) => *old = new,
            (old, _) => {
                let message = format!("{section} must be a mapping of keys to values, not {old}");
                return Err(Error::new(ErrorKind::Config, message));
            }
        }
        Ok(())
    }

    pub(crate) fn to_json(&self) -> String {
        json!(self.0).to_string()
    }

    pub(crate) fn over_defaults(&self) -> Result<Config> {
        self.over(None)
    }

    /// On top of the settings of `model`, if there is one.
    pub(crate) fn over(&self, model: Option<&Model>) -> Result<Config> {
        model.map_or(&Config::default(), Model::config).with_json(&self.to_json())
    }
}

/// The value of one key in a checked configuration.
pub(crate) fn setting(config: &Config, section: &str, key: &str) -> Value {
    serde_json::from_str(&config.to_json()).map_or(Value::Null, |all: Value| all[section][key].clone())
}

fn read(path: &Path) -> Result<Map<String, Value>> {
    let name = files::name(path);
    let mut bytes = Vec::new();
    let mut start = files::open(path)?.take(MAX_BYTES as u64 + 1);
    start.read_to_end(&mut bytes).map_err(|cause| Error::io("read", path, &cause))?;
    if bytes.len() > MAX_BYTES {
        return Err(past_limit(&name, format!("{MAX_BYTES} bytes")));
    }
    // Honours a byte order mark, which Windows editors and shells write.
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged {
        return Err(Error::new(ErrorKind::Config, format!("{name} is not YAML or JSON: it is not UTF-8 text")));
    }
    match parse(&text, &name)? {
        Value::Object(sections) => Ok(sections),
        Value::Null => Ok(Map::new()),
        _ => Err(Error::new(ErrorKind::Config, format!("{name} must be a mapping of data, model, train and run"))),
    }
}

/// Reads YAML, of which JSON is a part.
fn parse(text: &str, source: &str) -> Result<Value> {
    let options = serde_saphyr::options! {
        // Under the older rules a column called `y` and `growth: off` would be booleans.
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_VALUES,
            max_total_scalar_bytes: MAX_BYTES,
        },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let cause = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let too_deep = || past_limit(source, format!("{MAX_DEPTH} levels of nesting"));
        let too_large = |limit, unit| past_limit(source, format!("{limit} {unit}, with aliases expanded"));
        match error.budget_breach() {
            Some(BudgetBreach::Nodes { .. }) => too_large(MAX_VALUES, "values"),
            Some(BudgetBreach::ScalarBytes { .. }) => too_large(MAX_BYTES, "bytes"),
            Some(BudgetBreach::Depth { .. }) => too_deep(),
            // The scanner reads ahead through brackets, so its own, higher limit can come first.
            _ if cause.starts_with("recursion limit") => too_deep(),
            _ => Error::new(ErrorKind::Config, format!("cannot read {source} as YAML: {cause}")),
        }
    })
}

fn past_limit(source: &str, limit: String) -> Error {
    Error::new(ErrorKind::Limit, format!("{source} is past a configuration's limit of {limit}"))
}
