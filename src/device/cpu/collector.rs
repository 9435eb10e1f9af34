//! After the workers have run, collectors make one gradient of theirs. Each has a fixed run of it,
//! in which it adds up the workers' copies in order, and computes the products that were deferred.

use std::ops::Range;
use std::time::Instant;

use super::aligned::Aligned;
use super::division::Parts;
use super::kernels::product::{self, Epilogue, Factor, MOST_TERMS, Multiplication, Term};
use super::optimiser::Squares;
use super::rewrite::gradient_range;
use super::simd::{Routine, Simd, each_vector};
use super::worker::{Shared, Worker};
use crate::error::Result;
use crate::graph::{ALIGNMENT, Operand, Program};

/// Fetching a float from another worker takes about as long as this much arithmetic.
const FLOPS_PER_FETCH: u64 = 32;
/// The arithmetic that repays a collector for its fork and join.
const FLOPS_PER_COLLECTOR: u64 = 2_000_000;
/// So many sums stay in the first-level cache while each worker's are added to them.
pub(super) const CHUNK: usize = 2048;

/// A run of the gradient.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub(super) range: Range<usize>,
    /// The number of the deferred instruction of whose output these are whole rows. Without one,
    /// they are the workers' sum.
    product: Option<usize>,
}

/// Cuts the gradient into consecutive runs of equal work, one for each of up to `threads` collectors.
pub(super) fn assign(
    program: &Program,
    deferred: Range<usize>,
    workers: usize,
    batch_size: usize,
    threads: usize,
) -> Vec<Vec<Piece>> {
    let product = |number: usize| Piece { range: gradient_range(&program.instructions[number]), product: Some(number) };
    let mut products: Vec<Piece> = deferred.map(product).collect();
    products.sort_by_key(|piece| piece.range.start);
    let (mut pieces, mut start) = (Vec::new(), 0);
    for product in products {
        let before = std::mem::replace(&mut start, product.range.end)..product.range.start;
        pieces.extend([Piece { range: before, product: None }, product]);
    }
    pieces.push(Piece { range: start..program.weights_len, product: None });

    // The work for each float, and the floats that stay together.
    let measure = |piece: &Piece| match piece.product.map(|number| &program.instructions[number]) {
        Some(step) => (2 * step.inputs[0].shape.rows(batch_size) as u64, 8 * step.output.shape.cols),
        None => (FLOPS_PER_FETCH * workers as u64, ALIGNMENT),
    };
    let total: u64 = pieces.iter().map(|piece| measure(piece).0 * piece.range.len() as u64).sum();
    let count = (total / FLOPS_PER_COLLECTOR).clamp(1, threads as u64);
    let (mut runs, mut done) = (vec![Vec::new()], 0);
    for mut piece in pieces {
        let (cost, unit) = measure(&piece);
        while !piece.range.is_empty() {
            if done >= total * runs.len() as u64 / count {
                runs.push(Vec::new());
            }
            let room = (total * runs.len() as u64 / count).saturating_sub(done).div_ceil(cost) as usize;
            let (start, len) = (piece.range.start, room.max(1).next_multiple_of(unit).min(piece.range.len()));
            runs.last_mut().expect("there is a first").push(Piece { range: start..start + len, ..piece });
            (piece.range.start, done) = (start + len, done + cost * len as u64);
        }
    }
    runs
}

/// What collectors read.
#[derive(Clone, Copy)]
pub(super) struct Harvest<'a> {
    pub(super) shared: &'a Shared<'a>,
    /// The first one's gradient is taken from it, as the one that the collectors write.
    pub(super) workers: &'a [Worker],
    pub(super) parts: Parts,
    /// Whether an earlier round of this step has left a gradient to add to.
    pub(super) adds: bool,
    /// Whether the gradient's norm is wanted.
    pub(super) measures: bool,
}

// Apart in memory, so that collectors do not write to one cache line.
#[repr(align(128))]
pub(super) struct Collector {
    pieces: Vec<Piece>,
    scratch: Aligned,
    /// The sum of the squares of its run, if that was asked for.
    pub(super) squares: f64,
    /// The seconds that each piece has taken in the latest timed step.
    seconds: Vec<f64>,
}

impl Collector {
    pub(super) fn new(pieces: Vec<Piece>, scratch_len: usize) -> Result<Self> {
        let (scratch, seconds) = (Aligned::zeros(scratch_len, "the gradient")?, vec![0.0; pieces.len()]);
        Ok(Self { pieces, scratch, squares: 0.0, seconds })
    }

    /// The deferred instructions that it has a share in, and the seconds that each took.
    pub(super) fn times(&self) -> impl Iterator<Item = (usize, f64)> {
        self.pieces.iter().zip(&self.seconds).filter_map(|(piece, &seconds)| Some((piece.product?, seconds)))
    }

    /// The seconds that it spent on the workers' sums.
    pub(super) fn summing_time(&self) -> f64 {
        self.seconds.iter().sum::<f64>() - self.times().map(|(_, seconds)| seconds).sum::<f64>()
    }

    /// `gradient` is this collector's run of it.
    pub(super) fn collect(&mut self, harvest: Harvest, mut gradient: &mut [f32]) {
        let Shared { isa, timed, .. } = *harvest.shared;
        self.squares = 0.0;
        for (piece, seconds) in self.pieces.iter().zip(&mut self.seconds) {
            let clock = timed.then(Instant::now);
            let out = gradient.split_off_mut(..piece.range.len()).expect("the pieces make up the run");
            if let Some(number) = piece.product {
                harvest.multiply(number, piece.range.start, out, &mut self.scratch);
            }
            let others = if piece.product.is_some() { &[] } else { &harvest.workers[1..] };
            for (chunk, sums) in out.chunks_mut(CHUNK).enumerate() {
                for worker in others {
                    isa.run(&Add, (&mut *sums, &worker.gradient[piece.range.start + chunk * CHUNK..]));
                }
                if harvest.measures {
                    isa.run(&Squares, (&*sums, &mut self.squares));
                }
            }
            if let Some(clock) = clock {
                *seconds = clock.elapsed().as_secs_f64() + if harvest.adds { *seconds } else { 0.0 };
            }
        }
    }
}

impl Harvest<'_> {
    /// Computes the rows of a deferred product that start at `start` in the gradient.
    fn multiply(&self, number: usize, start: usize, out: &mut [f32], scratch: &mut [f32]) {
        let step = &self.shared.program.instructions[number];
        let ([input, gradient], cols) = ([&step.inputs[0], &step.inputs[1]], step.output.shape.cols);
        let first_row = (start - gradient_range(step).start) / cols;
        let mut terms = [Term::default(); MOST_TERMS];
        for (index, (term, worker)) in terms.iter_mut().zip(self.workers).enumerate() {
            let windows = self.parts.of(index).len();
            let factor = |operand: &Operand, skipped: usize, transposed: bool| Factor {
                values: &worker.result(operand, windows)[skipped..],
                stride: operand.shape.cols,
                transposed,
            };
            let depth = input.shape.rows(windows);
            *term = Term { left: factor(input, first_row, true), right: factor(gradient, 0, false), depth };
        }
        let (terms, rows) = (&terms[..self.workers.len()], out.len() / cols);
        let epilogue = Epilogue { adds: self.adds, ..Epilogue::default() };
        let bf16 = self.shared.bf16.filter(|_| product::gains_from_bf16(input.shape.cols, cols));
        let product = Multiplication { terms, rows, cols, stride: cols, epilogue, bf16 };
        self.shared.spare.multiply(self.shared.isa, &product, out, scratch);
    }
}

/// Adds the start of the second slice to the first.
struct Add;

impl Routine<(&mut [f32], &[f32])> for Add {
    fn reference(&self, (sums, terms): (&mut [f32], &[f32])) {
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    }

    #[inline(always)]
    fn fast<S: Simd>(&self, simd: S, (sums, terms): (&mut [f32], &[f32])) {
        let terms = &terms[..sums.len()];
        each_vector!(S, at in terms.len(), { simd.put(&mut sums[at()], simd.load(&terms[at()]), true); });
    }
}
