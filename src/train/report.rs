//! What a trainer tells its host.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::clock::Action;
use super::course::Summary;
use super::descent::Descent;
use super::method::Method;
use super::profile::{self, Entry, Profile};
use super::progress::{Phase, Progress};
use super::trainer::Fit;
use super::{history, range_test};
use crate::config::Intervals;
use crate::device::Device;
use crate::error::{Error, Result, Warning};
use crate::graph::{Instruction, Kernel, Stage};
use crate::memory;
use crate::models::Blueprint;
use crate::table::{Column, Table};

/// What a fit has learnt.
pub(crate) struct Fitted {
    pub(crate) blueprint: Arc<Blueprint>,
    pub(crate) weights: Vec<f32>,
    /// For conformal intervals: `[quantiles, steps ahead]` to add to the scaled point forecast.
    pub(crate) offsets: Vec<f32>,
    pub(crate) summary: Summary,
}

impl Fit {
    /// Where the fit stands.
    pub(crate) fn progress(&self) -> Progress {
        let (position, latest) = (&self.position, self.position.epochs.last());
        Progress {
            phase: match (&self.ending, position.rate) {
                (Some(_), _) => Phase::Done,
                (None, None) if position.direct.is_none() => Phase::RangeTest,
                (None, _) => Phase::Training,
            },
            step: position.step,
            total_steps: self.course.total_steps,
            epoch: position.epoch(),
            total_epochs: self.course.total_epochs(),
            loss: match position.epoch_loss {
                (_, 0) => latest.map_or(f64::NAN, |epoch| epoch.loss),
                (sum, windows) => sum / windows as f64,
            },
            validation_loss: latest.and_then(|epoch| epoch.validation).map_or(f64::NAN, |score| score.loss),
            learning_rate: position.latest_rate.unwrap_or(f64::NAN),
            seconds: self.seconds(),
        }
    }

    /// What the user should know about the data and the fit.
    pub(crate) fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// A row for each series: its keys, its size, and whether it was usable as it is.
    pub(crate) fn status(&self) -> Table {
        self.dataset.status_with(|series| self.short.binary_search(&series).is_ok().then_some("short"))
    }

    /// A row for each epoch so far.
    pub(crate) fn history(&self) -> Result<Table> {
        history::table(&self.position.epochs)
    }

    /// The range test's curve. It has no rows if the learning rate was given.
    pub(crate) fn range_test(&self) -> Result<Table> {
        let test = &self.position.range_test;
        Table::new(vec![
            Column::floats("learning_rate", (0..test.losses.len() as u64).map(range_test::rate).collect()),
            Column::floats("loss", test.losses.iter().map(|&loss| loss.into()).collect()),
            Column::floats("smoothed", test.smoothed().collect()),
        ])
    }

    /// The fit's size, its settled choices, its losses, `device_reason` and `fit_seconds`, as a JSON object.
    pub(crate) fn summary(&self) -> Value {
        let mut summary = json!(self.record());
        summary["device_reason"] = json!(self.device.decision().reason);
        summary["fit_seconds"] = json!(self.dataset.timings().precompute.as_secs_f64() + self.seconds());
        summary
    }

    fn record(&self) -> Summary {
        let (progress, best) = (self.progress(), self.position.best);
        let known = |loss: f64| loss.is_finite().then_some(loss);
        Summary {
            solver: self.method.solver(),
            parameters: self.graph.parameter_count(),
            series: match self.blueprint.is_general() {
                true => self.dataset.places().len(),
                false => self.blueprint.encoding.series.len(),
            },
            windows: self.course.windows,
            batch_size: self.course.batch_size,
            steps: progress.step,
            epochs: progress.epoch,
            learning_rate: self.position.rate,
            loss: known(best.map_or(progress.loss, |best| best.loss)),
            validation_loss: known(best.map_or(progress.validation_loss, |best| best.watched())),
            best_epoch: best.map(|best| best.number),
            device: self.device.decision().device,
        }
    }

    /// The current weights or, with early stopping, the best so far.
    pub(crate) fn fitted(&self) -> Result<Fitted> {
        let offsets = match (&self.offsets, self.dataset.group(), self.config.model.intervals) {
            (Some(offsets), ..) => offsets.clone(),
            (None, Some(_), Intervals::Conformal) => {
                return Err(Error::argument(
                    "in a group, a model with conformal intervals exists once the fit is done",
                ));
            }
            (None, ..) => self.calibrate()?,
        };
        let weights = self.model_weights()?;
        Ok(Fitted { blueprint: self.blueprint.clone(), weights, offsets, summary: self.record() })
    }

    fn model_weights(&self) -> Result<Vec<f32>> {
        let mut weights = memory::copied(self.chosen_weights(), "the parameters")?;
        self.graph.centre_embeddings(&mut weights);
        Ok(weights)
    }

    pub(super) fn calibrate(&self) -> Result<Vec<f32>> {
        let quantiles = &self.config.model.quantiles;
        match self.config.model.intervals {
            Intervals::Quantile => Ok(Vec::new()),
            Intervals::Conformal => {
                self.scorer.borrow_mut().calibrate(&self.model_weights()?, &self.validation, quantiles)
            }
        }
    }

    /// Where the time went, from reading the table to the end of the latest `advance`.
    pub(crate) fn profile(&self) -> Profile {
        let timings = self.dataset.timings();
        self.profile_after(timings.read, timings.precompute)
    }

    pub(crate) fn profile_after(&self, read: Duration, precompute: Duration) -> Profile {
        let steps = self.position.step - self.earlier.0;
        let uploading = if let Method::Descent(descent) = &self.method { descent.transfers[0].seconds } else { 0.0 };
        let preparing = self.timed(Action::Precompute).seconds - uploading;
        let mut actions = vec![
            Entry::new("read", u64::from(!read.is_zero()), read.as_secs_f64(), None),
            Entry::new("precompute", 1, precompute.as_secs_f64() + preparing, None),
        ];
        let (ops, flops_per_step) = match &self.method {
            Method::Descent(descent) => {
                (self.divide_steps(descent, steps, &mut actions), Some(descent.program.flops(self.course.step_size)))
            }
            Method::Direct(_) => {
                actions.push(Entry::new(name(Action::Solve), steps, self.timed(Action::Solve).seconds, None));
                (Vec::new(), None)
            }
        };
        actions.extend(
            [Action::Validation, Action::Callbacks, Action::Checkpoint, Action::Logs].map(|action| self.timed(action)),
        );

        let (host, decision) = (self.device.host(), self.device.decision());
        let lead = read + precompute;
        let stretches =
            self.clock.trace.iter().map(|stretch| (name(stretch.action), lead + stretch.start, stretch.length));
        let stretches = [("read", Duration::ZERO, read), ("precompute", read, precompute)].into_iter().chain(stretches);
        let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
        let event = |(name, start, length)| json!({"name": name, "ph": "X", "pid": 1, "tid": 1, "ts": micros(start), "dur": micros(length)});
        Profile {
            format: profile::FORMAT.to_owned(),
            version: profile::VERSION,
            wall_seconds: (lead + self.clock.elapsed).as_secs_f64(),
            actions,
            ops,
            work: json!({
                "rows": (0..self.dataset.series_count()).map(|series| self.dataset.series(series).target().len()).sum::<usize>(),
                "series": self.dataset.series_count(),
                "windows": self.course.windows,
                "parameters": self.graph.parameter_count(),
                "steps": steps,
                "batch_size": self.course.batch_size,
                "flops_per_step": flops_per_step,
            }),
            machine: json!({
                "ferrocast": env!("CARGO_PKG_VERSION"),
                "os": std::env::consts::OS,
                "arch": std::env::consts::ARCH,
                "cpu": host.description,
                "instruction_set": host.instruction_set,
                "threads": self.method.threads(&self.course).count(),
                "device": decision.device,
                "device_reason": decision.reason,
                "gpu": self.device.is_gpu().then(|| self.device.describe().description),
            }),
            config: self.config.to_value(),
            trace_events: stretches.map(event).collect(),
        }
        .with_shares()
    }

    fn timed(&self, action: Action) -> Entry {
        let total = self.clock.total(action);
        Entry::new(name(action), total.calls, total.time.as_secs_f64(), None)
    }

    /// Adds gradient descent's actions, and returns its ops. The steps' time is measured whole, and
    /// divided as the device's timed steps were.
    fn divide_steps(&self, descent: &Descent, steps: u64, actions: &mut Vec<Entry>) -> Vec<Entry> {
        let shares = descent.plan.shares();
        let sampled = shares.instructions.iter().sum::<f64>() + shares.optimiser;
        let [upload, stepping] = descent.transfers;
        let stretch = (self.timed(Action::Steps).seconds - stepping.seconds) / sampled.max(f64::MIN_POSITIVE);
        let instructions =
            || descent.program.instructions.iter().zip(shares.instructions.iter().map(|share| share * stretch));
        let stage = |stage: Stage| {
            instructions().filter(|(step, _)| step.stage == stage).fold(0.0, |sum, (_, seconds)| sum + seconds)
        };
        let (tested, trials) = (self.timed(Action::RangeTest), self.position.range_test.losses.len() as u64);
        actions.extend([
            Entry::new("range test", if tested.calls > 0 { trials } else { 0 }, tested.seconds, None),
            Entry::new("gather", steps, stage(Stage::Gather) + self.timed(Action::Sample).seconds, None),
            Entry::new("transfer", upload.calls + stepping.calls, upload.seconds + stepping.seconds, None),
            Entry::new("forward", steps, stage(Stage::Forward), None),
            Entry::new("backward", steps, stage(Stage::Backward), None),
            Entry::new("optimiser", steps, shares.optimiser * stretch, None),
        ]);
        let step_size = self.course.windows.div_ceil(self.course.pass_steps() as usize).min(self.course.step_size);
        let mut ops = Vec::new();
        for (instruction, seconds) in instructions() {
            let flops = instruction.flops(step_size) as f64 * steps as f64;
            Entry::merge(
                &mut ops,
                Entry::new(op_name(instruction, self.course.step_size), steps, seconds, Some(flops)),
            );
        }
        ops
    }
}

fn name(action: Action) -> &'static str {
    match action {
        Action::Precompute => "precompute",
        Action::RangeTest => "range test",
        Action::Sample | Action::Steps => "steps",
        Action::Solve => "solve",
        Action::Validation => "validation",
        Action::Callbacks => "callbacks",
        Action::Checkpoint => "checkpoint",
        Action::Logs => "logs",
    }
}

/// Products are told apart by their rows, depth and columns.
fn op_name(instruction: &Instruction, windows: usize) -> String {
    let (name, output) = (instruction.kernel.name(), instruction.output.shape);
    match instruction.kernel {
        Kernel::Product(_) => {
            let depth = instruction.inputs[1].shape.len(windows) / output.cols;
            format!("{name} {}×{depth}×{}", output.rows(windows), output.cols)
        }
        _ => name,
    }
}
