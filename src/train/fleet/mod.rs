//! Fleets: a model for each series, each the one that a fit of that series alone would give.
//!
//! `fit` hands the series out to a `worker` on each thread. `member` is what is kept of each model, `status` says how
//! each series fared, and `file` stores them all.

mod checkpoint;
mod file;
mod fit;
mod member;
mod report;
mod status;
mod worker;

use std::cell::LazyCell;
use std::sync::Arc;

pub(crate) use fit::{FleetFit, Origin};
use foldhash::HashMap;
pub(crate) use member::Member;
use serde_json::{Map, Value};
pub(crate) use status::{Fault, Status, with_reasons};

use super::Summary;
use crate::config::{Auto, RunConfig, Solver};
use crate::dataset::{Dataset, Spellings};

/// A series' model, or why it has none.
pub(crate) type Outcome = Result<Arc<Member>, Fault>;

/// The series' models. Their settings and columns stand once, in a blueprint that goes with the fleet.
pub(crate) struct Fleet {
    /// Each with its series' id.
    pub(crate) outcomes: Vec<(String, Outcome)>,
    places: HashMap<String, usize>,
    /// Where the latest fit ran.
    device: String,
}

impl Fleet {
    fn new(outcomes: Vec<(String, Outcome)>, device: String) -> Self {
        Self { places: outcomes.iter().map(|(id, _)| id.clone()).zip(0..).collect(), outcomes, device }
    }

    /// The place among the outcomes of each series of `dataset` that the fleet knows.
    pub(crate) fn find(&self, dataset: &Dataset) -> Vec<Option<usize>> {
        let spellings = LazyCell::new(|| Spellings::of(self.outcomes.iter().map(|(id, _)| id).zip(0..)));
        let find = |id: String| self.places.get(&id).copied().or_else(|| spellings.find(&id));
        dataset.all_series().map(|series| find(series.id())).collect()
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = (&str, &Member)> {
        self.outcomes.iter().filter_map(|(id, outcome)| Some((&**id, &**outcome.as_ref().ok()?)))
    }

    /// How many series have each status that some have.
    pub(crate) fn counts(&self) -> Value {
        let count = |status| self.outcomes.iter().filter(|(_, outcome)| Status::of(outcome) == status).count();
        let counts = Status::ALL.into_iter().map(|status| (status, count(status))).filter(|&(_, count)| count > 0);
        counts.map(|(status, count)| (status.name().to_owned(), count.into())).collect::<Map<_, _>>().into()
    }

    /// Sums over the models. Each counts as a step.
    pub(crate) fn summary(&self) -> Summary {
        let (series, members) = (self.members().count(), || self.members().map(|(_, member)| member));
        let solver = match members().filter(|member| member.rate.is_none()).count() {
            direct if direct == series => Solver::Direct,
            0 => Solver::Gradient,
            _ => Solver::Auto,
        };
        let parameters = members().map(Member::parameter_count).sum();
        Summary { solver, series, steps: series as u64, device: self.device.clone(), ..Summary::untrained(parameters) }
    }
}

/// How each model of a fleet runs. One thread, and no race between devices, give it the same bits in any fleet.
pub(crate) fn lone_run(run: &RunConfig) -> RunConfig {
    let device = if run.device == "auto" { "cpu" } else { &run.device };
    RunConfig { device: device.to_owned(), threads: Auto::Given(1), ..run.clone() }
}
