//! All of a plan's memory on the device, and the tasks that a batch makes on it.

use std::ops::Range;
use std::sync::Arc;

use super::api::Buffer;
use super::frame::{DeviceFrame, Track};
use super::layout::{Layout, Limits};
use super::ops::{self, Call};
use super::run::{Run, Trained, Update};
use super::script::Queue;
use super::staging::Staging;
use super::task::{Owner, Task, Tasks};
use super::view::View;
use crate::device::MAX_RUN;
use crate::error::{Error, ErrorKind, Result};
use crate::graph::{Operand, Place, Program, Section};
use crate::loader::Frame;

/// Room for more origins than this is only made when a run has them.
const USUAL_QUEUE: usize = 1 << 24;

/// The layout for so many windows, and its arena. Others may have taken the card's memory: the parts then shrink
/// to what is left.
fn reserve(queue: &Queue, program: &Program, windows: usize, limits: Limits) -> Result<(Layout, Buffer)> {
    let mut layout = Layout::new(program, windows, &limits)?;
    loop {
        match Buffer::new(queue.kernels.context, layout.arena_bytes() as usize / 4, "the activations") {
            Ok(arena) => return Ok((layout, arena)),
            Err(error) if layout.part == 1 => return Err(error),
            Err(_) => layout = Layout::new(program, layout.part.div_ceil(2), &Limits { spacious_bytes: 0, ..limits })?,
        }
    }
}

pub(super) struct Storage {
    /// As it was before it was laid out.
    program: Program,
    batch_size: usize,
    /// The windows that the layout was asked for. A window with its sample paths may take many megabytes, so a
    /// plan that only forecasts starts with one, and widens with its calls.
    asked: usize,
    pub(super) layout: Layout,
    pub(super) limits: Limits,
    pub(super) bf16: bool,
    /// Indexed by [`crate::device::State`].
    pub(super) state: [Buffer; 3],
    /// It is all zeros between steps.
    pub(super) gradient: Buffer,
    constants: Buffer,
    paces: Buffer,
    /// After the activations come a part's results, window by window.
    pub(super) arena: Buffer,
    pub(super) run: Run,
    frame: Option<DeviceFrame>,
    staging: Option<Staging>,
}

impl Storage {
    pub(super) fn new(queue: &Queue, program: &Program, batch_size: usize, limits: Limits, bf16: bool) -> Result<Self> {
        let trained = |what: &str| queue.zeros(if program.trains() { program.weights_len } else { 0 }, what);
        let moment = || trained("the optimiser's state");
        let state = [queue.zeros(program.weights_len, "the parameters")?, moment()?, moment()?];
        let (gradient, paces) = (trained("the gradient")?, queue.uploaded(&program.paces, "the parameters")?);
        let constants = queue.uploaded(&program.constants, "the model's constants")?;
        let run = Run::new(queue, batch_size, 0)?;
        let asked = if program.trains() { batch_size } else { 1 };
        let ((layout, arena), bf16) = (reserve(queue, program, asked, limits)?, bf16 && program.trains());
        let (program, frame, staging) = (program.clone(), None, None);
        Ok(Self {
            program,
            batch_size,
            asked,
            layout,
            limits,
            bf16,
            state,
            gradient,
            constants,
            paces,
            arena,
            run,
            frame,
            staging,
        })
    }

    /// Whether the arena was laid out for so many windows at a time, or for all that it ever will be.
    pub(super) fn is_wide_enough(&self, windows: usize) -> bool {
        windows.min(self.batch_size) <= self.asked
    }

    /// Makes it so. No earlier task may run again.
    pub(super) fn widen(&mut self, queue: &Queue, windows: usize) -> Result<()> {
        let asked = windows.next_power_of_two().min(self.batch_size);
        // The old arena goes first, or the new one would have to fit beside it.
        (self.asked, self.arena) = (0, Buffer::new(queue.kernels.context, 0, "the activations")?);
        (self.layout, self.arena) = reserve(queue, &self.program, asked, self.limits)?;
        self.asked = asked;
        Ok(())
    }

    pub(super) fn is_bound_to(&self, frame: &Arc<Frame>) -> bool {
        self.frame.as_ref().is_some_and(|bound| Arc::ptr_eq(&bound.reading.frame, frame))
    }

    /// No earlier task may run again.
    pub(super) fn bind(&mut self, queue: &Queue, frame: Arc<Frame>) -> Result<()> {
        (self.frame, self.staging) = (None, None);
        self.frame = Some(DeviceFrame::new(queue, &self.layout.program, frame, self.limits.frame_bytes)?);
        Ok(())
    }

    pub(super) fn frame(&self) -> Result<&DeviceFrame> {
        let missing = || Error::new(ErrorKind::Internal, "a bug in ferrocast, please report it: a plan has no frame");
        self.frame.as_ref().ok_or_else(missing)
    }

    /// Whether it is ready for batches of `windows`, and runs of `queued` in all.
    pub(super) fn holds(&self, windows: usize, queued: usize) -> bool {
        self.run.holds(windows, queued)
            && self.frame.as_ref().is_some_and(DeviceFrame::is_streamed) == self.staging.is_some()
    }

    /// Makes it so. No earlier task may run again.
    pub(super) fn grow(&mut self, queue: &Queue, windows: usize, queued: usize) -> Result<()> {
        let windows = windows.max(self.run.origins.len());
        let usual = if self.layout.trains { (windows * MAX_RUN).min(USUAL_QUEUE) } else { 0 };
        self.staging = None;
        self.run = Run::new(queue, windows, queued.max(usual))?;
        if self.frame()?.is_streamed() {
            self.staging = Some(Staging::new(queue, &self.frame()?.reading, windows)?);
        }
        Ok(())
    }

    /// If the frame is streamed, sends the windows of the next batch.
    pub(super) fn stage(&mut self, queue: &Queue, origins: &[u32]) -> Result<()> {
        match (&mut self.staging, &self.frame) {
            (Some(staging), Some(frame)) => staging.send(queue, &frame.reading, origins),
            _ => Ok(()),
        }
    }

    pub(super) fn track(&self, frame: &DeviceFrame, track: Track) -> View {
        let number = frame.reading.number(track).expect("the frame has all that the program reads");
        let staged = || self.staging.as_ref().map(|staging| staging.track(number));
        frame.resident(number).or_else(staged).expect("a streamed frame is staged")
    }

    /// Where the origins of the batch's windows lie in the tracks.
    pub(super) fn places(&self) -> View {
        self.staging.as_ref().map_or(View::of(&self.run.origins), Staging::places)
    }

    fn view(&self, operand: &Operand, windows: usize) -> View {
        let (buffer, offset) = match operand.place {
            Place::Weights(offset) => (&self.state[0], offset),
            Place::Gradient(offset) => (&self.gradient, offset),
            Place::Constants(offset) => (&self.constants, offset),
            Place::Arena(offset) => (&self.arena, offset),
        };
        View::of(buffer).matrix(offset, operand.shape.rows(windows), operand.shape.cols)
    }

    /// Adds a section's tasks, on some of the windows of a batch.
    fn section(&self, tasks: &mut Tasks, section: Section, part: Range<usize>, batch_size: usize) -> Result<()> {
        let (program, frame) = (&self.layout.program, self.frame()?);
        for number in program.section(section) {
            let (instruction, view) = (&program.instructions[number], |operand| self.view(operand, part.len()));
            let call = Call {
                storage: self,
                frame,
                instruction,
                part: part.clone(),
                batch_size,
                inputs: instruction.inputs.iter().map(view).collect(),
                out: view(&instruction.output).written(),
                sides: instruction.sides.iter().map(|side| view(side).written()).collect(),
                adds: instruction.adds,
            };
            tasks.begin(Owner::Instruction(number));
            ops::translate(tasks, &call)?;
        }
        Ok(())
    }

    /// One step of a run. With no update, it leaves the gradient for the host to read and clear.
    pub(super) fn step(&self, windows: usize, update: Option<Update>) -> Result<Vec<Task>> {
        let (Layout { program, part, .. }, mut tasks) = (&self.layout, Tasks::new());
        self.run.begin_step(&mut tasks, windows);
        self.section(&mut tasks, Section::Before, 0..0, windows)?;
        for first in (0..windows).step_by(*part) {
            self.section(&mut tasks, Section::Each, first..windows.min(first + part), windows)?;
            program.loss.iter().for_each(|loss| self.run.add_loss(&mut tasks, self.view(loss, 0)));
        }
        self.section(&mut tasks, Section::After, 0..0, windows)?;
        update.into_iter().for_each(|update| self.update(&mut tasks, update));
        Ok(tasks.list)
    }

    /// The end of a step alone, from whatever the gradient holds.
    pub(super) fn descent(&self, update: Update) -> Vec<Task> {
        let mut tasks = Tasks::new();
        self.update(&mut tasks, update);
        tasks.list
    }

    fn update(&self, tasks: &mut Tasks, update: Update) {
        if self.layout.trains {
            let [weights, first, second] = self.state.each_ref().map(View::of);
            let paces = (self.paces.len() > 0).then(|| View::of(&self.paces));
            let trained = Trained { weights, gradient: View::of(&self.gradient), moments: [first, second], paces };
            self.run.update(tasks, update, &trained, &self.layout.program.penalties);
        }
    }

    /// The results of one part, and its own mean loss.
    pub(super) fn forward(&self, windows: usize) -> Result<Vec<Task>> {
        let (Layout { program, arena_len, width, .. }, mut tasks) = (&self.layout, Tasks::new());
        self.section(&mut tasks, Section::Before, 0..0, windows)?;
        self.section(&mut tasks, Section::Each, 0..windows, windows)?;
        let (results, mut first) = (View::of(&self.arena).matrix(*arena_len, windows, *width).written(), 0);
        tasks.begin(Owner::Plan);
        for result in &program.results {
            let cols = result.shape.len(1);
            ops::copy(
                &mut tasks,
                self.view(result, windows).matrix(0, windows, cols),
                results.columns(first, cols),
                false,
            );
            first += cols;
        }
        Ok(tasks.list)
    }
}
