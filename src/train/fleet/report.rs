//! What a fleet's fit tells its host.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::{FleetFit, Status, with_reasons};
use crate::device::{Choice, Decision};
use crate::error::{Result, Warning, listing};
use crate::table::Table;
use crate::train::clock::Action;
use crate::train::profile::Entry;
use crate::train::profiling::machine;
use crate::train::range_test::RangeTest;
use crate::train::{Phase, Profile, Progress, history};

const DEVICE_REASON: &str = "a fleet runs on the CPU, unless run.device names a GPU";

impl FleetFit {
    pub(crate) fn progress(&self) -> Progress {
        Progress {
            phase: if self.is_done { Phase::Done } else { Phase::Training },
            step: self.step,
            total_steps: self.outcomes().len() as u64,
            seconds: self.seconds(),
            ..Progress::IDLE
        }
    }

    pub(super) fn seconds(&self) -> f64 {
        self.earlier.1 + self.clock.working_seconds()
    }

    pub(crate) fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Adds one warning for each kind of trouble, however many series have it.
    pub(super) fn warn(&mut self) {
        let (dataset, outcomes) = (&self.job.dataset, self.outcomes());
        let having = |status| (0..outcomes.len()).filter(move |&series| Status::of(&outcomes[series]) == status);
        let mut warnings: Vec<Warning> =
            Status::ALL.into_iter().filter_map(|status| status.warning(dataset, having(status), true)).collect();
        if self.step < outcomes.len() as u64 {
            let message = format!("train.max_seconds stopped the fit after {} of {} series", self.step, outcomes.len());
            warnings.push(Warning::new("time_limit", message));
        }
        let mut by_code: BTreeMap<&str, (&Warning, Vec<usize>)> = BTreeMap::new();
        for (series, notices) in self.notices.iter().enumerate() {
            for notice in notices.iter().flatten() {
                let (_, all) = by_code.entry(&notice.code).or_insert((notice, Vec::new()));
                all.extend((all.last() != Some(&series)).then_some(series));
            }
        }
        warnings.extend(by_code.into_iter().map(|(code, (first, series))| {
            let names = listing(series.iter().map(|&series| dataset.series(series).label()));
            Warning::new(code, format!("in {} series ({names}), as in the first: {first}", series.len()))
        }));
        self.warnings.extend(warnings);
    }

    pub(crate) fn status(&self) -> Table {
        let noticed = |notices: &Option<Vec<Warning>>| {
            notices.iter().flatten().map(|notice| &*notice.message).collect::<Vec<_>>().join(". ")
        };
        let (outcomes, noticed): (_, Vec<String>) = (self.outcomes(), self.notices.iter().map(noticed).collect());
        let reason = |series: usize| match &outcomes[series] {
            Ok(_) => Some(&*noticed[series]).filter(|noticed| !noticed.is_empty()),
            Err(fault) => Some(&*fault.reason),
        };
        let table = self.job.dataset.status_with(|series| Some(Status::of(&outcomes[series]).name()));
        with_reasons(&table, (0..outcomes.len()).map(reason))
    }

    /// A fleet keeps no epochs.
    pub(crate) fn history(&self) -> Result<Table> {
        history::table(&[])
    }

    pub(crate) fn range_test(&self) -> Result<Table> {
        RangeTest::default().table()
    }

    pub(crate) fn summary(&self) -> Value {
        let fleet = self.fitted().1;
        let mut summary = json!(fleet.summary());
        summary["device_reason"] = json!(DEVICE_REASON);
        summary["fit_seconds"] = json!(self.job.dataset.timings().precompute.as_secs_f64() + self.seconds());
        summary["fleet"] = fleet.counts();
        summary
    }

    pub(crate) fn profile(&self) -> Profile {
        let timings = self.job.dataset.timings();
        self.profile_after(timings.read, timings.precompute)
    }

    pub(crate) fn profile_after(&self, read: Duration, precompute: Duration) -> Profile {
        let (dataset, steps) = (&self.job.dataset, self.step - self.earlier.0);
        let (total, run) = (|action| self.clock.total(action), &self.job.config.run);
        let actions = [
            ("read", u64::from(!read.is_zero()), read),
            ("precompute", 1, precompute + total(Action::Precompute).time),
            ("series", steps, total(Action::Solve).time),
            ("callbacks", total(Action::Callbacks).calls, total(Action::Callbacks).time),
            ("checkpoint", total(Action::Checkpoint).calls, total(Action::Checkpoint).time),
        ];
        let host = Choice::new(run).ok().map(|device| device.host());
        let decision = Decision { device: run.device.clone(), reason: DEVICE_REASON.to_owned() };
        Profile {
            wall_seconds: (read + precompute + self.clock.elapsed).as_secs_f64(),
            actions: actions.map(|(name, calls, time)| Entry::new(name, calls, time.as_secs_f64(), None)).into(),
            work: json!({
                "rows": dataset.all_series().map(|series| series.target().len()).sum::<usize>(),
                "series": dataset.series_count(),
                "parameters": self.outcomes().iter().flatten().map(|member| member.parameter_count()).sum::<usize>(),
                "steps": steps,
            }),
            machine: machine(host, self.workers.len(), decision),
            ..Profile::idle(&self.config)
        }
        .with_shares()
    }
}
