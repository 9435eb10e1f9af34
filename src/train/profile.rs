//! Where a fit's time went, with what is needed to tell why two fits differ.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::Config;
use crate::error::{Error, Result};

const FORMAT: &str = "ferrocast-profile";
const VERSION: u32 = 1;

/// The time of one action or op.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) calls: u64,
    pub(crate) seconds: f64,
    pub(crate) mean_seconds: f64,
    /// Of the wall time.
    pub(crate) share: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) gflops: Option<f64>,
}

impl Entry {
    pub(super) fn new(name: impl Into<String>, calls: u64, seconds: f64, flops: Option<f64>) -> Self {
        let gflops = flops.map(|flops| if seconds > 0.0 { flops / seconds / 1e9 } else { 0.0 });
        Self { name: name.into(), calls, seconds, mean_seconds: seconds / calls.max(1) as f64, share: 0.0, gflops }
    }

    fn flops(&self) -> Option<f64> {
        self.gflops.map(|gflops| gflops * 1e9 * self.seconds)
    }

    /// Adds `entry` to the one of the same name, or else to the list.
    pub(super) fn merge(entries: &mut Vec<Self>, entry: Self) {
        match entries.iter_mut().find(|known| known.name == entry.name) {
            Some(known) => {
                let flops = known.flops().zip(entry.flops()).map(|(a, b)| a + b);
                *known = Self::new(entry.name, known.calls + entry.calls, known.seconds + entry.seconds, flops);
            }
            None => entries.push(entry),
        }
    }
}

/// The time of a fit by action and by op. Its JSON is also a trace that Perfetto opens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub(crate) format: String,
    pub(crate) version: u32,
    pub(crate) wall_seconds: f64,
    pub(crate) actions: Vec<Entry>,
    pub(crate) ops: Vec<Entry>,
    pub(crate) work: Value,
    pub(crate) machine: Value,
    pub(crate) config: Value,
    #[serde(rename = "traceEvents", default)]
    pub(crate) trace_events: Vec<Value>,
}

impl Profile {
    /// That of work with no fit in it.
    pub(crate) fn idle(config: &Config) -> Self {
        let (wall_seconds, actions, ops, trace_events) = Default::default();
        let (work, machine, config) = (serde_json::json!({}), serde_json::json!({}), config.to_value());
        Self {
            format: FORMAT.to_owned(),
            version: VERSION,
            wall_seconds,
            actions,
            ops,
            work,
            machine,
            config,
            trace_events,
        }
    }

    /// Reads what [`Profile::to_json`] wrote.
    pub fn from_json(json: &str) -> Result<Self> {
        match serde_json::from_str::<Self>(json) {
            Ok(profile) if profile.format != FORMAT => Err(Error::format("this is not a ferrocast profile")),
            Ok(profile) if profile.version > VERSION => Err(Error::format("this profile is from a newer ferrocast")),
            outcome => outcome.map_err(|cause| Error::format(format!("this is not a ferrocast profile: {cause}"))),
        }
    }

    /// The profile as JSON.
    pub fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }

    pub(super) fn with_shares(mut self) -> Self {
        for entry in self.actions.iter_mut().chain(&mut self.ops) {
            entry.share = entry.seconds / self.wall_seconds.max(f64::MIN_POSITIVE);
        }
        self.ops.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        self
    }

    /// This profile followed by that of a `later` fit. The trace stays this one's.
    pub(crate) fn then(mut self, later: Self) -> Self {
        self.wall_seconds += later.wall_seconds;
        self.work["steps"] =
            (self.work["steps"].as_u64().unwrap_or(0) + later.work["steps"].as_u64().unwrap_or(0)).into();
        later.actions.into_iter().for_each(|entry| Entry::merge(&mut self.actions, entry));
        later.ops.into_iter().for_each(|entry| Entry::merge(&mut self.ops, entry));
        self.with_shares()
    }
}

/// Seconds, in the unit that suits them.
pub(super) fn duration(seconds: f64) -> String {
    match seconds.abs() {
        0.0 => "0".into(),
        ..1e-3 => format!("{:.2} µs", seconds * 1e6),
        ..1.0 => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.actions.iter().chain(&self.ops).map(|entry| entry.name.chars().count()).max().unwrap_or(0);
        let tables = [("action", &self.actions, ""), ("op", &self.ops, "  GFLOP/s")];
        for (title, entries, rate) in tables.into_iter().filter(|(_, entries, _)| !entries.is_empty()) {
            writeln!(f, "{title:width$} {:>10} {:>11} {:>11} {:>7}{rate}", "calls", "mean", "total", "share")?;
            for Entry { name, calls, seconds, mean_seconds, share, gflops } in entries {
                let rate =
                    gflops.filter(|&gflops| gflops > 0.0).map_or(String::new(), |gflops| format!(" {gflops:8.1}"));
                writeln!(
                    f,
                    "{name:width$} {calls:>10} {:>11} {:>11} {:6.1}%{rate}",
                    duration(*mean_seconds),
                    duration(*seconds),
                    100.0 * share
                )?;
            }
            writeln!(f)?;
        }
        let text = |key: &str| self.machine[key].as_str().unwrap_or("?");
        let (wall, threads) = (duration(self.wall_seconds), &self.machine["threads"]);
        write!(
            f,
            "{wall} in all; ferrocast {}, {}, {}, threads: {threads}",
            text("ferrocast"),
            text("cpu"),
            text("instruction_set")
        )?;
        let card = self.machine["gpu"].as_str().map_or(String::new(), |card| format!(", {card}"));
        write!(f, "\ndevice: {}{card} ({})", text("device"), text("device_reason"))
    }
}
