//! One table of op cases, held against the graph's definition in f64 on every device, and on every
//! instruction set that this CPU has. Sizes are odd on purpose.

mod additive;
mod arrange;
pub(super) mod definitions;
mod distribution;
pub(super) mod dropout;
pub(super) mod extremes;
pub(super) mod given;
pub(super) mod history;
pub(super) mod layer;
pub(super) mod sequences;
mod window;

use std::sync::Arc;

use crate::graph::{Graph, Loss, Program, Read, Tensor};
use crate::loader::{Column, EventTable, FeatureTable, Frame, Mark, Span};
use crate::random::Random;

/// One way in which a device runs programs.
pub(super) trait Subject: Copy {
    /// The usual one comes first.
    fn available() -> impl Iterator<Item = Self>;

    /// The one that the others must agree with.
    fn reference() -> Self;

    /// What runs a case of the table, and in plans for how many windows. In a small plan a batch runs in parts, and
    /// a large one has rows to spare.
    fn plans(_: &Trial) -> impl Iterator<Item = (Self, usize)> {
        Self::available().flat_map(|subject| [(subject, 4), (subject, 40)])
    }

    fn name(self) -> &'static str;

    fn forward(self, trial: &Trial, batch_size: usize, out: &mut [f32]);

    /// The loss, and its gradient in all of the weights.
    fn differentiate(self, trial: &Trial, batch_size: usize, noise: u64) -> (f32, Vec<f32>);
}

/// Declares the tests that every device must pass, each with the attributes that follow its [`Subject`].
macro_rules! shared_tests {
    (@ $subject:ty, $attributes:tt, $($module:ident::$name:ident)*) => {
        $(shared_tests!(@ $subject, $attributes, one $module $name);)*
    };
    (@ $subject:ty, [$($attribute:meta),*], one $module:ident $name:ident) => {
        #[test]
        $(#[$attribute])*
        fn $name() {
            crate::device::cases::$module::$name::<$subject>();
        }
    };
    ($subject:ty $(, $attribute:meta)*) => {
        shared_tests!(@ $subject, [$($attribute),*],
            definitions::values_match_their_definitions
            definitions::gradients_match_finite_differences
            dropout::the_way_back_meets_the_same_mask
            dropout::a_mask_depends_on_neither_the_device_nor_the_batch
            dropout::neighbours_windows_and_steps_drop_independently
            dropout::a_forecast_drops_nothing
            dropout::unknown_windows_train_the_first_row_of_an_embedding
            extremes::likelihoods_keep_their_digits
            extremes::costs_and_gradients_are_finite_for_any_finite_values
            extremes::quantiles_and_draws_of_any_finite_values_are_numbers
            extremes::a_nan_comes_through_unless_its_weight_is_zero
            extremes::quantiles_match_scipy
            extremes::draws_fall_below_each_quantile_as_often_as_they_should
            extremes::the_sequence_of_draws_is_fixed
            history::augmented_windows_match_their_definition
            layer::the_first_of_equals_gets_the_gradient_of_a_pool
            layer::a_nan_comes_through_to_its_own_row_alone
            sequences::a_step_of_memory_is_accurate_to_a_millionth
            sequences::recall_is_banded_attention_over_the_joined_sequence
        );
    };
}
pub(super) use shared_tests;

pub(super) const ROWS: usize = 400;
pub(super) const REACH: usize = 90;

pub(super) const VALUES: Column = Column(0);
pub(super) const WEIGHTS: Column = Column(1);
pub(super) const CODES: Column = Column(2);
pub(super) const TIME: Column = Column(3);
const UNEVEN_TIME: Column = Column(4);
const AGES: Column = Column(5);
pub(super) const LEVELS: usize = 5;

/// Period, width and whether stored by feature.
const TABLES: [(usize, usize, bool); 4] = [(7, 6, false), (ROWS, 19, false), (24, 5, true), (ROWS, 3, true)];

/// Windows, and the length of their span.
const SIZES: [(usize, usize); 8] = [(1, 1), (37, 1), (1, 17), (13, 3), (9, 24), (21, 35), (7, 49), (5, 83)];

pub(super) fn frame(random: &mut Random) -> Frame {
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

pub(super) struct Trial {
    pub(super) name: String,
    pub(super) trains: bool,
    pub(super) graph: Graph,
    pub(super) output: Tensor,
    pub(super) loss: Tensor,
    pub(super) weights: Vec<f32>,
    pub(super) frame: Arc<Frame>,
    pub(super) origins: Vec<u32>,
}

/// Every case at every size: alone, and as two terms of a sum, where its kernels must add.
pub(super) fn trials() -> impl Iterator<Item = Trial> {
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
    pub(super) fn program(&self, trains: bool) -> Program {
        if trains { self.graph.forward_and_backward(self.loss) } else { self.graph.forward(&[self.output]) }
    }

    pub(super) fn values(&self, subject: impl Subject, batch_size: usize) -> Vec<f32> {
        let mut out = vec![f32::NAN; self.graph.shape(self.output).len(self.origins.len())];
        subject.forward(self, batch_size, &mut out);
        out
    }

    /// The loss, and its gradient in one parameter.
    fn gradient(&self, subject: impl Subject, batch_size: usize, noise: u64, parameter: usize) -> (f32, Vec<f32>) {
        let (loss, gradient) = subject.differentiate(self, batch_size, noise);
        (loss, gradient[self.graph.parameters()[parameter].range()].to_vec())
    }

    fn wide_weights(&self) -> Vec<f64> {
        self.weights.iter().map(|&weight| weight.into()).collect()
    }

    #[track_caller]
    pub(super) fn assert_close(&self, subject: impl Subject, got: f32, expected: f64, scale: f64) {
        let error = (f64::from(got) - expected).abs();
        assert!(error <= 3e-5 * scale.max(1.0), "{} on {}: {got} should be {expected}", self.name, subject.name());
    }
}
