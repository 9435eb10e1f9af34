//! One table of op cases, held against the graph's definition in f64 on every instruction set
//! that this CPU has. Sizes are odd on purpose.

mod additive;
mod arrange;
mod distribution;
mod dropout;
mod extremes;
mod given;
mod history;
mod layer;
mod optimiser;
mod plans;
mod sequences;
mod window;

use std::sync::Arc;

use super::isa::Isa;
use super::plan::CpuPlan;
use crate::device::{Plan, State};
use crate::graph::{Graph, Kernel, Loss, Operand, Place, Read, Reuse, Tensor};
use crate::loader::{Column, EventTable, FeatureTable, Frame, Mark, Span};
use crate::random::Random;
use crate::threads::Threads;

const ROWS: usize = 400;
const REACH: usize = 90;

const VALUES: Column = Column(0);
const WEIGHTS: Column = Column(1);
const CODES: Column = Column(2);
const TIME: Column = Column(3);
const UNEVEN_TIME: Column = Column(4);
const AGES: Column = Column(5);
const LEVELS: usize = 5;

/// Period, width and whether stored by feature.
const TABLES: [(usize, usize, bool); 4] = [(7, 6, false), (ROWS, 19, false), (24, 5, true), (ROWS, 3, true)];

/// Windows, and the length of their span.
const SIZES: [(usize, usize); 8] = [(1, 1), (37, 1), (1, 17), (13, 3), (9, 24), (21, 35), (7, 49), (5, 83)];

fn frame(random: &mut Random) -> Frame {
    let mut column =
        |value: &dyn Fn(usize, &mut Random) -> f64| (0..ROWS).map(|row| value(row, random) as f32).collect();
    let columns = [
        column(&|_, random| if random.below(8) == 0 { f64::NAN } else { random.normal() }),
        column(&|_, random| random.below(4) as f64 / 2.0),
        column(&|_, random| if random.below(8) == 0 { f64::NAN } else { random.below(LEVELS) as f64 }),
        column(&|row, _| row as f64 / ROWS as f64 - 0.2),
        column(&|row, random| (row as f64 + random.below(9) as f64 / 10.0) / ROWS as f64 - 0.2),
        column(&|row, _| (row % 170) as f64),
    ];
    let tables = TABLES.map(|(period, width, by_feature)| {
        let entries = period + REACH;
        let slots = (0..ROWS).map(|row| (row % period) as u32).collect();
        let mut table = FeatureTable { slots, entries, width, by_feature, values: vec![0.0; entries * width] };
        for (entry, feature) in (0..entries).flat_map(|entry| (0..width).map(move |feature| (entry, feature))) {
            let at = table.index(entry, feature);
            table.values[at] =
                if entry < period { random.normal() as f32 } else { table.value(entry - period, feature) };
        }
        table
    });
    let mut frame = Frame::default();
    columns.into_iter().for_each(|column| frame.push(column));
    frame.tables = tables.into();
    let mut mark = |row| Mark { row, feature: random.below(LEVELS) as u32, value: random.normal() as f32 };
    let marks =
        (0..ROWS as u32).flat_map(|row| std::iter::repeat_n(row, [0, 1, 0, 0, 3][row as usize % 5])).map(&mut mark);
    frame.events = vec![EventTable::new(marks.collect(), ROWS).unwrap()];
    frame
}

/// Builds the tensors of one case.
struct Parts {
    graph: Graph,
    span: Span,
    local: bool,
    inputs: Vec<Tensor>,
    /// How many of the inputs the term in hand has asked for.
    asked: usize,
}

impl Parts {
    /// Trained values of about unit size: `rows` rows for each window. A case's second term gets
    /// the inputs of its first, so that gradient kernels must add.
    fn input(&mut self, rows: usize, cols: usize) -> Tensor {
        if self.asked == self.inputs.len() {
            let (table, shared) = (self.matrix(LEVELS, rows * cols), self.matrix(1, rows * cols));
            let flat = self.graph.embed(CODES, table, shared);
            self.inputs.push(self.graph.reshape(flat, cols));
        }
        self.asked += 1;
        self.inputs[self.asked - 1]
    }

    /// A row of `cols` for each window, that nothing trains: the column's span, over and over.
    fn data(&mut self, column: Column, read: Read, cols: usize) -> Tensor {
        let (values, len) = (self.graph.gather(column, self.span, read), self.span.len);
        if cols == len {
            return values;
        }
        let indices = self.graph.indices((0..cols).map(|col| col % len));
        self.graph.pick(values, indices, 0)
    }

    /// The sum of `count` losses of any kind.
    fn losses(&mut self, output: Tensor, count: usize, random: &mut Random) -> Tensor {
        let output = self.graph.flatten(output);
        let cols = self.graph.shape(output).cols;
        let [target, weight] = [TIME, WEIGHTS].map(|column| self.data(column, Read::Value, cols));
        let losses: Vec<_> =
            (0..count).map(|_| self.graph.loss(LOSSES[random.below(4)], output, target, weight)).collect();
        self.graph.sum(&losses)
    }

    fn matrix(&mut self, rows: usize, cols: usize) -> Tensor {
        self.graph.random_parameter(format!("p{}", self.graph.parameters().len()), rows, cols, (rows as f64).powf(-0.5))
    }
}

/// A name, and what builds any number of rows for each window. A case takes its odd sizes from the span.
type Case = (&'static str, fn(&mut Parts) -> Tensor);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// It trains, with shared weights and with local ones.
    Additive,
    Trained,
    /// It builds a loss of its own.
    Loss,
    /// It has no gradient.
    Forward,
}

const CASES: &[(Kind, &[Case])] = &[
    (Kind::Additive, additive::CASES),
    (Kind::Trained, arrange::CASES),
    (Kind::Forward, arrange::FORWARD),
    (Kind::Forward, history::FORWARD),
    (Kind::Forward, window::FORWARD),
    (Kind::Trained, layer::CASES),
    (Kind::Loss, distribution::LOSSES),
    (Kind::Forward, distribution::FORWARD),
];

const LOSSES: [Loss; 4] = [Loss::Squared, Loss::Huber { delta: 0.7 }, Loss::Absolute, Loss::Pinball { quantile: 0.2 }];

struct Trial {
    name: String,
    trains: bool,
    graph: Graph,
    output: Tensor,
    loss: Tensor,
    weights: Vec<f32>,
    frame: Arc<Frame>,
    origins: Vec<u32>,
}

/// Every case at every size: alone, and as two terms of a sum, where its kernels must add.
fn trials() -> impl Iterator<Item = Trial> {
    let mut random = Random::new(0, 0);
    let frame = Arc::new(frame(&mut random));
    let variants =
        SIZES.into_iter().flat_map(|size| [(size, false, 1), (size, true, 1), (size, false, 2), (size, true, 2)]);
    let cases = || CASES.iter().flat_map(|&(kind, cases)| cases.iter().map(move |case| (kind, case)));
    let all = variants.flat_map(move |variant| cases().map(move |case| (case, variant)));
    let all = all.filter(|&((kind, _), (_, local, _))| kind == Kind::Additive || !local);
    let trials = all.enumerate().map(move |(number, ((kind, &(name, build)), ((windows, len), local, terms)))| {
        let span = Span { back: random.below(2) * len, len };
        let mut parts = Parts { graph: Graph::default(), span, local, inputs: Vec::new(), asked: 0 };
        let term = |_| {
            parts.asked = 0;
            build(&mut parts)
        };
        let built: Vec<Tensor> = (0..terms).map(term).collect();
        let output = if terms == 1 { built[0] } else { parts.graph.sum(&built) };
        let (output, loss) = if kind == Kind::Loss {
            (parts.inputs[0], output)
        } else {
            (output, parts.losses(output, terms, &mut random))
        };
        let graph = parts.graph;
        Trial {
            name: format!("{name}: {windows} windows of {len}, {terms} terms, local weights {local}"),
            trains: kind != Kind::Forward,
            loss,
            weights: graph.initial_weights(number as u64).unwrap(),
            origins: (0..windows).map(|_| (REACH + random.below(ROWS - 2 * REACH)) as u32).collect(),
            frame: frame.clone(),
            graph,
            output,
        }
    });
    trials.chain(sequences::trials())
}

impl Trial {
    fn plan(&self, isa: Isa, trains: bool, batch_size: usize, reuse: Reuse) -> CpuPlan {
        let program =
            if trains { self.graph.forward_and_backward(self.loss) } else { self.graph.forward(&[self.output]) };
        let mut plan = CpuPlan::new(isa, Threads::ONE, &program, batch_size, reuse).unwrap();
        plan.bind(self.frame.clone()).unwrap();
        plan.write(State::Weights, &self.weights).unwrap();
        plan
    }

    fn wide_weights(&self) -> Vec<f64> {
        self.weights.iter().map(|&weight| weight.into()).collect()
    }

    #[track_caller]
    fn assert_close(&self, isa: Isa, got: f32, expected: f64, scale: f64) {
        let error = (f64::from(got) - expected).abs();
        assert!(error <= 3e-5 * scale.max(1.0), "{} on {}: {got} should be {expected}", self.name, isa.name());
    }
}

#[cfg(target_arch = "aarch64")]
#[test]
fn the_cases_reach_neon() {
    assert_eq!(Isa::available().next().unwrap().name(), "neon");
}

#[test]
fn values_match_their_definitions() {
    for trial in trials() {
        let exact = trial.graph.evaluate(&trial.wide_weights(), &trial.frame, &trial.origins, None);
        for isa in Isa::available() {
            // The smaller plan runs the batch in parts, and the larger one has rows to spare.
            for batch_size in [4, 40] {
                let mut out = vec![f32::NAN; exact[trial.output].len()];
                trial.plan(isa, false, batch_size, Reuse::On).forward(&trial.origins, &mut out).unwrap();
                out.iter()
                    .zip(&exact[trial.output])
                    .for_each(|(&got, &expected)| trial.assert_close(isa, got, expected, expected.abs()));
            }
        }
    }
}

#[test]
fn gradients_match_finite_differences() {
    const NUDGE: f64 = 1e-7;
    let mut random = Random::new(1, 0);
    for trial in trials().filter(|trial| trial.trains) {
        let weights = trial.wide_weights();
        let exact = trial.graph.evaluate(&weights, &trial.frame, &trial.origins, None);
        // For each parameter, the slope along a random direction: an error in any element shows.
        let slopes = trial.graph.parameters().iter().map(|parameter| {
            let mut direction = vec![0.0; weights.len()];
            direction[parameter.range()].fill_with(|| random.normal());
            let [ahead, behind] = [NUDGE, -NUDGE].map(|nudge| {
                let moved: Vec<f64> =
                    weights.iter().zip(&direction).map(|(weight, way)| weight + nudge * way).collect();
                trial.graph.evaluate(&moved, &trial.frame, &trial.origins, Some(&exact))[trial.loss][0]
            });
            (direction, (ahead - behind) / (2.0 * NUDGE))
        });
        let slopes: Vec<_> = slopes.collect();
        for (isa, batch_size) in Isa::available().flat_map(|isa| [(isa, 4), (isa, 40)]) {
            let mut plan = trial.plan(isa, true, batch_size, Reuse::On);
            trial.assert_close(
                isa,
                plan.differentiate(&trial.origins, 0, false),
                exact[trial.loss][0],
                exact[trial.loss][0],
            );
            for (direction, slope) in &slopes {
                let terms =
                    plan.workers[0].gradient.iter().zip(direction).map(|(&gradient, way)| f64::from(gradient) * way);
                trial.assert_close(
                    isa,
                    terms.clone().sum::<f64>() as f32,
                    *slope,
                    terms.map(|term| term * term).sum::<f64>().sqrt(),
                );
            }
        }
    }
}

/// Before each kernel, all of the arena that holds no value still to be read is filled with NaN.
/// So the run also shows that no kernel reads, or writes, past the ends of its operands.
#[test]
fn reusing_the_arena_changes_no_bit() {
    let bits = |values: &[f32]| values.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
    for (trial, isa) in trials().flat_map(|trial| {
        let trial = Arc::new(trial);
        Isa::available().map(move |isa| (trial.clone(), isa))
    }) {
        let windows = trial.origins.len();
        let mut spacious = trial.plan(isa, trial.trains, windows, Reuse::Off);
        let mut result = vec![0.0; if trial.trains { 1 } else { trial.graph.shape(trial.output).len(windows) }];
        if trial.trains {
            result[0] = spacious.differentiate(&trial.origins, 0, false);
        } else {
            spacious.forward(&trial.origins, &mut result).unwrap();
        }

        let mut tight = trial.plan(isa, trial.trains, windows, Reuse::On);
        let (shared, workers) = tight.split(windows, 0, false);
        let (worker, program) = (&mut workers[0], shared.program);
        let cells = |operand: &Operand| match operand.place {
            Place::Arena(offset) => offset..offset + operand.shape.len(windows),
            _ => 0..0,
        };
        let result_cells = cells(program.loss.as_ref().or(program.results.first()).unwrap());
        for (index, instruction) in program.instructions.iter().enumerate() {
            let mut needed = vec![false; worker.arena.len()];
            needed[result_cells.clone()].fill(true);
            for later in program.instructions[index..].iter().rev() {
                needed[cells(&later.output)].fill(later.adds || matches!(later.kernel, Kernel::Insert { .. }));
                later.sides.iter().for_each(|side| needed[cells(side)].fill(false));
                later.inputs.iter().for_each(|input| needed[cells(input)].fill(true));
            }
            worker.arena.iter_mut().zip(needed).filter(|(_, needed)| !needed).for_each(|(cell, _)| *cell = f32::NAN);
            let mut expected = bits(&worker.arena);
            worker.execute(&shared, instruction, &trial.origins);
            for output in instruction.outputs() {
                expected[cells(output)].copy_from_slice(&bits(&worker.arena[cells(output)]));
            }
            assert!(bits(&worker.arena) == expected, "{}: {instruction:?} wrote outside its output", trial.name);
        }
        assert_eq!(worker.arena[result_cells], result, "{}", trial.name);
        assert!(bits(&worker.gradient) == bits(&spacious.workers[0].gradient), "{} on {}", trial.name, isa.name());
        assert!(worker.arena.len() <= spacious.workers[0].arena.len());
    }
}

#[test]
fn no_window_depends_on_the_rest_of_its_batch() {
    for trial in trials().filter(|trial| trial.origins.len() > 8) {
        for isa in Isa::available() {
            assert!(trial.values(isa, 1) == trial.values(isa, 40), "{} on {}", trial.name, isa.name());
        }
    }
}
