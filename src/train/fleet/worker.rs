//! One thread's part of a fleet's fit. A series' fit is a future, as the direct solver's iterations are, so that it
//! can pause wherever the host's time runs out.

use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use super::member::{Form, Member};
use super::{Fault, Outcome};
use crate::config::{Config, ModelKind};
use crate::dataset::Dataset;
use crate::error::{Result, Warning};
use crate::models::Blueprint;
use crate::train::direct::{LoneSolver, pause};
use crate::train::{Budget, Fit, Start};

/// How long a fit of its own runs between two looks at the host's clock and cancel token.
const SLICE_MS: u64 = 2;

/// What the workers read.
pub(super) struct Job {
    pub(super) dataset: Dataset,
    /// That of each series' fit.
    pub(super) config: Config,
    pub(super) common: Arc<Blueprint>,
}

/// The series that are still to be fitted, those that are alike side by side.
pub(super) struct Queue {
    pub(super) series: Vec<usize>,
    pub(super) taken: AtomicUsize,
    /// How many a worker takes at a time.
    pub(super) run: usize,
}

/// What bounds one stretch of all the workers' work.
pub(super) struct Round<'a> {
    pub(super) job: &'a Arc<Job>,
    pub(super) queue: &'a Queue,
    /// Each series' model so far, which its fit goes on from.
    pub(super) outcomes: &'a [Outcome],
    pub(super) budget: &'a Budget,
    /// The series that may yet be finished.
    pub(super) steps: AtomicU64,
    pub(super) end: Instant,
}

/// What a series' fit came to.
pub(super) struct Finished {
    pub(super) series: usize,
    pub(super) outcome: Outcome,
    pub(super) warnings: Vec<Warning>,
}

/// What one series' fit leaves for the next.
#[derive(Default)]
struct Kept {
    solver: LoneSolver,
    form: Option<Arc<Form>>,
}

type Fitting = Pin<Box<dyn Future<Output = (Box<Kept>, Result<Finished>)> + Send>>;

#[derive(Default)]
pub(super) struct Worker {
    /// Places in the queue. The first is that of the series under way.
    taken: Range<usize>,
    under_way: Option<Fitting>,
    kept: Option<Box<Kept>>,
    pub(super) finished: Vec<Finished>,
}

impl Worker {
    /// Works until the queue or the round ends, and for one pause at least.
    pub(super) fn work(&mut self, round: &Round) -> Result<()> {
        let Round { job, queue, outcomes, budget, steps, end } = round;
        loop {
            if self.taken.is_empty() {
                let first = queue.taken.fetch_add(queue.run, Relaxed);
                self.taken = first..queue.series.len().min(first + queue.run);
            }
            if self.taken.is_empty() || steps.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err() {
                return Ok(());
            }
            let series = queue.series[self.taken.start];
            let fitting = self.under_way.get_or_insert_with(|| {
                let (job, earlier) = (Arc::clone(job), outcomes[series].as_ref().ok().cloned());
                let mut kept = self.kept.take().unwrap_or_default();
                Box::pin(async move {
                    let finished = kept.finish(&job, series, earlier).await;
                    (kept, finished)
                })
            });
            let is_over = || Instant::now() >= *end || budget.is_spent() || budget.check_cancelled().is_err();
            let (kept, finished) = loop {
                match fitting.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                    Poll::Ready(outcome) => break outcome,
                    Poll::Pending if is_over() => return Ok(()),
                    Poll::Pending => {}
                }
            };
            (self.under_way, self.kept) = (None, Some(kept));
            self.finished.push(finished?);
            self.taken.start += 1;
            if is_over() {
                return Ok(());
            }
        }
    }
}

impl Kept {
    async fn finish(&mut self, job: &Job, series: usize, earlier: Option<Arc<Member>>) -> Result<Finished> {
        let dataset = job.dataset.subset(series..series + 1);
        dataset.verify()?;
        let fault = match dataset.series(0).history().is_empty() {
            true => Fault::empty(),
            false => match self.fit(job, &dataset, earlier.as_deref()).await {
                Ok((member, warnings)) => return Ok(Finished { series, outcome: Ok(Arc::new(member)), warnings }),
                Err(error) => Fault::of(error)?,
            },
        };
        let kept = earlier.iter().map(|_| Warning::new("kept_model", format!("it keeps its model: {}", fault.reason)));
        Ok(Finished { series, warnings: kept.collect(), outcome: earlier.ok_or(fault) })
    }

    async fn fit(&mut self, job: &Job, dataset: &Dataset, earlier: Option<&Member>) -> Result<(Member, Vec<Warning>)> {
        dataset.series(0).check_times()?;
        let earlier = earlier.filter(|member| !job.has_outgrown(member, dataset));
        if earlier.is_none()
            && LoneSolver::may_suit(&job.config)
            && let Some(it) = self.solver.fit(dataset, &job.config).await?
        {
            return Ok((Member::new(&it.blueprint, it.graph, [&it.weights, &[]], None, &mut self.form)?, it.warnings));
        }
        let mut fit = job.start(dataset, earlier)?;
        while !fit.spend(&mut Budget::new(0, SLICE_MS, None))?.is_done() {
            pause().await;
        }
        let fitted = fit.fitted()?;
        let (values, rate) = ([&fitted.weights[..], &fitted.offsets], fitted.summary.learning_rate);
        let warnings = fit.warnings().iter().filter(|warning| !dataset.warnings().contains(warning)).cloned().collect();
        Ok((Member::new(&fitted.blueprint, &fit.graph, values, rate, &mut self.form)?, warnings))
    }
}

impl Job {
    /// An additive model keeps the seasons and changepoints of its first fit, and a new series starts too short for any.
    fn has_outgrown(&self, member: &Member, dataset: &Dataset) -> bool {
        let series = dataset.series(0);
        self.config.model.kind == ModelKind::Additive
            && series.history().len() >= 2 * member.blueprint(&self.common, &series.id()).encoding.longest
    }

    /// The fit of the one series of `dataset`.
    pub(super) fn start(&self, dataset: &Dataset, earlier: Option<&Member>) -> Result<Fit> {
        let Some(member) = earlier else { return Fit::new(dataset, &self.config) };
        let fitted = member.whole(&self.common, &dataset.series(0).id())?;
        let start = Start::Warm { blueprint: &fitted.blueprint, weights: &fitted.weights, rate: member.rate };
        Fit::starting(dataset, &self.config, start)
    }
}
