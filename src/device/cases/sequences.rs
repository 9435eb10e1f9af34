//! The cases of the ops on sequences. Every element of every input is a weight, so each has its
//! gradient checked.

use std::sync::Arc;

use super::{CODES, LEVELS, REACH, ROWS, Subject, Trial, WEIGHTS, frame};
use crate::graph::{Attention, Graph, Loss, Read, Recall, Tensor};
use crate::loader::Span;
use crate::random::Random;

const WINDOWS: usize = 5;

#[derive(Clone, Copy, Debug)]
enum Flags {
    None,
    Most,
    /// So few that whole sequences are skipped, and queries see nothing.
    Few,
}

/// `rows` rows for each window, of values up to about `size`.
fn input(graph: &mut Graph, rows: usize, cols: usize, size: f64) -> Tensor {
    let [table, shared] = [LEVELS, 1]
        .map(|levels| graph.random_parameter(format!("p{}", graph.parameters().len()), levels, rows * cols, size));
    let values = graph.embed(CODES, table, shared);
    graph.reshape(values, cols)
}

fn flags(graph: &mut Graph, flags: Flags, rows: usize, cols: usize) -> Option<Tensor> {
    let span = Span { back: 0, len: rows * cols };
    let values = match flags {
        Flags::None => return None,
        Flags::Most => graph.gather(WEIGHTS, span, Read::Value),
        Flags::Few => graph.gather(CODES, span, Read::Indicator(0.0)),
    };
    Some(graph.reshape(values, cols))
}

/// For an op with no gradient: the loss still needs a weight behind it.
fn shifted(graph: &mut Graph, value: Tensor) -> Tensor {
    let shape = graph.shape(value);
    let terms = [graph.detach(value), input(graph, shape.rows(1), shape.cols, 0.1)];
    graph.sum(&terms)
}

fn trial(name: String, build: impl FnOnce(&mut Graph) -> Tensor) -> Trial {
    let (mut graph, mut random) = (Graph::default(), Random::new(3, 0));
    let output = build(&mut graph);
    let (output, len) = (graph.flatten(output), graph.shape(output).len(1));
    let [target, root] = [(); 2].map(|()| {
        let values = input(&mut graph, 1, len, 1.0);
        graph.detach(values)
    });
    // A sum rather than a mean, so that no gradient hides below the tolerance.
    let weight = graph.multiply(root, root, len as f32);
    Trial {
        name,
        trains: true,
        loss: graph.loss(Loss::Squared, output, target, weight),
        weights: graph.initial_weights(len as u64).unwrap(),
        frame: Arc::new(frame(&mut random)),
        origins: (0..WINDOWS).map(|_| (REACH + random.below(ROWS - 2 * REACH)) as u32).collect(),
        graph,
        output,
    }
}

/// Sequences in a window, steps, width, flags, and the size of the gates' inputs.
const LSTMS: [(usize, usize, usize, Flags, f64); 8] = [
    (1, 1, 1, Flags::None, 1.0),
    (1, 7, 3, Flags::Most, 1.0),
    (1, 9, 16, Flags::Few, 1.0),
    (1, 5, 40, Flags::None, 2.0),
    (11, 1, 21, Flags::None, 1.0),
    (7, 4, 9, Flags::Most, 1.0),
    (1, 80, 5, Flags::None, 2.0),
    (2, 6, 8, Flags::None, 100.0),
];

/// The op, the width of a head, queries, keys, flags, and the size of the queries.
const ATTENTIONS: [(Attention, usize, usize, usize, Flags, f64); 11] = [
    (Attention { heads: 1, horizon: 1, reach: 1 }, 1, 1, 1, Flags::None, 1.0),
    (Attention { heads: 2, horizon: 24, reach: 30 }, 8, 6, 30, Flags::Most, 2.0),
    (Attention { heads: 2, horizon: 1, reach: 32 }, 16, 32, 32, Flags::None, 2.0),
    (Attention { heads: 3, horizon: 1, reach: 5 }, 3, 37, 37, Flags::Few, 2.0),
    (Attention { heads: 1, horizon: 4, reach: 19 }, 11, 43, 49, Flags::Most, 2.0),
    (Attention { heads: 1, horizon: 1, reach: 1 }, 5, 19, 19, Flags::None, 2.0),
    (Attention { heads: 1, horizon: 20, reach: 9 }, 59, 9, 28, Flags::None, 2.0),
    (Attention { heads: 2, horizon: 2, reach: 99 }, 4, 17, 21, Flags::Few, 2.0),
    (Attention { heads: 2, horizon: 3, reach: 3 }, 24, 1, 3, Flags::Most, 2.0),
    (Attention { heads: 1, horizon: 1, reach: 13 }, 2, 13, 13, Flags::None, 8.0),
    (Attention { heads: 1, horizon: 60, reach: 75 }, 3, 21, 83, Flags::Most, 2.0),
];

/// The op, the width of a head, paths, steps of history, and slots.
const RECALLS: [(Recall, usize, usize, usize, usize); 7] = [
    (Recall { heads: 1, forgotten: 0, filled: 1 }, 1, 1, 1, 1),
    (Recall { heads: 3, forgotten: 2, filled: 3 }, 16, 19, 13, 4),
    (Recall { heads: 2, forgotten: 0, filled: 17 }, 5, 7, 9, 17),
    (Recall { heads: 2, forgotten: 4, filled: 9 }, 8, 16, 4, 10),
    (Recall { heads: 1, forgotten: 1, filled: 2 }, 43, 9, 35, 2),
    (Recall { heads: 17, forgotten: 1, filled: 2 }, 2, 3, 3, 3),
    (Recall { heads: 1, forgotten: 3, filled: 5 }, 3, 35, 140, 6),
];

/// Heads, half the width of one, rows of a window, and rows of the table.
const ROTATIONS: [(usize, usize, usize, usize); 5] =
    [(1, 1, 1, 1), (9, 8, 6, 6), (2, 3, 6, 3), (3, 19, 5, 1), (2, 16, 2, 2)];

pub(in crate::device) fn trials() -> impl Iterator<Item = Trial> {
    let lstms = LSTMS.into_iter().map(|case @ (sequences, steps, width, counted, size)| {
        trial(format!("lstm {case:?}"), |graph| {
            let (gates, state) =
                (input(graph, sequences * steps, 4 * width, size), input(graph, sequences, 2 * width, 1.0));
            let weights = graph.random_parameter("recurrent".into(), width, 4 * width, (width as f64).powf(-0.5));
            let counted = flags(graph, counted, sequences, steps);
            graph.lstm(gates, weights, state, counted)
        })
    });
    let attentions = ATTENTIONS.into_iter().flat_map(|case @ (op, width, queries, keys, seen, size)| {
        [false, true].map(|only_shares| {
            trial(format!("attention {case:?}, only shares {only_shares}"), |graph| {
                let inputs = [(queries, size), (keys, 1.0), (keys, 1.0)];
                let inputs = inputs.map(|(rows, size)| input(graph, rows, op.heads * width, size));
                let seen = flags(graph, seen, 1, keys);
                if !only_shares {
                    return graph.attention(op, inputs, seen);
                }
                let shares = graph.attention_shares(op, [inputs[0], inputs[1]], seen);
                shifted(graph, shares)
            })
        })
    });
    let recalls = RECALLS.into_iter().map(|case @ (op, width, paths, steps, slots)| {
        trial(format!("recall {case:?}"), |graph| {
            let (queries, shared, own) = recall_inputs(graph, op.heads * width, paths, steps, slots);
            let recalled = graph.recall(op, queries, shared, own);
            shifted(graph, recalled)
        })
    });
    // Twice over, so that the value and the gradient are both set and added.
    let rotations = ROTATIONS.into_iter().map(|case @ (heads, half, rows, positions)| {
        trial(format!("rotate {case:?}"), |graph| {
            let values = input(graph, rows, 2 * half * heads, 1.0);
            let terms = [1.0, 2.0].map(|pace: f32| {
                let angles =
                    graph.constant((0..2 * half * positions).map(|at| (pace * at as f32).cos()).collect(), positions);
                graph.rotate(values, angles)
            });
            graph.sum(&terms)
        })
    });
    let on_itself = trial("attention of a tensor on itself".into(), |graph| {
        let values = input(graph, 9, 6, 1.0);
        graph.attention(Attention { heads: 2, horizon: 1, reach: 9 }, [values; 3], None)
    });
    // In f32, the gradient of so sharp a softmax is mostly rounding.
    let sharp = trial("attention whose exponentials would overflow".into(), |graph| {
        let inputs = [100.0, 1.0, 1.0].map(|size| input(graph, 13, 2, size));
        let attended = graph.attention(Attention { heads: 1, horizon: 1, reach: 13 }, inputs, None);
        shifted(graph, attended)
    });
    lstms.chain(attentions).chain(recalls).chain(rotations).chain([on_itself, sharp])
}

fn recall_inputs(
    graph: &mut Graph,
    cols: usize,
    paths: usize,
    steps: usize,
    slots: usize,
) -> (Tensor, [Tensor; 2], [Tensor; 2]) {
    let [shared, own] =
        [(steps, cols), (paths, slots * cols)].map(|(rows, cols)| [(); 2].map(|()| input(graph, rows, cols, 1.0)));
    (input(graph, paths, cols, 2.0), shared, own)
}

/// The cells have activations of their own, which the common tolerance would hardly test.
pub(in crate::device) fn a_step_of_memory_is_accurate_to_a_millionth<S: Subject>() {
    for size in [0.01, 1.0, 4.0, 30.0] {
        let trial = trial(format!("gates up to {size}"), |graph| {
            let (gates, state) = (input(graph, 200, 4 * 7, size), input(graph, 200, 2 * 7, 0.5));
            let weights = graph.parameter("recurrent".into(), 7, 4 * 7);
            graph.lstm(gates, weights, state, None)
        });
        let exact = trial.graph.evaluate(&trial.wide_weights(), &trial.frame, &trial.origins, None);
        for subject in S::available() {
            for (got, expected) in trial.values(subject, WINDOWS).into_iter().zip(&exact[trial.output]) {
                assert!((f64::from(got) - expected).abs() < 1e-6, "{}: {got} should be {expected}", trial.name);
            }
        }
    }
}

pub(in crate::device) fn recall_is_banded_attention_over_the_joined_sequence<S: Subject>() {
    for case @ (op, width, paths, steps, slots) in RECALLS {
        let (cols, horizon, path) = (op.heads * width, steps + op.filled, paths - 1);
        let trial = trial(format!("{case:?}"), |graph| {
            let (queries, shared, own) = recall_inputs(graph, cols, paths, steps, slots);
            let [keys, values] = [0, 1].map(|which| {
                let own = graph.rows(own[which], path..path + 1);
                let parts = [shared[which], graph.reshape(own, cols)];
                graph.stack(&parts)
            });
            let banded = Attention { heads: op.heads, horizon, reach: horizon - op.forgotten };
            let (query, recalled) = (graph.rows(queries, path..path + 1), graph.recall(op, queries, shared, own));
            let both = [graph.rows(recalled, path..path + 1), graph.attention(banded, [query, keys, values], None)];
            graph.concat(&both)
        });
        for subject in S::available() {
            for (recalled, attended) in trial.values(subject, WINDOWS).chunks(2 * cols).map(|row| row.split_at(cols)) {
                recalled
                    .iter()
                    .zip(attended)
                    .for_each(|(&got, &expected)| trial.assert_close(subject, got, expected.into(), 1.0));
            }
        }
    }
}
