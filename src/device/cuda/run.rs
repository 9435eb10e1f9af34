//! A run of steps on the device. The host queues every step's constants and origins at once, and each
//! launch of the step's graph takes the next, so the host has nothing to send or wait for between them.

use super::api::Buffer;
use super::script::Queue;
use super::source::Source;
use super::task::{Argument, Owner, Tasks, arguments};
use super::view::View;
use crate::device::optimiser::Coefficients;
use crate::device::{MAX_RUN, Optimiser, Rule, Step};
use crate::error::Result;
use crate::graph::{Penalty, Shrinkage};

/// The words of step.cu's `Step`.
const STEP_LEN: usize = 12;

fn constants(optimiser: &Optimiser, step: &Step, first_origin: usize) -> [u32; STEP_LEN] {
    let Coefficients { decay, momentum, intake, shrink, rate, unbias, pull } = Coefficients::new(optimiser, step);
    let numbers =
        [optimiser.clip_norm.unwrap_or(0.0) as f32, decay, momentum, intake, shrink, rate, unbias, pull as f32];
    let mut words = [0; STEP_LEN];
    words[..4].copy_from_slice(bytemuck::cast_slice(&[step.noise, first_origin as u64]));
    words[4..].copy_from_slice(&numbers.map(f32::to_bits));
    words
}

/// What decides the launches of an update. All else is among a step's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Update {
    adaptive: bool,
    clips: bool,
}

impl Update {
    pub(super) fn new(optimiser: &Optimiser) -> Self {
        Self { adaptive: optimiser.rule != Rule::Sgd, clips: optimiser.clip_norm.is_some() }
    }
}

/// The flat buffers that an update works on.
pub(super) struct Trained {
    pub(super) weights: View,
    pub(super) gradient: View,
    pub(super) moments: [View; 2],
    pub(super) paces: Option<View>,
}

/// Where things lie in a run's state.
const BEGUN: usize = STEP_LEN;
const HALTED: usize = BEGUN + 1;
const CLIP: usize = HALTED + 1;

pub(super) struct Run {
    /// The step in hand, how many have begun, whether a loss was not finite, and the gradient's factor.
    state: Buffer,
    steps: Buffer,
    queued: Buffer,
    losses: Buffer,
    /// Those of the batch in hand.
    pub(super) origins: Buffer,
}

impl Run {
    /// For batches of up to `windows`, and runs of up to `queued` in all.
    pub(super) fn new(queue: &Queue, windows: usize, queued: usize) -> Result<Self> {
        let buffer = |len: usize| queue.zeros(len, "the batches");
        let (state, steps, losses) = (buffer(CLIP + 1)?, buffer(MAX_RUN * STEP_LEN)?, buffer(MAX_RUN)?);
        Ok(Self { state, steps, losses, queued: buffer(queued)?, origins: buffer(windows)? })
    }

    pub(super) fn holds(&self, windows: usize, queued: usize) -> bool {
        windows <= self.origins.len() && queued <= self.queued.len()
    }

    fn word(&self, number: usize) -> View {
        View::of(&self.state).words(number..number + 1)
    }

    /// The constants of the step in hand. They start with its noise.
    pub(super) fn step(&self) -> View {
        View::of(&self.state).words(0..STEP_LEN)
    }

    /// There are at most [`MAX_RUN`] steps.
    pub(super) fn send(&self, queue: &Queue, optimiser: &Optimiser, steps: &[Step], origins: &[u32]) -> Result<()> {
        let firsts = steps.iter().scan(0, |next, step| Some(std::mem::replace(next, *next + step.windows)));
        let words: Vec<_> = steps.iter().zip(firsts).map(|(step, first)| constants(optimiser, step, first)).collect();
        queue.stream.upload(&words, &self.steps, 0)?;
        queue.stream.upload(origins, &self.queued, 0)?;
        queue.stream.fill(&self.state, 0)
    }

    /// Sends a run of one batch, whose gradient goes to the host. Of its constants only the noise is read.
    pub(super) fn send_batch(&self, queue: &Queue, noise: u64, origins: &[u32]) -> Result<()> {
        queue.stream.upload(&[noise, 0], &self.steps, 0)?;
        queue.stream.upload(origins, &self.queued, 0)?;
        queue.stream.fill(&self.state, 0)
    }

    /// Makes `step` the one in hand, for an update with no batch.
    pub(super) fn send_update(&self, queue: &Queue, optimiser: &Optimiser, step: &Step) -> Result<()> {
        queue.stream.fill(&self.state, 0)?;
        queue.stream.upload(&constants(optimiser, step, 0), &self.state, 0)
    }

    /// Until the next run is sent, updates change nothing.
    pub(super) fn halt(&self, queue: &Queue) -> Result<()> {
        queue.stream.fill(&self.state, 1)
    }

    /// Waits for the run.
    pub(super) fn read_losses(&self, queue: &Queue, losses: &mut [f32]) -> Result<()> {
        queue.stream.download(&self.losses, 0, losses)
    }

    pub(super) fn begin_step(&self, tasks: &mut Tasks, windows: usize) {
        let [steps, queued, origins, losses] = [&self.steps, &self.queued, &self.origins, &self.losses].map(View::of);
        let written = [self.word(BEGUN), self.step(), origins, losses].map(|view| Argument::from(view.written()));
        tasks.begin(Owner::Plan);
        tasks.each(Source::Step, c"begin_step", 1, arguments![steps, queued, ..written, windows]);
    }

    pub(super) fn add_loss(&self, tasks: &mut Tasks, loss: View) {
        let (losses, halted) = (View::of(&self.losses).written(), self.word(HALTED).written());
        tasks.begin(Owner::Plan);
        tasks.each(Source::Step, c"add_loss", 1, arguments![loss, self.word(BEGUN), losses, halted]);
    }

    pub(super) fn update(&self, tasks: &mut Tasks, update: Update, trained: &Trained, penalties: &[Penalty]) {
        let &Trained { weights, gradient, moments: [firsts, seconds], paces } = trained;
        let (step, halted, len) = (self.step(), self.word(HALTED), weights.len());
        let (seconds, clip) = (update.adaptive.then_some(seconds), update.clips.then(|| self.word(CLIP)));
        tasks.begin(Owner::Optimiser);
        if let Some(clip) = clip {
            tasks.sums(Source::Step, c"clipping", [len, 1], arguments![gradient, len, step, clip.written()]);
        }
        let written =
            [Some(weights), Some(gradient), Some(firsts), seconds].map(|view| Argument::from(view.map(View::written)));
        tasks.each(Source::Step, c"update", len, arguments![..written, paces, len, step, clip, halted]);

        for penalty in penalties {
            let (Some(first), Some(last)) = (penalty.runs().next(), penalty.runs().last()) else { continue };
            let (cols, stride) = (first.len(), penalty.runs().nth(1).map_or(0, |second| second.start - first.start));
            let (len, own) = (penalty.runs().count() * cols, |view: View| view.words(first.start..last.end));
            let (kind, shape) = match penalty.kind {
                Shrinkage::Absolute { free } => (0u32, free),
                Shrinkage::Logarithmic { knee } => (1, knee),
                Shrinkage::Squared => (2, 0.0),
            };
            let buffers = arguments![own(weights).written(), seconds.map(own), paces.map(own)];
            let all = arguments![..buffers, len, cols, stride, step, halted, penalty.strength as f32, kind, shape];
            tasks.each(Source::Step, c"shrink", len, all);
        }
    }
}
