//! Threads that gather batches before they are wanted, and give them back in the order asked.

use std::collections::VecDeque;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::lookahead::Lookahead;
use super::order::Order;
use super::pool::Pool;
use super::position::Position;
use super::{Batch, BatchSource, Request};
use crate::error::{Error, Result};
use crate::threads::lock;

/// A batch to gather.
#[derive(Clone)]
pub(super) enum Job {
    At(Position),
    Chosen(Arc<Request>),
}

/// All that it takes to do a job.
pub(super) struct Gatherer {
    pub(super) source: Arc<dyn BatchSource>,
    pub(super) order: Order,
    pub(super) lookahead: Lookahead,
    /// One for each field.
    pub(super) pools: Vec<Arc<Pool>>,
    pub(super) threads: usize,
    /// The most batches that are ready or under way.
    pub(super) depth: usize,
}

impl Gatherer {
    fn run(&self, job: &Job) -> Result<Batch> {
        let outcome = catch_unwind(AssertUnwindSafe(|| match job {
            Job::At(position) => {
                let source = self.lookahead.source(&self.source, &self.order, *position)?;
                Batch::gather(&*source, &self.order.request(*position)?, &self.pools)
            }
            Job::Chosen(request) => Batch::gather(&*self.source, request, &self.pools),
        }));
        outcome.unwrap_or_else(|panic| Err(Error::bug(&*panic)))
    }
}

/// The host's end of the queue.
pub(super) struct Prefetcher {
    gatherer: Arc<Gatherer>,
    /// The jobs not yet received. The crew has them too, but a forked child can reach only these.
    asked: VecDeque<Job>,
    crew: Option<Crew>,
}

impl Prefetcher {
    pub(super) fn new(gatherer: Arc<Gatherer>) -> Self {
        Self { gatherer, asked: VecDeque::new(), crew: None }
    }

    pub(super) fn ask(&mut self, job: Job) -> Result<()> {
        if let Some(crew) = self.crew()? {
            crew.add([job.clone()]);
        }
        self.asked.push_back(job);
        Ok(())
    }

    /// Makes the queue the batches from `position` on, into the next epoch if this one ends.
    pub(super) fn aim(&mut self, position: Position) -> Result<()> {
        if !matches!(self.asked.front(), Some(Job::At(first)) if *first == position) {
            self.clear();
        }
        while self.asked.len() <= self.gatherer.depth {
            let next = match self.asked.back() {
                Some(Job::At(last)) => self.gatherer.order.after(*last),
                _ => position,
            };
            self.ask(Job::At(next))?;
        }
        Ok(())
    }

    pub(super) fn clear(&mut self) {
        self.asked.clear();
        if let Some(crew) = self.crew.as_ref().filter(|crew| crew.is_alive()) {
            crew.clear();
        }
    }

    /// The outcome of the oldest job, unless `patience` runs out first. There must be one.
    pub(super) fn receive(&mut self, patience: Duration) -> Result<Option<Result<Batch>>> {
        let outcome = match self.crew()? {
            Some(crew) => crew.receive(patience),
            None => Some(self.gatherer.run(&self.asked[0])),
        };
        Ok(outcome.inspect(|_| drop(self.asked.pop_front())))
    }

    fn crew(&mut self) -> Result<Option<&Crew>> {
        if self.gatherer.threads > 0 && !self.crew.as_ref().is_some_and(Crew::is_alive) {
            self.crew.insert(Crew::start(&self.gatherer)?).add(self.asked.iter().cloned());
        }
        Ok(self.crew.as_ref())
    }
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Job>,
    /// The jobs that workers have taken, oldest first, with the outcomes of those that are done.
    taken: VecDeque<Option<Result<Batch>>>,
    /// The serial number of the first of them.
    first: u64,
    sleepers: usize,
    host_waits: bool,
    closed: bool,
}

struct Shared {
    queue: Mutex<Queue>,
    depth: usize,
    work: Condvar,
    done: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        lock(&self.queue)
    }

    /// Waking a thread costs the host as much as a small batch does, so workers sleep until half the queue is gone.
    fn wake(&self, queue: MutexGuard<Queue>) {
        let due = queue.sleepers > 0 && !queue.waiting.is_empty() && queue.taken.len() <= self.depth / 2;
        drop(queue);
        if due {
            self.work.notify_all();
        }
    }

    fn serve(&self, gatherer: &Gatherer) {
        let mut queue = self.lock();
        while !queue.closed {
            let job = if queue.taken.len() < self.depth { queue.waiting.pop_front() } else { None };
            let Some(job) = job else {
                queue.sleepers += 1;
                queue = self.work.wait(queue).unwrap_or_else(PoisonError::into_inner);
                queue.sleepers -= 1;
                continue;
            };
            let serial = queue.first + queue.taken.len() as u64;
            queue.taken.push_back(None);
            drop(queue);
            let outcome = gatherer.run(&job);
            queue = self.lock();
            // The queue may have been cleared meanwhile.
            if let Some(at) = serial.checked_sub(queue.first) {
                queue.taken[at as usize] = Some(outcome);
                if at == 0 && queue.host_waits {
                    self.done.notify_one();
                }
            }
        }
    }
}

/// The workers of one process.
struct Crew {
    process: u32,
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
}

impl Crew {
    fn start(gatherer: &Arc<Gatherer>) -> Result<Self> {
        let shared =
            Shared { queue: Mutex::default(), depth: gatherer.depth, work: Condvar::new(), done: Condvar::new() };
        let mut crew = Self { process: std::process::id(), shared: Arc::new(shared), workers: Vec::new() };
        for _ in 0..gatherer.threads {
            let (shared, own) = (crew.shared.clone(), gatherer.clone());
            let worker = thread::Builder::new().name("ferrocast-load".into()).spawn(move || shared.serve(&own));
            crew.workers.push(worker.map_err(|cause| {
                Error::limit(format!("cannot start {} threads ({cause}); lower `threads`", gatherer.threads))
            })?);
        }
        Ok(crew)
    }

    /// False in a forked child, which has none of the threads, and must not touch a lock that one may have held.
    fn is_alive(&self) -> bool {
        self.process == std::process::id()
    }

    fn add(&self, jobs: impl IntoIterator<Item = Job>) {
        let mut queue = self.shared.lock();
        queue.waiting.extend(jobs);
        self.shared.wake(queue);
    }

    fn clear(&self) {
        let mut queue = self.shared.lock();
        queue.first += queue.taken.len() as u64;
        queue.taken.clear();
        queue.waiting.clear();
    }

    fn receive(&self, patience: Duration) -> Option<Result<Batch>> {
        let mut queue = self.shared.lock();
        queue.host_waits = true;
        let unfinished = |queue: &mut Queue| !matches!(queue.taken.front(), Some(Some(_)));
        let waited = self.shared.done.wait_timeout_while(queue, patience, unfinished);
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        queue.host_waits = false;
        let outcome = queue.taken.front_mut()?.take()?;
        queue.taken.pop_front();
        queue.first += 1;
        self.shared.wake(queue);
        Some(outcome)
    }
}

impl Drop for Crew {
    /// Waits for the batches under way, because the host may free the memory that they read as soon as this returns.
    fn drop(&mut self) {
        if !self.is_alive() {
            mem::forget((self.shared.clone(), mem::take(&mut self.workers)));
            return;
        }
        self.shared.lock().closed = true;
        self.shared.work.notify_all();
        for worker in self.workers.drain(..) {
            let _ = worker.join();
        }
    }
}
