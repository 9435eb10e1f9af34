//! Gradient descent: the range test, and then the fit's steps, in runs of about a millisecond,
//! or as long as the device asks.

use std::time::{Duration, Instant};

use super::clock::Action;
use super::course::Course;
use super::feed::{Feed, Opening};
use super::method::{Run, Stop};
use super::parallel::{Parallel, caught};
use super::range_test;
use super::schedule::{self, USUAL_MOMENTUM};
use crate::config::{OptimiserKind, TrainConfig};
use crate::device::{Device, MAX_RUN, Optimiser, Plan, Rule, State, Step, Transfers};
use crate::error::{Error, Result};
use crate::graph::Program;
use crate::models::{self, Network};
use crate::random::Random;

/// The arithmetic between two looks at the clock and the cancel token: about a millisecond.
const FLOPS_PER_RUN: u64 = 100_000_000;

/// Steps go on for this many times as long as it takes to fetch the weights after them.
const STEPS_PER_FETCH: u32 = 300;

pub(super) struct Descent {
    pub(super) program: Program,
    pub(super) plan: Box<dyn Plan>,
    feed: Feed,
    pub(super) parallel: Option<Parallel>,
    optimiser: Optimiser,
    /// The run of steps in hand, and their losses.
    steps: Vec<Step>,
    losses: Vec<f32>,
    usual_run: usize,
    fetch_time: Duration,
    /// The plan's transfers before the first step, and during the fit's steps.
    pub(super) transfers: [Transfers; 2],
}

impl Descent {
    pub(super) fn new(
        device: &dyn Device,
        network: &Network,
        mut program: Program,
        opening: Opening,
        weights: &[f32],
        config: &TrainConfig,
        course: &Course,
    ) -> Result<Self> {
        if let Some(warmup) = config.warmup_steps.given().filter(|&warmup| warmup > course.total_steps) {
            let steps = course.total_steps;
            return Err(Error::config(format!("train.warmup_steps is {warmup}, but the fit has only {steps} steps")));
        }
        program.paces = network.graph.paces(&opening.events)?;
        let mut plan = device.compile(&program, course.batch_size)?;
        let parallel =
            opening.first.sharing.clone().map(|sharing| Parallel::new(sharing, course.step_size, weights.len()));
        let feed = Feed::new(&mut *plan, opening, config.seed)?;
        plan.write(State::Weights, weights)?;
        let rule = match config.optimizer {
            OptimiserKind::Adamw => Rule::Adam { decoupled: true },
            OptimiserKind::Adam => Rule::Adam { decoupled: false },
            OptimiserKind::Sgd => Rule::Sgd,
        };
        Ok(Self {
            usual_run: (FLOPS_PER_RUN / (program.flops(course.step_size) + 16 * weights.len() as u64)) as usize,
            transfers: [plan.transfers(), Transfers::default()],
            program,
            plan,
            feed,
            parallel: parallel.transpose()?,
            optimiser: Optimiser { rule, weight_decay: config.weight_decay, clip_norm: config.clip_norm },
            steps: Vec::with_capacity(MAX_RUN),
            losses: vec![0.0; MAX_RUN],
            fetch_time: Duration::ZERO,
        })
    }

    pub(super) fn advance(&mut self, mut run: Run) -> Result<Stop> {
        match run.position.rate {
            None => self.test_rates(&mut run),
            Some(peak) => self.take_steps(peak, &mut run),
        }
    }

    /// Takes a run of steps from number `first` on, within one pass. Returns how many had a
    /// finite loss.
    fn train(
        &mut self,
        run: &mut Run,
        pass: u64,
        first: u64,
        most: u64,
        rates: impl Fn(&Run, u64) -> (f64, f64),
    ) -> Result<usize> {
        let (course, pass_steps) = (*run.course, run.course.pass_steps());
        // The ranks of a group must agree on it, whatever their devices.
        let run_len = self.plan.run_len().filter(|_| self.parallel.is_none()).unwrap_or(self.usual_run);
        let left = (pass_steps - first % pass_steps).min(self.feed.steps_left(&course, first));
        let count = most.min(run.budget.steps).min(run_len.clamp(1, MAX_RUN) as u64).min(left);
        self.steps.clear();
        for step in first..first + count {
            let (rate, momentum) = rates(run, step);
            // Penalties grow over the first half. In full, they would hold weights at their start, zero.
            let penalty =
                run.position.rate.map_or(0.0, |_| (2.0 * (step + 1) as f64 / course.total_steps as f64).min(1.0));
            let windows = course.positions(step, 1).len();
            let noise = Random::new(!run.config.train.seed, step).bits();
            self.steps.push(Step { number: step + 1, windows, rate, momentum, penalty, noise });
        }
        run.budget.steps -= count;
        let origins = caught(|| self.feed.draw(&mut *self.plan, pass, course.positions(first, count)));
        if run.position.rate.is_some() {
            run.clock.lap(Action::Sample);
        }
        match &mut self.parallel {
            Some(parallel) => parallel.train(&mut *self.plan, &self.optimiser, &self.steps, origins, &mut self.losses),
            None => self.plan.train(&self.optimiser, &self.steps, origins?, &mut self.losses),
        }
    }

    fn test_rates(&mut self, run: &mut Run) -> Result<Stop> {
        let first = run.position.range_test.losses.len() as u64;
        // Passes counted down from the top give the test its own order of windows.
        let pass = u64::MAX - 1 - first / run.course.pass_steps();
        let taken = self
            .train(run, pass, first, range_test::STEPS - first, |_, step| (range_test::rate(step), USUAL_MOMENTUM))?;
        let test = &mut run.position.range_test;
        test.losses.extend(&self.losses[..taken]);
        if taken < self.steps.len() || test.losses.len() as u64 == range_test::STEPS {
            run.position.rate = Some(test.suggestion(models::ample_rate(&run.config.model), run.course.total_steps));
            run.last_good.fill(0.0);
            self.plan.write(State::FirstMoment, run.last_good)?;
            self.plan.write(State::SecondMoment, run.last_good)?;
            self.plan.write(State::Weights, run.weights)?;
            run.last_good.copy_from_slice(run.weights);
        }
        run.clock.lap(Action::RangeTest);
        Ok(Stop::Midway)
    }

    /// Takes runs of steps until the trainer has something to do, and leaves it the weights.
    fn take_steps(&mut self, peak: f64, run: &mut Run) -> Result<Stop> {
        let (first, course, started) = (run.position.step, *run.course, Instant::now());
        let next = |every: u64| (first / every + 1).saturating_mul(every);
        let epoch_end = next(course.epoch_steps()).min(course.total_steps);
        let last = run.config.train.checkpoint_steps.map_or(epoch_end, |every| next(every).min(epoch_end));
        let before = self.plan.transfers();
        let stop = loop {
            let step = run.position.step;
            let taken = self.train(run, step / course.pass_steps(), step, last - step, |run, step| {
                let (share, momentum) = schedule::at(&run.config.train, &course, &run.position.plateau, step);
                (peak * share, momentum)
            })?;
            let position = &mut *run.position;
            for (step, &loss) in self.steps.iter().zip(&self.losses[..taken]) {
                let (sum, windows) = position.epoch_loss;
                position.epoch_loss = (sum + f64::from(loss) * step.windows as f64, windows + step.windows);
                (position.step, position.latest_rate) = (step.number, Some(step.rate));
            }
            run.clock.lap(Action::Steps);
            // Between two runs, a group must hear from all its hosts.
            let is_wanted = self.parallel.is_some()
                || position.step == last
                || run.budget.is_spent()
                || run.budget.check_cancelled().is_err();
            if taken < self.steps.len() {
                break Stop::Loss(self.losses[taken]);
            } else if position.step == epoch_end {
                break Stop::EpochEnd;
            } else if is_wanted || started.elapsed() >= self.fetch_time * STEPS_PER_FETCH {
                break Stop::Midway;
            }
        };
        let started = Instant::now();
        // A failed read spoils only the older copy.
        if run.position.step > first {
            self.plan.read(State::Weights, run.last_good)?;
            std::mem::swap(run.weights, run.last_good);
        }
        let (after, [_, stepping]) = (self.plan.transfers(), &mut self.transfers);
        stepping.calls += after.calls - before.calls;
        stepping.seconds += after.seconds - before.seconds;
        self.fetch_time = started.elapsed().min(Duration::from_millis(3));
        run.clock.lap(Action::Steps);
        Ok(stop)
    }
}
