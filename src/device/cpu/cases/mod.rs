//! One table of op cases, held against the graph's definition in f64 on every instruction set
//! that this CPU has. Sizes are odd on purpose.

mod sequences;

use std::sync::Arc;

use super::isa::Isa;
use super::plan::CpuPlan;
use crate::device::{Plan, State};
use crate::graph::{Graph, Kernel, Loss, Operand, Place, Read, Reuse, Tensor};
use crate::loader::{Column, EventTable, EventsId, FeatureTable, Frame, Mark, Span, TableId};
use crate::random::Random;
use crate::threads::Threads;

const ROWS: usize = 400;
const REACH: usize = 90;

const VALUES: Column = Column(0);
const WEIGHTS: Column = Column(1);
const CODES: Column = Column(2);
const TIME: Column = Column(3);
const UNEVEN_TIME: Column = Column(4);
const LEVELS: usize = 5;
const SEGMENTS: usize = 20;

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
}

impl Parts {
    fn matrix(&mut self, rows: usize, cols: usize) -> Tensor {
        self.graph.random_parameter(format!("p{}", self.graph.parameters().len()), rows, cols, (rows as f64).powf(-0.5))
    }

    fn weights(&mut self, cols: usize) -> Tensor {
        let shared = self.matrix(1, cols);
        if !self.local {
            return shared;
        }
        let table = self.matrix(LEVELS, cols);
        self.graph.embed(CODES, table, shared)
    }

    fn trend(&mut self) -> Tensor {
        let lines = self.weights(2 * SEGMENTS);
        self.trend_of(lines, TIME, Some(1.0 / ROWS as f32))
    }

    fn trend_of(&mut self, lines: Tensor, time: Column, pace: Option<f32>) -> Tensor {
        let knots = self.graph.constant((1..SEGMENTS).map(|knot| (knot as f32 / SEGMENTS as f32).powi(2)).collect(), 1);
        self.graph.trend(time, pace, self.span, lines, knots)
    }

    fn basis(&mut self, table: usize) -> Tensor {
        let weights = self.weights(TABLES[table].1);
        self.graph.basis(TableId(table), self.span, weights)
    }

    /// A layer of `width` between two that keep the span's length.
    fn layers(&mut self, width: usize) -> Tensor {
        let (input, len) = (self.trend(), self.span.len);
        let (first, bias, second) = (self.matrix(len, width), self.matrix(1, width), self.matrix(width, len));
        let hidden = self.graph.relu_layer(input, first, bias);
        self.graph.linear(hidden, second)
    }
}

type Case = (&'static str, fn(&mut Parts) -> Tensor);

const CASES: &[Case] = &[
    ("trend", Parts::trend),
    ("trend on uneven steps", |parts| {
        let lines = parts.weights(2 * SEGMENTS);
        parts.trend_of(lines, UNEVEN_TIME, None)
    }),
    ("events", |parts| {
        let effects = parts.weights(LEVELS);
        parts.graph.events(EventsId(0), parts.span, effects)
    }),
    ("multiply", |parts| {
        let (left, right) = (parts.trend(), parts.basis(0));
        let product = parts.graph.multiply(left, right, -0.7);
        parts.graph.sum(&[left, product])
    }),
    ("concat of weights", |parts| {
        let weights = [2, 13, 4].map(|cols| parts.weights(cols));
        let weights = parts.graph.concat(&weights);
        parts.graph.basis(TableId(1), parts.span, weights)
    }),
    ("a layer on each step", |parts| {
        let inputs = [parts.trend(), parts.basis(0), parts.basis(2)].map(|input| parts.graph.reshape(input, 1));
        let (input, weights) = (parts.graph.concat(&inputs), parts.matrix(3, 1));
        let output = parts.graph.linear(input, weights);
        parts.graph.reshape(output, parts.span.len)
    }),
    ("basis, short table by entry", |parts| parts.basis(0)),
    ("basis, wide table by entry", |parts| parts.basis(1)),
    ("basis, short table by feature", |parts| parts.basis(2)),
    ("basis, long table by feature", |parts| parts.basis(3)),
    ("covariate", |parts| {
        let weight = parts.weights(1);
        parts.graph.covariate(VALUES, parts.span, weight)
    }),
    ("lookup", |parts| {
        let effects = parts.weights(LEVELS);
        parts.graph.lookup(CODES, parts.span, effects)
    }),
    ("embed", |parts| {
        let (table, shared) = (parts.matrix(LEVELS, parts.span.len), parts.matrix(1, parts.span.len));
        parts.graph.embed(CODES, table, shared)
    }),
    ("gather", |parts| {
        let reads = [(VALUES, Read::Value), (CODES, Read::Indicator(0.0))];
        let terms = reads.map(|(column, read)| parts.graph.gather(column, parts.span, read));
        let (input, weights) = (parts.graph.sum(&terms), parts.matrix(parts.span.len, parts.span.len));
        parts.graph.linear(input, weights)
    }),
    ("residual", |parts| {
        let baseline = parts.trend();
        parts.graph.residual(VALUES, parts.span, baseline)
    }),
    ("residual of a complete column", |parts| {
        let baseline = parts.trend();
        parts.graph.residual(WEIGHTS, parts.span, baseline)
    }),
    ("residual of a value that is needed again", |parts| {
        let baseline = parts.trend();
        let residual = parts.graph.residual(VALUES, parts.span, baseline);
        parts.graph.sum(&[residual, baseline, baseline])
    }),
    ("constant matrix", |parts| {
        let constant = parts.graph.constant((0..3 * 2 * SEGMENTS).map(|at| (at as f32).sin()).collect(), 3);
        let weights = parts.weights(3);
        let lines = parts.graph.linear(weights, constant);
        parts.trend_of(lines, TIME, Some(1.0 / ROWS as f32))
    }),
    ("narrow layers", |parts| parts.layers(3)),
    ("wide layers", |parts| parts.layers(61)),
    ("detach", |parts| {
        let (first, second) = (parts.trend(), parts.basis(0));
        let detached = parts.graph.detach(first);
        parts.graph.sum(&[first, second, detached])
    }),
];

const LOSSES: [Loss; 4] = [Loss::Squared, Loss::Huber { delta: 0.7 }, Loss::Absolute, Loss::Pinball { quantile: 0.2 }];

struct Trial {
    name: String,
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
    let all = variants.flat_map(|variant| CASES.iter().map(move |case| (case, variant)));
    let trials = all.enumerate().map(move |(number, (&(name, build), ((windows, len), local, terms)))| {
        let span = Span { back: number % 2 * len, len };
        let mut parts = Parts { graph: Graph::default(), span, local };
        let built: Vec<Tensor> = (0..terms).map(|_| build(&mut parts)).collect();
        let mut graph = parts.graph;
        let output = if terms == 1 { built[0] } else { graph.sum(&built) };
        let (target, weight) = (graph.gather(TIME, span, Read::Value), graph.gather(WEIGHTS, span, Read::Value));
        let losses: Vec<Tensor> =
            (0..terms).map(|_| graph.loss(LOSSES[random.below(4)], output, target, weight)).collect();
        Trial {
            name: format!("{name}: {windows} windows of {len}, {terms} terms, local weights {local}"),
            loss: graph.sum(&losses),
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
        plan.bind(self.frame.clone());
        plan.write(State::Weights, &self.weights);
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
                trial.plan(isa, false, batch_size, Reuse::On).forward(&trial.origins, &mut out);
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
    for trial in trials() {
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
        let mut spacious = trial.plan(isa, true, windows, Reuse::Off);
        let loss = spacious.differentiate(&trial.origins, 0, false);

        let mut tight = trial.plan(isa, true, windows, Reuse::On);
        let (shared, workers) = tight.split(windows, 0, false);
        let (worker, program) = (&mut workers[0], shared.program);
        let cells = |operand: &Operand| match operand.place {
            Place::Arena(offset) => offset..offset + operand.shape.len(windows),
            _ => 0..0,
        };
        for (index, instruction) in program.instructions.iter().enumerate() {
            let mut needed = vec![false; worker.arena.len()];
            needed[cells(&program.loss.unwrap())].fill(true);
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
        assert_eq!(worker.arena[cells(&program.loss.unwrap())], [loss], "{}", trial.name);
        assert!(bits(&worker.gradient) == bits(&spacious.workers[0].gradient), "{} on {}", trial.name, isa.name());
        assert!(worker.arena.len() <= spacious.workers[0].arena.len());
    }
}

#[test]
fn threads_share_a_large_batch_and_agree_with_one() {
    let mut trial = trials().filter(|trial| trial.name.starts_with("wide layers")).last().unwrap();
    trial.origins = trial.origins.repeat(61);
    let program = trial.graph.forward_and_backward(trial.loss);
    let isa = Isa::available().next().unwrap();
    let [one, three, again] = [1, 3, 3].map(|count| {
        let threads = Threads::exactly(count);
        let mut plan = CpuPlan::new(isa, threads, &program, trial.origins.len(), Reuse::On).unwrap();
        assert_eq!(plan.workers.len(), count);
        plan.bind(trial.frame.clone());
        plan.write(State::Weights, &trial.weights);
        let loss = threads.run(|| plan.differentiate(&trial.origins, 0, false)).unwrap();
        [&[loss], &*plan.workers[0].gradient].concat()
    });
    assert_eq!(three, again);
    one.iter().zip(three).for_each(|(&one, three)| trial.assert_close(isa, three, one.into(), one.abs().into()));
}

#[test]
fn every_optimiser_agrees_with_its_reference() {
    use super::optimiser::{Buffers, Update};
    use crate::device::{Optimiser, Rule, Step};
    for rule in [Rule::Sgd, Rule::Adam { decoupled: true }, Rule::Adam { decoupled: false }] {
        let results = Isa::available().map(|isa| {
            let mut random = Random::new(2, 0);
            let [mut weights, mut gradient, mut first, mut second] = [[0f32; 37]; 4];
            let paces: [f32; 37] = std::array::from_fn(|at| (1 + at % 3) as f32);
            for number in 1..=20 {
                gradient.iter_mut().for_each(|gradient| *gradient += random.normal() as f32);
                let optimiser = Optimiser { rule, weight_decay: 0.1, clip_norm: Some(6.0) };
                let update = Update::new(
                    &optimiser,
                    &Step { number, windows: 1, rate: 0.05, momentum: 0.8, penalty: 0.0, noise: 0 },
                );
                isa.run(
                    &update,
                    Buffers {
                        weights: &mut weights,
                        gradient: &mut gradient,
                        first: &mut first,
                        second: &mut second,
                        paces: &paces,
                    },
                );
            }
            weights
        });
        let results: Vec<_> = results.collect();
        for weights in &results {
            assert!(
                weights.iter().zip(results.last().unwrap()).all(|(a, b)| (a - b).abs() < 1e-5 && *a != 0.0),
                "{rule:?}"
            );
        }
    }
}

/// The minimum of `(w − centre)² / 2` plus each penalty is known by hand.
#[test]
fn penalties_lead_every_optimiser_to_their_minimum() {
    use super::optimiser::{Buffers, Shrink, Update};
    use crate::device::{Optimiser, Rule, Step};
    use crate::graph::Shrinkage;
    let centres: [f32; 11] = [-2.0, -0.4, 0.0, 0.1, 0.4, 0.6, 2.0, 2.0, 2.0, 2.0, -2.0];
    // Where w + 0.5 / (1 + w) = |centre|.
    let root = |centre: f32| (centre - 1.0 + ((centre + 1.0).powi(2) - 2.0).max(0.0).sqrt()).max(0.0) / 2.0;
    let minima: [(Shrinkage, &dyn Fn(f32) -> f32); 4] = [
        (Shrinkage::Absolute { free: 0.0 }, &|size| (size - 0.5).max(0.0)),
        (Shrinkage::Absolute { free: 0.3 }, &|size| size.min((size - 0.5).max(0.3))),
        (Shrinkage::Logarithmic { knee: 1.0 }, &root),
        (Shrinkage::Squared, &|size| size / 2.0),
    ];
    for ((kind, minimum), rule) in
        minima.into_iter().flat_map(|case| [Rule::Sgd, Rule::Adam { decoupled: true }].map(|rule| (case, rule)))
    {
        let mut graph = Graph::default();
        let parameter = graph.parameter("p".into(), 1, centres.len());
        graph.penalise(parameter, .., .., kind, 0.5);
        for isa in Isa::available() {
            let [mut weights, mut gradient, mut first, mut second] = [[0f32; 11]; 4];
            let paces: [f32; 11] = std::array::from_fn(|at| 1.0 + (at % 2) as f32 / 2.0);
            for number in 1..=3000 {
                (0..11).for_each(|at| gradient[at] = weights[at] - centres[at]);
                let step = Step { number, windows: 1, rate: 0.01, momentum: 0.8, penalty: 1.0, noise: 0 };
                let update = Update::new(&Optimiser { rule, weight_decay: 0.0, clip_norm: None }, &step);
                let buffers = Buffers {
                    weights: &mut weights,
                    gradient: &mut gradient,
                    first: &mut first,
                    second: &mut second,
                    paces: &paces,
                };
                isa.run(&update, buffers);
                isa.run(
                    &Shrink::new(&update, &step, &graph.penalties()[0]),
                    (&mut weights[..], &second[..], &paces[..]),
                );
            }
            for (weight, centre) in weights.into_iter().zip(centres) {
                let expected = minimum(centre.abs()).copysign(centre);
                let tolerance = if expected == 0.0 { 0.0 } else { 2e-3 };
                assert!((weight - expected).abs() <= tolerance, "{kind:?}, {rule:?}: {weight} should be {expected}");
            }
        }
    }
}
