//! Where two profiles' time differs, and what else changed between the runs.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::profile::{Entry, Profile, duration};

/// How a later run differs from an earlier one. It displays as a report.
#[derive(Clone, Debug)]
pub struct Comparison {
    before_seconds: f64,
    after_seconds: f64,
    actions: Vec<Shift>,
    ops: Vec<Shift>,
    work: Vec<Change>,
    settings: Vec<Change>,
    machine: Vec<Change>,
}

/// The time of one action or op in both runs. Where a run lacks it, it took no time there.
#[derive(Clone, Debug, Default, Serialize)]
struct Shift {
    name: String,
    before_seconds: f64,
    after_seconds: f64,
    change_seconds: f64,
    before_calls: u64,
    after_calls: u64,
}

/// A key with another value in each run. Where a run lacks the key, it is null there.
#[derive(Clone, Debug, Serialize)]
struct Change {
    key: String,
    before: Value,
    after: Value,
}

impl Profile {
    /// Where the time of `later` differs from this run's, and whether the work, the settings or the machine changed.
    pub fn compare(&self, later: &Profile) -> Comparison {
        Comparison {
            before_seconds: self.wall_seconds,
            after_seconds: later.wall_seconds,
            actions: shifts(&self.actions, &later.actions),
            ops: shifts(&self.ops, &later.ops),
            work: changes("", &self.work, &later.work),
            settings: changes("", &self.config, &later.config),
            machine: changes("", &self.machine, &later.machine),
        }
    }
}

impl Comparison {
    /// The relative change of wall time: 0.25 if the later run took a quarter longer, and below 0 if it was quicker.
    pub fn slowdown(&self) -> f64 {
        relative_change(self.before_seconds, self.after_seconds)
    }

    /// The comparison for programs. `actions` and `ops` have the largest difference first. `work`, `settings` and
    /// `machine` list the keys that changed.
    pub fn summary(&self) -> Value {
        json!({
            "before_seconds": self.before_seconds,
            "after_seconds": self.after_seconds,
            "slowdown": self.slowdown(),
            "actions": self.actions,
            "ops": self.ops,
            "work": self.work,
            "settings": self.settings,
            "machine": self.machine,
        })
    }
}

fn relative_change(before: f64, after: f64) -> f64 {
    if before == after { 0.0 } else { (after - before) / before }
}

fn shifts(before: &[Entry], after: &[Entry]) -> Vec<Shift> {
    let mut by_name: BTreeMap<&str, Shift> = BTreeMap::new();
    for entry in before {
        let shift = by_name.entry(&entry.name).or_default();
        shift.before_seconds += entry.seconds;
        shift.before_calls = shift.before_calls.saturating_add(entry.calls);
    }
    for entry in after {
        let shift = by_name.entry(&entry.name).or_default();
        shift.after_seconds += entry.seconds;
        shift.after_calls = shift.after_calls.saturating_add(entry.calls);
    }
    let mut shifts: Vec<Shift> = by_name
        .into_iter()
        .filter(|(_, shift)| shift.before_seconds > 0.0 || shift.after_seconds > 0.0)
        .map(|(name, shift)| Shift {
            name: name.to_owned(),
            change_seconds: shift.after_seconds - shift.before_seconds,
            ..shift
        })
        .collect();
    shifts.sort_by(|a, b| b.change_seconds.abs().total_cmp(&a.change_seconds.abs()));
    shifts
}

/// The differing leaves under `path`, by their dotted keys.
fn changes(path: &str, before: &Value, after: &Value) -> Vec<Change> {
    match (before, after) {
        (Value::Object(old), Value::Object(new)) => old
            .keys()
            .chain(new.keys().filter(|key| !old.contains_key(*key)))
            .flat_map(|key| {
                let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                changes(&path, &before[key], &after[key])
            })
            .collect(),
        _ if before == after => Vec::new(),
        _ => vec![Change { key: path.to_owned(), before: before.clone(), after: after.clone() }],
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = (duration(self.before_seconds), duration(self.after_seconds));
        writeln!(f, "Wall time went from {before} to {after} ({}).", percent(self.slowdown()))?;
        write_shifts(f, "action", &self.actions)?;
        write_shifts(f, "op", &self.ops)?;
        for (subject, changes) in [("work", &self.work), ("settings", &self.settings), ("machine", &self.machine)] {
            write!(f, "\nThe {subject} {}", if changes.is_empty() { "did not change." } else { "changed:" })?;
            for Change { key, before, after } in changes {
                write!(f, "\n  {key}: {before} -> {after}")?;
            }
        }
        Ok(())
    }
}

fn write_shifts(f: &mut fmt::Formatter<'_>, heading: &str, shifts: &[Shift]) -> fmt::Result {
    let Some(longest) = shifts.iter().map(|shift| shift.name.chars().count()).max() else {
        return Ok(());
    };
    let width = longest.clamp(heading.len(), 60);
    writeln!(f, "\n{heading:width$} {:>11} {:>11} {:>11} {:>9}  calls", "before", "after", "change", "")?;
    for shift in shifts {
        let [before, after, change] = [shift.before_seconds, shift.after_seconds, shift.change_seconds].map(duration);
        let change = if shift.change_seconds > 0.0 { format!("+{change}") } else { change };
        let relative = percent(relative_change(shift.before_seconds, shift.after_seconds));
        write!(f, "{:width$} {before:>11} {after:>11} {change:>11} {relative:>9}  {}", shift.name, shift.before_calls)?;
        if shift.after_calls != shift.before_calls {
            write!(f, " -> {}", shift.after_calls)?;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn percent(change: f64) -> String {
    if change.is_finite() { format!("{:+.1}%", change * 100.0) } else { "new".into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(actions: &[(&str, u64, f64)], lags: u64, cpu: &str) -> Profile {
        let wall: f64 = actions.iter().map(|action| action.2).sum();
        let entry = |&(name, calls, seconds): &(&str, u64, f64)| {
            let (mean, share) = (seconds / calls as f64, seconds / wall);
            json!({ "name": name, "calls": calls, "seconds": seconds, "mean_seconds": mean, "share": share })
        };
        let profile = json!({
            "format": "ferrocast-profile",
            "version": 1,
            "wall_seconds": wall,
            "actions": actions.iter().map(entry).collect::<Vec<_>>(),
            "ops": [],
            "work": { "rows": 100 },
            "machine": { "cpu": cpu, "threads": 2 },
            "config": { "model": { "horizon": 3, "lags": lags } },
            "traceEvents": [],
        });
        Profile::from_json(&profile.to_string()).unwrap()
    }

    #[test]
    fn the_largest_difference_comes_first_whatever_its_sign_or_ratio() {
        let before = profile(&[("read", 1, 0.125), ("forward", 10, 2.875), ("range test", 1, 1.0)], 7, "A");
        let after = profile(&[("read", 1, 0.625), ("forward", 10, 2.875), ("callbacks", 9, 1.5)], 7, "A");
        let comparison = before.compare(&after);
        let order: Vec<_> = comparison.actions.iter().map(|shift| (&*shift.name, shift.change_seconds)).collect();
        assert_eq!(order, [("callbacks", 1.5), ("range test", -1.0), ("read", 0.5), ("forward", 0.0)]);
        assert_eq!((comparison.slowdown(), after.compare(&before).slowdown()), (0.25, -0.2));
        assert!(comparison.to_string().starts_with("Wall time went from 4.00 s to 5.00 s (+25.0%)."));
    }

    #[test]
    fn changed_keys_are_named() {
        let comparison = profile(&[("read", 1, 1.0)], 7, "A").compare(&profile(&[("read", 1, 1.0)], 14, "B"));
        let json = comparison.summary();
        assert_eq!(json["work"], json!([]));
        assert_eq!(json["settings"], json!([{ "key": "model.lags", "before": 7, "after": 14 }]));
        assert_eq!(json["machine"], json!([{ "key": "cpu", "before": "A", "after": "B" }]));
        let report = comparison.to_string();
        assert!(report.contains("The work did not change.\nThe settings changed:\n  model.lags: 7 -> 14"), "{report}");
    }
}
