//! The ops that relate the steps of a sequence to each other. A sequence's steps are consecutive rows.

use super::{Graph, Op, Rows, Shape, Tensor};

/// A layer of long short-term memory, of width `w`, over sequences of `steps` rows. The inputs are
/// each step's own part of the gates `[steps, 4w]`, the recurrent weights `[w, 4w]`, each sequence's
/// first state `h, c` in a row `[2w]`, and perhaps a row of flags `[steps]`.
///
/// ```text
/// i, f, g, o = input + h · weights
/// c = sigmoid(f) × c + sigmoid(i) × tanh(g)
/// h = sigmoid(o) × tanh(c)
/// ```
///
/// A step whose flag is 0 leaves the state as it is. Each sequence gives one row: every step's `h`,
/// and then the last `c`. So the row ends with the last state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lstm {
    pub(crate) steps: usize,
}

impl Lstm {
    /// What the gradient needs of a run over `gates`: the kernel's own notes, and the `h` before each step.
    pub(super) fn tape(gates: Shape) -> [Shape; 2] {
        [6, 1].map(|count| Shape { cols: count * gates.cols / 4, ..gates })
    }
}

/// Causal attention within each window: `softmax(query · keyᵀ / √width) · value` for each of `heads`
/// equal groups of columns. The inputs are the queries, the keys, the values, and perhaps a row of
/// flags that is 0 for keys to pass over. Query `q` sees the `reach` keys just before number
/// `q + horizon`, or as many as there are. A query that sees none gives 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Attention {
    pub(crate) heads: usize,
    pub(crate) horizon: usize,
    pub(crate) reach: usize,
}

/// Attention of one new step of each of a window's sample paths. The inputs are the paths' queries
/// `[paths, width]`, the keys and the values of the history that they share `[steps, width]`, and
/// each path's own keys and values in a row `[paths, slots × width]`. It sees the history but for its
/// first `forgotten` steps, and the first `filled` slots. It has no gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Recall {
    pub(crate) heads: usize,
    pub(crate) forgotten: usize,
    pub(crate) filled: usize,
}

/// Rotary positions. With halves `a` and `b`, each head becomes `a × cos − b × sin` and `b × cos +
/// a × sin`. The second input is as wide as a head, with the cosines and then the sines, and its
/// rows serve the first input's in turn, over and over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rotate {
    /// Whether the sines are negated.
    pub(crate) backwards: bool,
}

impl Graph {
    pub(crate) fn lstm(&mut self, gates: Tensor, recurrent: Tensor, state: Tensor, counted: Option<Tensor>) -> Tensor {
        let (inputs, states) = (self.shape(gates), self.shape(state));
        let (width, steps) = (states.cols / 2, inputs.rows(1) / states.rows(1));
        assert!(
            inputs == Shape::steps(steps * states.rows(1), 4 * width)
                && self.shape(recurrent) == Shape::fixed(width, 4 * width)
                && counted.is_none_or(|flags| self.shape(flags) == Shape { cols: steps, ..states }),
            "lstm: {inputs:?} from {states:?}"
        );
        let inputs = [&[gates, recurrent, state], counted.as_slice()].concat();
        self.push(Op::Lstm(Lstm { steps }), &inputs, Shape { cols: (steps + 1) * width, ..states })
    }

    pub(crate) fn attention(
        &mut self,
        op: Attention,
        [queries, keys, values]: [Tensor; 3],
        seen: Option<Tensor>,
    ) -> Tensor {
        self.check_attention(op, queries, keys, seen);
        assert_eq!(self.shape(keys), self.shape(values), "attention: a value for each key");
        self.push_alike(Op::Attention(op), &[&[queries, keys, values], seen.as_slice()].concat())
    }

    /// Each query's share of attention on each key, averaged over the heads. It has no gradient.
    pub(crate) fn attention_shares(
        &mut self,
        op: Attention,
        [queries, keys]: [Tensor; 2],
        seen: Option<Tensor>,
    ) -> Tensor {
        self.check_attention(op, queries, keys, seen);
        let shape = Shape { cols: self.shape(keys).rows(1), ..self.shape(queries) };
        self.push(Op::AttentionShares(op), &[&[queries, keys], seen.as_slice()].concat(), shape)
    }

    fn check_attention(&self, op: Attention, queries: Tensor, keys: Tensor, seen: Option<Tensor>) {
        let (queries, keys) = (self.shape(queries), self.shape(keys));
        assert!(
            queries.cols == keys.cols
                && queries.cols.is_multiple_of(op.heads)
                && op.horizon.min(op.reach) > 0
                && queries.rows(1) - 1 + op.horizon <= keys.rows(1)
                && seen.is_none_or(|flags| self.shape(flags) == Shape::batch(keys.rows(1))),
            "{op:?}: {queries:?} on {keys:?}"
        );
    }

    /// `shared` and `own` are keys and then values.
    pub(crate) fn recall(&mut self, op: Recall, queries: Tensor, shared: [Tensor; 2], own: [Tensor; 2]) -> Tensor {
        let (paths, history, slots) = (self.shape(queries), self.shape(shared[0]), self.shape(own[0]));
        assert!(
            [history, slots] == [shared[1], own[1]].map(|values| self.shape(values))
                && (paths.cols, paths.rows) == (history.cols, slots.rows)
                && op.forgotten <= history.rows(1)
                && (1..=slots.cols / paths.cols).contains(&op.filled),
            "{op:?}: {paths:?} on {history:?} and {slots:?}"
        );
        self.push_alike(Op::Recall(op), &[queries, shared[0], shared[1], own[0], own[1]])
    }

    pub(crate) fn rotate(&mut self, input: Tensor, angles: Tensor) -> Tensor {
        let (shape, table) = (self.shape(input), self.shape(angles));
        assert!(
            table.cols.is_multiple_of(2)
                && shape.cols.is_multiple_of(table.cols)
                && shape.rows(1).is_multiple_of(table.rows(1))
                && (matches!(table.rows, Rows::Fixed(_)) || table.rows == shape.rows),
            "rotate: {shape:?} by {table:?}"
        );
        self.push_alike(Op::Rotate(Rotate { backwards: false }), &[input, angles])
    }
}
