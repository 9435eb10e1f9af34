//! Makes a fit's profile from its clock and the device's timed steps.

use std::time::Duration;

use serde_json::{Value, json};

use super::clock::Action;
use super::descent::Descent;
use super::method::Method;
use super::profile::{Entry, Profile};
use super::trainer::Fit;
use crate::device::{Decision, Description, Device};
use crate::graph::{Instruction, Kernel, Stage};

impl Fit {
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

        let threads = self.method.threads(&self.course).count();
        let mut machine = machine(Some(self.device.host()), threads, self.device.decision());
        machine["gpu"] = json!(self.device.is_gpu().then(|| self.device.describe().description));
        let lead = read + precompute;
        let stretches =
            self.clock.trace.iter().map(|stretch| (name(stretch.action), lead + stretch.start, stretch.length));
        let stretches = [("read", Duration::ZERO, read), ("precompute", read, precompute)].into_iter().chain(stretches);
        let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
        let event = |(name, start, length)| json!({"name": name, "ph": "X", "pid": 1, "tid": 1, "ts": micros(start), "dur": micros(length)});
        Profile {
            wall_seconds: (lead + self.clock.elapsed).as_secs_f64(),
            actions,
            ops,
            work: json!({
                "rows": self.dataset.all_series().map(|series| series.target().len()).sum::<usize>(),
                "series": self.dataset.series_count(),
                "windows": self.course.windows,
                "parameters": self.graph.parameter_count(),
                "steps": steps,
                "batch_size": self.course.batch_size,
                "flops_per_step": flops_per_step,
            }),
            machine,
            trace_events: stretches.map(event).collect(),
            ..Profile::idle(&self.config)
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

/// What a profile says of where it was made.
pub(super) fn machine(host: Option<Description>, threads: usize, decision: Decision) -> Value {
    json!({
        "ferrocast": env!("CARGO_PKG_VERSION"),
        "os": std::env::consts::OS,
        "arch": std::env::consts::ARCH,
        "cpu": host.as_ref().map(|host| &host.description),
        "instruction_set": host.as_ref().map(|host| &host.instruction_set),
        "threads": threads,
        "device": decision.device,
        "device_reason": decision.reason,
    })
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
