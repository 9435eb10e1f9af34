//! However a plan divides its work, it computes what one thread does.

use std::sync::Arc;

use crate::config::{Precision, RunConfig};
use crate::device::cases::{ROWS, TIME, VALUES, WEIGHTS, frame};
use crate::device::cpu::isa::Isa;
use crate::device::cpu::kernels::product::Bf16;
use crate::device::cpu::plan::CpuPlan;
use crate::device::cpu::scheme::Scheme;
use crate::device::{self, Optimiser, Plan, Rule, State, Step};
use crate::error::ErrorKind;
use crate::graph::{Graph, Loss, Program, Read, Reuse, Tensor};
use crate::loader::Span;
use crate::random::Random;
use crate::threads::Threads;

const INPUTS: usize = 3;
const BATCH: usize = 70;

struct Network {
    graph: Graph,
    output: Tensor,
    loss: Tensor,
}

impl Network {
    /// It has a plain layer, a layer that is used twice, and one whose weights are computed.
    fn new(rows: usize, width: usize) -> Self {
        let mut graph = Graph::default();
        let shapes = [(INPUTS, width), (width, width), (width, width), (width, 9), (9, width), (width, 1), (1, width)];
        let [first, plain, twice, down, up, last, bias] = shapes.map(|(rows, cols)| {
            graph.random_parameter(format!("p{}", graph.parameters().len()), rows, cols, (rows as f64).powf(-0.5))
        });
        let values = graph.gather(VALUES, Span::past(rows * INPUTS), Read::Value);
        let mut hidden = graph.reshape(values, INPUTS);
        for weights in [first, twice, plain, twice, graph.linear(down, up)] {
            hidden = graph.relu_layer(hidden, weights, bias);
        }
        let output = graph.linear(hidden, last);
        let output = graph.reshape(output, rows);
        let [target, weight] = [TIME, WEIGHTS].map(|column| graph.gather(column, Span::future(rows), Read::Value));
        Self { loss: graph.loss(Loss::Squared, output, target, weight), graph, output }
    }

    fn plan(&self, program: &Program, threads: usize, batch_size: usize) -> CpuPlan {
        let isa = Isa::available().next().unwrap();
        let mut plan = CpuPlan::new(isa, Threads::exactly(threads), program, batch_size, Reuse::On).unwrap();
        plan.bind(Arc::new(frame(&mut Random::new(0, 0)))).unwrap();
        plan.write(State::Weights, &self.graph.initial_weights(0).unwrap()).unwrap();
        plan
    }

    fn trainer(&self, threads: usize) -> CpuPlan {
        self.plan(&self.graph.forward_and_backward(self.loss), threads, BATCH)
    }

    /// How steps of plain descent on so many windows move the weights.
    fn descend(&self, mut plan: CpuPlan, clip_norm: Option<f64>, windows: &[usize]) -> Vec<f32> {
        let step = |(&windows, number)| Step { number, windows, rate: 0.01, momentum: 0.0, penalty: 0.0, noise: 0 };
        let steps: Vec<Step> = windows.iter().zip(1..).map(step).collect();
        let (optimiser, origins) =
            (Optimiser { rule: Rule::Sgd, weight_decay: 0.0, clip_norm }, origins(windows.iter().sum()));
        let taken =
            plan.threads(BATCH).run(|| plan.train(&optimiser, &steps, &origins, &mut vec![0.0; steps.len()]).unwrap());
        assert_eq!(taken, Ok(steps.len()));
        let mut weights = self.graph.zero_weights().unwrap();
        plan.read(State::Weights, &mut weights).unwrap();
        difference(&weights, &self.graph.initial_weights(0).unwrap())
    }
}

fn origins(count: usize) -> Vec<u32> {
    (0..count).map(|window| (ROWS / 2 + window * 7 % 150) as u32).collect()
}

fn difference(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn norm(values: &[f32]) -> f64 {
    values.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt()
}

#[test]
fn threads_train_as_one_does_and_repeat_their_bits() {
    // Whole batches, a few windows, and more than the arenas hold.
    let windows = [BATCH, 1, 2 * BATCH + 3, 37, BATCH];
    for (rows, width, threads, defers) in [(1, 229, 2, true), (3, 229, 7, true), (24, 37, 3, false)] {
        let network = Network::new(rows, width);
        let plan = network.trainer(threads);
        assert_eq!((plan.workers.len(), !plan.scheme.deferred.is_empty()), (threads, defers));
        let [one, many, again] =
            [network.trainer(1), plan, network.trainer(threads)].map(|plan| network.descend(plan, Some(0.5), &windows));
        assert!(many == again);
        for parameter in network.graph.parameters() {
            let (one, many) = (&one[parameter.range()], &many[parameter.range()]);
            assert!(norm(&difference(one, many)) < 2e-3 * norm(one), "{} on {threads} threads", parameter.name);
        }
    }
}

#[test]
fn clipping_sees_the_whole_gradient() {
    let network = Network::new(1, 229);
    let free = network.descend(network.trainer(1), None, &[BATCH]);
    for threads in [1, 4] {
        let clipped = network.descend(network.trainer(threads), Some(norm(&free) / 0.01 / 2.0), &[BATCH]);
        assert!((norm(&clipped) / norm(&free) - 0.5).abs() < 1e-3, "{threads} threads");
    }
}

#[test]
fn bf16_moves_the_weights_nearly_as_f32_does() {
    let network = Network::new(1, 131);
    let [exact, rounded, shared] = [(1, false), (1, true), (3, true)].map(|(threads, rounds)| {
        let program = network.graph.forward_and_backward(network.loss);
        let mut plan = network.plan(&program, threads, BATCH);
        // Every CPU has the reference form.
        plan.isa = Isa::available().find(|&isa| !rounds || Bf16::detect(isa).is_ok()).unwrap();
        plan.bf16 = Bf16::detect(plan.isa).ok().filter(|_| rounds);
        network.descend(plan, None, &[BATCH])
    });
    let error = |moved: &[f32], expected: &[f32]| norm(&difference(moved, expected)) / norm(expected);
    assert!((1e-4..5e-2).contains(&error(&rounded, &exact)), "{}", error(&rounded, &exact));
    assert!(error(&shared, &rounded) < error(&rounded, &exact) / 4.0);
}

#[test]
fn only_training_needs_the_instruction_for_bf16() {
    let run = RunConfig { precision: Precision::Bf16, ..RunConfig::default() };
    assert!(device::Choice::to_forecast(&run).is_ok());
    let refusal = device::open_cpu(&run).err();
    assert_eq!(refusal, Bf16::detect(Isa::chosen().unwrap()).err());
    assert!(refusal.is_none_or(|error| error.kind() == ErrorKind::Device && error.message().contains("BF16")));
}

#[test]
fn a_forecast_depends_on_neither_its_batch_nor_the_threads() {
    let (network, origins) = (Network::new(16, 229), origins(9));
    let program = network.graph.forward(&[network.output]);
    let forecast = |plan: &mut CpuPlan, origins: &[u32]| {
        let mut out = vec![f32::NAN; 16 * origins.len()];
        plan.threads(origins.len()).run(|| plan.forward(origins, &mut out).unwrap()).unwrap();
        out
    };
    let mut plan = network.plan(&program, 4, 256);
    // One window stays on the caller's thread, and two heavy ones do not.
    assert_eq!([1, 2].map(|windows| plan.threads(windows).count()), [1, 4]);
    let alone: Vec<f32> = origins.chunks(1).flat_map(|origin| forecast(&mut plan, origin)).collect();
    assert_eq!(forecast(&mut plan, &origins), alone);
    assert_eq!(forecast(&mut network.plan(&program, 1, 2), &origins), alone);

    // What follows from the weights alone is computed again when they change.
    let (mut fresh, weights) = (network.plan(&program, 1, 9), network.graph.initial_weights(1).unwrap());
    [&mut plan, &mut fresh].into_iter().for_each(|plan| plan.write(State::Weights, &weights).unwrap());
    assert_eq!(forecast(&mut plan, &origins), forecast(&mut fresh, &origins));
}

#[test]
fn a_plan_too_large_to_allocate_still_has_a_size() {
    let network = Network::new(1, 200_000);
    let weights = 4.0 * network.graph.weights_len() as f64;
    let copies = |program: Program| Scheme::new(&program, BATCH, 1, Reuse::On).bytes() as f64 / weights;
    // The computed layer adds half of the weights' size, and so does its gradient.
    assert!((copies(network.graph.forward(&[network.output])) - 1.5).abs() < 0.01);
    assert!((copies(network.graph.forward_and_backward(network.loss)) - 5.0).abs() < 0.01);
}
