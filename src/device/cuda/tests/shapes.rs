//! Sizes at which a kernel spreads over more blocks, or changes its form, and that the table's cases do not reach.
//! They are held against the CPU.

use std::sync::Arc;

use super::{Way, differentiate, plan};
use crate::config::{Auto, Precision, RunConfig, WindowScaling};
use crate::device::cases::{CODES, LEVELS, REACH, ROWS, Subject, Trial, VALUES, frame};
use crate::device::{Plan, State, open_cpu};
use crate::error::ErrorKind;
use crate::graph::{Attention, Augmentation, Graph, History, Loss, Program, Read, Tensor, WindowScale};
use crate::loader::{Column, Frame, Span, TableId};
use crate::random::Random;

/// Each row's number.
const NUMBERS: Column = Column(6);

pub(super) fn matrix(graph: &mut Graph, rows: usize, cols: usize) -> Tensor {
    graph.random_parameter(format!("p{}", graph.parameters().len()), rows, cols, (rows as f64).powf(-0.5))
}

/// `rows` rows for each window.
fn input(graph: &mut Graph, rows: usize, cols: usize) -> Tensor {
    let table = matrix(graph, LEVELS + 1, cols);
    graph.embedding(CODES, Span::past(rows), table, 0.0)
}

/// The loss is the distance of what `build` gives from values of its own.
pub(super) fn trial(name: &str, windows: usize, build: impl FnOnce(&mut Graph) -> Tensor) -> Trial {
    let (mut graph, mut random) = (Graph::default(), Random::new(5, 0));
    let output = build(&mut graph);
    let output = graph.flatten(output);
    let cols = graph.shape(output).cols;
    let [target, root] = [(); 2].map(|()| input(&mut graph, 1, cols));
    let weight = graph.multiply(root, root, 1.0);
    let mut frame = frame(&mut random);
    frame.push((0..ROWS).map(|row| row as f32).collect());
    Trial {
        name: name.into(),
        trains: true,
        loss: graph.loss(Loss::Squared, output, target, weight),
        weights: graph.initial_weights(0).unwrap(),
        frame: Arc::new(frame),
        origins: (0..windows).map(|_| (REACH + random.below(ROWS - 2 * REACH)) as u32).collect(),
        graph,
        output,
    }
}

pub(super) fn on_cpu(trial: &Trial, program: &Program) -> Box<dyn Plan> {
    let run = RunConfig { threads: Auto::Given(1), ..RunConfig::default() };
    let mut plan = open_cpu(&run).unwrap().compile(program, trial.origins.len()).unwrap();
    plan.bind(trial.frame.clone()).unwrap();
    plan.write(State::Weights, &trial.weights).unwrap();
    plan
}

/// The largest difference, as a share of the largest value.
pub(super) fn distance(got: &[f32], expected: &[f32]) -> f32 {
    let largest = |values: &mut dyn Iterator<Item = f32>| values.map(f32::abs).max_by(f32::total_cmp).unwrap();
    let difference = largest(&mut got.iter().zip(expected).map(|(got, expected)| got - expected));
    difference / largest(&mut expected.iter().copied()).max(f32::MIN_POSITIVE)
}

fn assert_like_cpu(trial: &Trial) {
    let (windows, name) = (trial.origins.len(), &trial.name);
    let mut values = vec![0.0; trial.graph.shape(trial.output).len(windows)];
    on_cpu(trial, &trial.program(false)).forward(&trial.origins, &mut values).unwrap();
    assert!(distance(&trial.values(Way::Small, windows), &values) < 2e-5, "{name}");
    let (loss, gradient) = differentiate(&mut *on_cpu(trial, &trial.program(true)), trial, 3);
    let got = Way::Small.differentiate(trial, windows, 3);
    assert!(distance(&[got.0], &[loss]) < 2e-5, "{name}: {} should be {loss}", got.0);
    for parameter in trial.graph.parameters() {
        let apart = distance(&got.1[parameter.range()], &gradient[parameter.range()]);
        assert!(apart < 1e-4, "{name}: {} is off by {apart}", parameter.name);
    }
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn larger_shapes_agree_with_the_cpu() {
    type Build = fn(&mut Graph) -> Tensor;
    let cases: [(&str, usize, Build); 9] = [
        ("a product whose depth is shared, and a norm of many rows", 37, |graph| {
            let (values, weights, bias) = (input(graph, 41, 35), matrix(graph, 35, 67), matrix(graph, 1, 67));
            let (layer, gains) = (graph.relu_layer(values, weights, bias), matrix(graph, 1, 67));
            graph.norm(layer, gains, Some(bias))
        }),
        ("a long product with a bias", 3, |graph| {
            let (values, weights, bias) = (input(graph, 2, 1001), matrix(graph, 1001, 5), matrix(graph, 1, 5));
            graph.relu_layer(values, weights, bias)
        }),
        ("a product for cuBLAS", 9, |graph| {
            let (values, weights, bias) = (input(graph, 29, 259), matrix(graph, 259, 257), matrix(graph, 1, 257));
            graph.affine(values, weights, bias)
        }),
        ("tables with fewer entries than rows, and with more", 23, |graph| {
            let [long, short] = [83, 13].map(|steps| {
                let table = matrix(graph, ROWS + 1, 35);
                graph.embedding(NUMBERS, Span::past(steps), table, 0.3)
            });
            graph.stack(&[long, short])
        }),
        ("a season over many rows", 61, |graph| {
            let weights = matrix(graph, 1, 19);
            graph.basis(TableId(1), Span::future(83), weights)
        }),
        ("memories with more gates than a block has threads", 2, |graph| {
            let [scanned, stepped] = [71, 197].map(|width| {
                let (gates, state) = (input(graph, 3, 4 * width), input(graph, 1, 2 * width));
                let weights = matrix(graph, width, 4 * width);
                graph.lstm(gates, weights, state, None)
            });
            graph.concat(&[scanned, stepped])
        }),
        ("wide heads of attention", 2, |graph| {
            let [usual, wide] = [251, 301].map(|width| {
                let inputs = [(); 3].map(|()| input(graph, 5, width));
                graph.attention(Attention { heads: 1, horizon: 1, reach: 5 }, inputs, None)
            });
            graph.concat(&[usual, wide])
        }),
        ("the order of long rows", 3, |graph| {
            let samples = input(graph, 1, 1003);
            let (samples, ranks) = (graph.detach(samples), graph.indices([0, 77, 501, 1002]));
            let (flags, indices) =
                (graph.gather(VALUES, Span::past(83), Read::Observed), graph.indices((0..1003).map(|at| at % 83)));
            let flags = graph.pick(flags, indices, 0);
            let scale = graph.window_scale(
                WindowScale { scaling: WindowScaling::Interquartile, flat: 1.0, least: 0.0 },
                samples,
                flags,
            );
            let parts = [graph.ranks(samples, ranks), scale, input(graph, 1, 1)];
            graph.concat(&parts)
        }),
        ("dropout", 11, |graph| {
            let values = input(graph, 7, 9);
            graph.dropout(values, 0.4)
        }),
    ];
    cases.into_iter().for_each(|(name, windows, build)| assert_like_cpu(&trial(name, windows, build)));
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn the_longest_windows_are_augmented_as_on_the_cpu() {
    const LEN: usize = Augmentation::MAX_LEN;
    let mut trial = trial("augmentation", 0, |graph| {
        let (span, augmentation) =
            (Span { back: LEN - 1, len: LEN }, Some(Augmentation { share: 0.9, mask: 0.3, mix: 0.3 }));
        let window = graph.history(History { column: VALUES, ages: Column(1), span, flags: false, augmentation });
        let weights = matrix(graph, LEN, 3);
        graph.linear(window, weights)
    });
    let (mut frame, mut random) = (Frame::default(), Random::new(6, 0));
    frame.push((0..2 * LEN).map(|_| random.normal() as f32).collect());
    frame.push((0..2 * LEN).map(|row| row as f32).collect());
    frame.push(vec![1.0; 2 * LEN]);
    (trial.frame, trial.origins) = (Arc::new(frame), vec![1, 700, 5000, 2 * LEN as u32 - 1]);
    assert_like_cpu(&trial);
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn a_head_that_is_too_wide_is_an_error() {
    let trial = trial("attention", 1, |graph| {
        let values = input(graph, 2, 1025);
        graph.attention(Attention { heads: 1, horizon: 1, reach: 2 }, [values; 3], None)
    });
    let mut plan = plan(&trial, &trial.program(false), 1, Way::Small.limits(), Precision::F32);
    let error = plan.forward(&trial.origins, &mut [0.0; 2050]).unwrap_err();
    assert!(error.kind() == ErrorKind::Device && error.message().contains("model.attention_heads"), "{error}");
}
