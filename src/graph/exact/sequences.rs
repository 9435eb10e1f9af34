//! The ops of [`crate::graph::sequence`], one sequence or one query at a time.

use super::Operands;
use crate::graph::{Attention, Lstm, Op, Recall, Rotate};

pub(super) fn evaluate(op: &Op, operands: &Operands) -> Option<Vec<f64>> {
    Some(match *op {
        Op::Lstm(op) => lstm(op, operands),
        Op::Attention(op) => attention(op, operands),
        Op::AttentionShares(op) => attention_shares(op, operands),
        Op::Recall(op) => recall(op, operands),
        Op::Rotate(op) => rotate(op, operands),
        _ => return None,
    })
}

fn rows<'a>(operands: &Operands<'a>, input: usize) -> Vec<&'a [f64]> {
    operands.inputs.get(input).map_or(Vec::new(), |(values, shape)| values.chunks(shape.cols).collect())
}

fn lstm(op: Lstm, operands: &Operands) -> Vec<f64> {
    let [inputs, weights, states, flags] = [0, 1, 2, 3].map(|input| rows(operands, input));
    let (width, mut out, sigmoid) = (weights.len(), Vec::new(), |x: f64| 0.5 + 0.5 * (x / 2.0).tanh());
    for (sequence, steps) in inputs.chunks(op.steps).enumerate() {
        let (mut h, mut c) = (states[sequence][..width].to_vec(), states[sequence][width..].to_vec());
        for (step, input) in steps.iter().enumerate() {
            if flags.get(sequence).is_none_or(|flags| flags[step] != 0.0) {
                let gates: Vec<f64> = input.iter().zip(mix(&h, &weights, 4 * width)).map(|(a, b)| a + b).collect();
                for unit in 0..width {
                    let [i, f, g, o] = [0, 1, 2, 3].map(|gate| gates[gate * width + unit]);
                    c[unit] = sigmoid(f) * c[unit] + sigmoid(i) * g.tanh();
                    h[unit] = sigmoid(o) * c[unit].tanh();
                }
            }
            out.extend(&h);
        }
        out.extend(c);
    }
    out
}

/// The sum of `rows`, each times its factor.
fn mix(factors: &[f64], rows: &[&[f64]], cols: usize) -> Vec<f64> {
    (0..cols).map(|col| factors.iter().zip(rows).map(|(factor, row)| factor * row[col]).sum()).collect()
}

/// For each head, the query's share of each key. `sees` takes a key's number.
fn shares(heads: usize, query: &[f64], keys: &[&[f64]], sees: impl Fn(usize) -> bool) -> Vec<Vec<f64>> {
    let width = query.len() / heads;
    let of_head = |head: usize| {
        let score = |key: usize| {
            (head * width..(head + 1) * width).map(|col| query[col] * keys[key][col]).sum::<f64>()
                / (width as f64).sqrt()
        };
        let scores: Vec<Option<f64>> = (0..keys.len()).map(|key| sees(key).then(|| score(key))).collect();
        let highest = scores.iter().flatten().copied().fold(f64::MIN, f64::max);
        let sum: f64 = scores.iter().flatten().map(|score| (score - highest).exp()).sum();
        scores.iter().map(|score| score.map_or(0.0, |score| (score - highest).exp() / sum)).collect()
    };
    (0..heads).map(of_head).collect()
}

/// One query's result, from each head's shares.
fn attend(shares: &[Vec<f64>], values: &[&[f64]]) -> Vec<f64> {
    let cols = values[0].len();
    let column =
        |col: usize| shares[col / (cols / shares.len())].iter().zip(values).map(|(share, row)| share * row[col]).sum();
    (0..cols).map(column).collect()
}

/// Each query's window, and its [`shares`]. Any flags are input number `flags`.
fn causal_shares(op: Attention, operands: &Operands, flags: usize) -> Vec<(usize, Vec<Vec<f64>>)> {
    let [queries, keys, flags] = [0, 1, flags].map(|input| rows(operands, input));
    let [each, keys_each] = [0, 1].map(|input| operands.inputs[input].1.rows(1));
    let of_query = |(row, query): (usize, &&[f64])| {
        let (window, end) = (row / each, row % each + op.horizon);
        let sees =
            |key: usize| key < end && end - key <= op.reach && flags.get(window).is_none_or(|flags| flags[key] != 0.0);
        (window, shares(op.heads, query, &keys[window * keys_each..][..keys_each], sees))
    };
    queries.iter().enumerate().map(of_query).collect()
}

fn attention(op: Attention, operands: &Operands) -> Vec<f64> {
    let (values, each) = (rows(operands, 2), operands.inputs[2].1.rows(1));
    causal_shares(op, operands, 3)
        .iter()
        .flat_map(|(window, shares)| attend(shares, &values[window * each..]))
        .collect()
}

fn attention_shares(op: Attention, operands: &Operands) -> Vec<f64> {
    let mean = |(_, heads): (usize, Vec<Vec<f64>>)| {
        (0..operands.shape.cols).map(move |key| heads.iter().map(|shares| shares[key]).sum::<f64>() / op.heads as f64)
    };
    causal_shares(op, operands, 2).into_iter().flat_map(mean).collect()
}

fn recall(op: Recall, operands: &Operands) -> Vec<f64> {
    let [queries, keys, values, own_keys, own_values] = [0, 1, 2, 3, 4].map(|input| rows(operands, input));
    let [paths, steps] = [0, 1].map(|input| operands.inputs[input].1.rows(1));
    let of_path = |(path, query): (usize, &&[f64])| {
        let [keys, values] = [(&keys, &own_keys), (&values, &own_values)].map(|(shared, own)| {
            let history = shared[path / paths * steps..][op.forgotten..steps].iter().copied();
            history.chain(own[path].chunks(query.len()).take(op.filled)).collect::<Vec<_>>()
        });
        attend(&shares(op.heads, query, &keys, |_| true), &values)
    };
    queries.iter().enumerate().flat_map(of_path).collect()
}

fn rotate(op: Rotate, operands: &Operands) -> Vec<f64> {
    let mut out = Vec::new();
    for (row, angles) in rows(operands, 0).iter().zip(rows(operands, 1).iter().cycle()) {
        let half = angles.len() / 2;
        let (cos, sin) =
            (|at: usize| angles[at], |at: usize| angles[half + at] * if op.backwards { -1.0 } else { 1.0 });
        for (a, b) in row.chunks(2 * half).map(|head| head.split_at(half)) {
            out.extend((0..half).map(|at| a[at] * cos(at) - b[at] * sin(at)));
            out.extend((0..half).map(|at| b[at] * cos(at) + a[at] * sin(at)));
        }
    }
    out
}
