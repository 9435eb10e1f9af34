//! A list of tasks made ready to run, one by one or as a graph.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::api::{Blas, Buffer, Event, Function, Graph, Stream};
use super::lanes::{self, LANES, Placement};
use super::source::{BLOCK, Kernels};
use super::task::{Owner, SCRATCH_ALIGNMENT, Task, Work};
use crate::error::Result;

/// What a plan's scripts run on.
pub(super) struct Queue {
    pub(super) stream: Stream,
    pub(super) kernels: &'static Kernels,
    blas: Option<Blas>,
}

impl Queue {
    pub(super) fn new(kernels: &'static Kernels) -> Result<Self> {
        Ok(Self { stream: Stream::new(kernels.context)?, kernels, blas: None })
    }

    /// A buffer of `len` words that starts as zeros.
    pub(super) fn zeros(&self, len: usize, what: &str) -> Result<Buffer> {
        let buffer = Buffer::new(self.kernels.context, len, what)?;
        self.stream.fill(&buffer, 0).and_then(|()| self.stream.finish()).map(|()| buffer)
    }

    pub(super) fn uploaded<T: bytemuck::Pod>(&self, values: &[T], what: &str) -> Result<Buffer> {
        let buffer = Buffer::new(self.kernels.context, size_of_val(values) / 4, what)?;
        self.stream.upload(values, &buffer, 0).map(|()| buffer)
    }
}

pub(super) struct Script {
    tasks: Vec<Task>,
    placements: Vec<Placement>,
    /// Each task's kernel. A product has none.
    functions: Vec<Option<Function>>,
    graph: Option<Graph>,
    /// The address of each lane's part of the scratch space.
    lanes: [u64; LANES],
    _scratch: Buffer,
}

impl Script {
    /// Does all that a capture forbids: it compiles, loads and allocates.
    ///
    /// # Safety
    /// Each task has its kernel's arguments, and stays within its views. The script is only run while the
    /// memory behind those is allocated, and both are kept until the queue has finished.
    pub(super) unsafe fn new(queue: &mut Queue, tasks: Vec<Task>) -> Result<Self> {
        let (kernels, mut found, mut functions) = (queue.kernels, HashMap::new(), Vec::new());
        for task in &tasks {
            functions.push(match task.work {
                Work::Kernel { source, name, .. } => Some(match found.entry((source, name)) {
                    Entry::Occupied(entry) => *entry.get(),
                    Entry::Vacant(entry) => *entry.insert(kernels.function(source, name)?),
                }),
                Work::Product(_) => None,
            });
        }
        if queue.blas.is_none() && functions.iter().any(Option::is_none) {
            queue.blas = Some(Blas::new(kernels.context, kernels.compiler.version.0)?);
        }
        let (placements, mut lens) = (lanes::place(&tasks), [0; LANES]);
        for (task, placement) in tasks.iter().zip(&placements) {
            lens[placement.lane] = lens[placement.lane].max(task.scratch_len.next_multiple_of(SCRATCH_ALIGNMENT));
        }
        let scratch = queue.zeros(lens.iter().sum(), "the kernels' scratch space")?;
        let lanes = std::array::from_fn(|lane| scratch.address() + 4 * lens[..lane].iter().sum::<usize>() as u64);
        Ok(Self { tasks, placements, functions, graph: None, lanes, _scratch: scratch })
    }

    fn issue(&self, queue: &Queue, stream: &Stream, number: usize) -> Result<()> {
        let task = &self.tasks[number];
        let arguments = task.arguments(self.lanes[self.placements[number].lane]);
        // SAFETY: the promise that was made for `new`. A lane's scratch space serves one task at a time.
        unsafe {
            match (task.work, self.functions[number], &queue.blas) {
                (Work::Kernel { name, grid, .. }, Some(function), _) => {
                    stream.launch((function, name), grid, BLOCK as u32, &arguments)
                }
                (Work::Product(gemm), _, Some(blas)) => {
                    blas.multiply(stream, &gemm, bytemuck::pod_read_unaligned(&arguments))
                }
                _ => unreachable!("a script finds its kernels and cuBLAS when it is made"),
            }
        }
    }

    pub(super) fn run(&self, queue: &Queue) -> Result<()> {
        match &self.graph {
            // SAFETY: the promise that was made for `new`.
            Some(graph) => unsafe { queue.stream.replay(graph) },
            None => (0..self.tasks.len()).try_for_each(|number| self.issue(queue, &queue.stream, number)),
        }
    }

    /// Runs cuBLAS's products on whatever their operands hold. It loads each kernel when it first needs
    /// it, which is best not left to a capture.
    pub(super) fn warm_up(&self, queue: &Queue) -> Result<()> {
        let mut products = (0..self.tasks.len()).filter(|&number| self.functions[number].is_none());
        products.try_for_each(|number| self.issue(queue, &queue.stream, number))
    }

    /// From now on, a run is one launch.
    pub(super) fn capture(&mut self, queue: &Queue) -> Result<()> {
        if self.graph.is_some() {
            return Ok(());
        }
        let (context, main) = (queue.kernels.context, &queue.stream);
        let last_lane = self.placements.iter().map(|placement| placement.lane).max().unwrap_or(0);
        let others = (0..last_lane).map(|_| Stream::new(context)).collect::<Result<Vec<_>>>()?;
        let (meeting, mut ends) = (Event::new(context, false)?, HashMap::new());
        for &awaited in self.placements.iter().flat_map(|placement| &placement.waits) {
            if let Entry::Vacant(entry) = ends.entry(awaited) {
                entry.insert(Event::new(context, false)?);
            }
        }
        let graph = main.capture(|| {
            main.record(&meeting)?;
            others.iter().try_for_each(|other| other.wait_for(&meeting))?;
            let issued = self.placements.iter().enumerate().try_for_each(|(number, placement)| {
                let stream = placement.lane.checked_sub(1).map_or(main, |other| &others[other]);
                placement.waits.iter().try_for_each(|awaited| stream.wait_for(&ends[awaited]))?;
                self.issue(queue, stream, number)?;
                ends.get(&number).map_or(Ok(()), |end| stream.record(end))
            });
            // Even after a failure, every lane must rejoin before the capture ends.
            issued
                .and(others.iter().try_for_each(|other| other.record(&meeting).and_then(|()| main.wait_for(&meeting))))
        })?;
        self.graph = Some(graph);
        Ok(())
    }

    /// Runs all but the plan's own tasks one after another, and returns each one's owner and seconds.
    pub(super) fn time(&self, queue: &Queue) -> Result<Vec<(Owner, f64)>> {
        let timed: Vec<usize> =
            (0..self.tasks.len()).filter(|&number| self.tasks[number].owner != Owner::Plan).collect();
        let marks = (0..=timed.len()).map(|_| Event::new(queue.kernels.context, true)).collect::<Result<Vec<_>>>()?;
        queue.stream.record(&marks[0])?;
        for (&number, end) in timed.iter().zip(&marks[1..]) {
            self.issue(queue, &queue.stream, number)?;
            queue.stream.record(end)?;
        }
        queue.stream.finish()?;
        let seconds = marks.windows(2).map(|pair| pair[1].seconds_since(&pair[0]));
        timed.iter().zip(seconds).map(|(&number, seconds)| Ok((self.tasks[number].owner, seconds?))).collect()
    }
}
