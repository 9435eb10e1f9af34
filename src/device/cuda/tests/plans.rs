//! Runs of steps: the optimiser against the CPU's, and what a plan promises of its bits.

use super::shapes::{distance, matrix, on_cpu, trial};
use super::{Cuda, Limits, Way, plan};
use crate::config::Precision;
use crate::device::cases::{CODES, LEVELS, Trial, VALUES, frame};
use crate::device::cuda::plan::CudaPlan;
use crate::device::{MAX_RUN, Optimiser, Plan, Rule, State, Step};
use crate::error::ErrorKind;
use crate::graph::{Attention, Graph, Program, Read, Shape, Shrinkage};
use crate::loader::{EventsId, Span};
use crate::random::Random;

const BATCH: usize = 6;
const ADAM: Optimiser = Optimiser { rule: Rule::Adam { decoupled: true }, weight_decay: 0.1, clip_norm: Some(0.05) };

/// A little of everything, with each kind of penalty.
fn network() -> (Trial, Program) {
    const WIDTH: usize = 4;
    let trial = trial("a network", 80, |graph| {
        let (span, table, effects) = (Span::past(5), matrix(graph, LEVELS + 1, 3), matrix(graph, 1, LEVELS));
        let columns = [graph.gather(VALUES, span, Read::Value), graph.events(EventsId(0), span, effects)];
        let [values, events] = columns.map(|column| graph.reshape(column, 1));
        let parts = [graph.embedding(CODES, span, table, 0.2), values, events];
        let (tokens, weights, recurrent) =
            (graph.concat(&parts), matrix(graph, 5, 4 * WIDTH), matrix(graph, WIDTH, 4 * WIDTH));
        graph.penalise(weights, 1..4, 2..9, Shrinkage::Absolute { free: 0.1 }, 0.002);
        graph.penalise(recurrent, .., .., Shrinkage::Logarithmic { knee: 0.5 }, 0.001);
        graph.penalise(effects, .., 1.., Shrinkage::Squared, 0.01);
        let (gates, state) = (graph.linear(tokens, weights), graph.zeros(Shape::batch(2 * WIDTH)));
        let states = graph.lstm(gates, recurrent, state, None);
        let states = graph.reshape(states, WIDTH);
        let states = graph.dropout(states, 0.2);
        graph.attention(Attention { heads: 2, horizon: 1, reach: 4 }, [states; 3], None)
    });
    let program = Program {
        paces: trial.graph.paces(&trial.frame.events.iter().map(|table| table.tally()).collect::<Vec<_>>()).unwrap(),
        ..trial.program(true)
    };
    (trial, program)
}

/// Whole batches, smaller last ones, and some that accumulate: more sizes than a plan keeps graphs for.
fn steps() -> Vec<Step> {
    let step = |(number, windows): (u64, usize)| Step {
        number,
        windows,
        rate: 0.03,
        momentum: 0.8,
        penalty: (number - 1) as f64 / 4.0,
        noise: number << 40 | 7,
    };
    (1..).zip([6, 6, 4, 15, 6, 1, 12, 4, 6]).map(step).collect()
}

/// Takes `steps` in runs of `run_len`, and returns their losses.
fn train(plan: &mut dyn Plan, optimiser: &Optimiser, steps: &[Step], mut origins: &[u32], run_len: usize) -> Vec<f32> {
    let mut losses = vec![0.0; steps.len()];
    for (run, losses) in steps.chunks(run_len).zip(losses.chunks_mut(run_len)) {
        let own = origins.split_off(..run.iter().map(|step| step.windows).sum()).unwrap();
        assert_eq!(plan.train(optimiser, run, own, losses), Ok(run.len()));
    }
    losses
}

const STATES: [State; 3] = [State::Weights, State::FirstMoment, State::SecondMoment];

fn states(plan: &dyn Plan, trial: &Trial) -> [Vec<f32>; 3] {
    STATES.map(|state| {
        let mut values = trial.weights.clone();
        plan.read(state, &mut values).unwrap();
        values
    })
}

fn usual(trial: &Trial, program: &Program) -> CudaPlan {
    plan(trial, program, BATCH, Way::Small.limits(), Precision::F32)
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn every_optimiser_follows_the_cpu() {
    let (trial, program) = network();
    for (rule, clip_norm, way) in [
        (Rule::Sgd, None, Way::Small),
        (Rule::Sgd, Some(0.01), Way::Large),
        (Rule::Adam { decoupled: true }, Some(0.01), Way::Small),
        (Rule::Adam { decoupled: false }, None, Way::Large),
    ] {
        let (mut cpu, mut gpu) =
            (on_cpu(&trial, &program), plan(&trial, &program, BATCH, way.limits(), Precision::F32));
        let optimiser = Optimiser { rule, weight_decay: 0.1, clip_norm };
        let losses =
            [&mut gpu as &mut dyn Plan, &mut *cpu].map(|plan| train(plan, &optimiser, &steps(), &trial.origins, 4));
        assert!(distance(&losses[0], &losses[1]) < 1e-4, "{optimiser:?}: {losses:?}");
        for (got, expected) in states(&gpu, &trial).iter().zip(states(&*cpu, &trial)) {
            assert!(distance(got, &expected) < 1e-4, "{optimiser:?}: {}", distance(got, &expected));
        }
    }
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn a_step_in_two_halves_has_the_bits_of_a_whole_one() {
    let ((trial, program), limits) = (network(), Way::Small.limits());
    let sgd = Optimiser { rule: Rule::Sgd, weight_decay: 0.1, clip_norm: None };
    for (optimiser, limits) in [(ADAM, limits), (sgd, Limits { frame_bytes: 0, ..limits })] {
        // The last is a rank that has none of any batch.
        let [mut whole, mut halves, mut idle] = [(); 3].map(|()| plan(&trial, &program, BATCH, limits, Precision::F32));
        let losses = train(&mut whole, &optimiser, &steps(), &trial.origins, 4);
        let (mut origins, mut gradient) = (&trial.origins[..], trial.weights.clone());
        for (step, loss) in steps().iter().zip(losses) {
            assert_eq!(
                halves.gradient(origins.split_off(..step.windows).unwrap(), step.noise, &mut gradient),
                Ok(loss)
            );
            halves.descend(&optimiser, step, &gradient).unwrap();
            idle.descend(&optimiser, step, &gradient).unwrap();
            if step.number == 2 {
                assert!(halves.shares().instructions.iter().any(|&share| share != 1.0));
            }
        }
        assert_eq!(states(&halves, &trial), states(&whole, &trial));
        assert_eq!(states(&idle, &trial), states(&whole, &trial));
    }
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn neither_streaming_nor_reuse_nor_the_length_of_a_run_changes_a_bit() {
    let ((trial, program), limits) = (network(), Way::Small.limits());
    let ways = [
        (limits, 9),
        (limits, 1),
        (Limits { frame_bytes: 0, ..limits }, 9),
        (Limits { spacious_bytes: 0, ..limits }, 4),
    ];
    let results = ways.map(|(limits, run_len)| {
        let mut plan = plan(&trial, &program, BATCH, limits, Precision::F32);
        assert_eq!(plan.storage.frame().unwrap().is_streamed(), limits.frame_bytes == 0);
        (train(&mut plan, &ADAM, &steps(), &trial.origins, run_len), states(&plan, &trial))
    });
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn a_fit_that_is_profiled_and_resumed_on_another_thread_keeps_its_bits() {
    let ((trial, program), steps) = (network(), steps());
    for way in [Way::Small, Way::Large] {
        let [mut whole, mut first, mut second] =
            [(); 3].map(|()| plan(&trial, &program, BATCH, way.limits(), Precision::F32));
        train(&mut whole, &ADAM, &steps, &trial.origins, 9);
        train(&mut first, &ADAM, &steps[..1], &trial.origins, 9);
        assert_eq!(first.shares().instructions.len(), program.instructions.len());
        train(&mut first, &ADAM, &steps[1..2], &trial.origins[BATCH..], 9);
        STATES
            .into_iter()
            .zip(states(&first, &trial))
            .for_each(|(state, values)| second.write(state, &values).unwrap());
        let rest = || train(&mut second, &ADAM, &steps[2..], &trial.origins[2 * BATCH..], 9);
        std::thread::scope(|scope| scope.spawn(rest).join().unwrap());
        assert!(states(&second, &trial) == states(&whole, &trial), "{way:?}");
    }
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn a_batch_that_is_too_large_for_the_arena_runs_in_parts() {
    let (trial, program) = network();
    let mut whole = usual(&trial, &program);
    let arena_bytes = whole.storage.layout.arena_bytes() / 6;
    let mut parts = plan(&trial, &program, BATCH, Limits { arena_bytes, ..Way::Small.limits() }, Precision::F32);
    assert!(parts.storage.layout.part < BATCH && whole.storage.layout.part == BATCH);
    let losses = [&mut parts, &mut whole].map(|plan| train(plan, &ADAM, &steps(), &trial.origins, 9));
    assert!(distance(&losses[0], &losses[1]) < 1e-4, "{losses:?}");
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn nothing_is_updated_from_a_loss_that_is_not_finite_or_after_it() {
    // The last row of the table is infinite, and only the window at `bad` reads it.
    let mut trial = trial("an embedding", 0, |graph: &mut Graph| {
        let table = matrix(graph, LEVELS + 1, 2);
        graph.penalise(table, ..LEVELS, .., Shrinkage::Squared, 0.1);
        graph.embedding(CODES, Span::future(1), table, 0.0)
    });
    trial.weights[2 * LEVELS] = 1e30;
    let origin_of = |code: usize| trial.frame.column(CODES).iter().rposition(|&own| own == code as f32).unwrap() as u32;
    let (program, good, bad) = (trial.program(true), origin_of(0), origin_of(LEVELS - 1));
    let step = |number| Step { number, windows: 1, rate: 0.01, momentum: 0.9, penalty: 1.0, noise: 0 };
    let (steps, mut origins) = ((1..=MAX_RUN as u64 + 4).map(step).collect::<Vec<_>>(), vec![good; MAX_RUN + 4]);
    let [mut halted, mut spared] = [(); 2].map(|()| usual(&trial, &program));

    train(&mut spared, &ADAM, &steps[..MAX_RUN + 1], &origins, 100);
    origins[MAX_RUN + 1] = bad;
    assert_eq!(halted.train(&ADAM, &steps, &origins, &mut vec![0.0; steps.len()]), Ok(MAX_RUN + 1));
    assert!(states(&halted, &trial) == states(&spared, &trial));
    // The next run starts afresh, with no gradient left over.
    let after =
        [halted, spared].map(|mut plan| (train(&mut plan, &ADAM, &steps[..2], &origins, 2), states(&plan, &trial)));
    assert!(after[0] == after[1]);
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn a_forward_pass_gives_the_cpus_results_and_loss_on_each_frame() {
    let (mut trial, _) = network();
    let program = trial.graph.forward_with_loss(&[trial.output, trial.output], trial.loss);
    let (mut gpu, len) = (usual(&trial, &program), 2 * trial.graph.shape(trial.output).len(trial.origins.len()));
    for seed in 0..2 {
        trial.frame = frame(&mut Random::new(seed, 1)).into();
        gpu.bind(trial.frame.clone()).unwrap();
        let [got, again, expected] = [true, true, false].map(|on_gpu| {
            let (mut cpu, mut out) = (on_cpu(&trial, &program), vec![0.0; len]);
            let plan: &mut dyn Plan = if on_gpu { &mut gpu } else { &mut *cpu };
            (plan.forward(&trial.origins, &mut out).unwrap(), out)
        });
        assert!(got == again && distance(&got.1, &expected.1) < 2e-5 && distance(&[got.0], &[expected.0]) < 2e-5);
    }
    assert_eq!(gpu.forward(&[0], &mut vec![0.0; len]).unwrap_err().kind(), ErrorKind::Internal);
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn a_forecast_takes_only_the_memory_that_its_calls_need() {
    let ((trial, _), Cuda { kernels, limits, .. }) = (network(), Cuda::open(0, Precision::F32).unwrap());
    let (program, width) = (trial.program(false), trial.graph.shape(trial.output).len(1));
    let (mut plan, expected) =
        (CudaPlan::new(kernels, &program, 20, limits, false).unwrap(), trial.values(Way::Small, 80));
    plan.bind(trial.frame.clone()).unwrap();
    plan.write(State::Weights, &trial.weights).unwrap();
    for (windows, part) in [(1, 1), (3, 4), (2, 4), (80, 20)] {
        let mut out = vec![0.0; windows * width];
        plan.forward(&trial.origins[..windows], &mut out).unwrap();
        assert!(plan.storage.layout.part == part && distance(&out, &expected[..out.len()]) < 1e-6, "{windows} windows");
    }
}

#[test]
#[ignore = "make test-stand-in runs it"]
fn bf16_stays_near_f32() {
    // An older card has no bf16, and says so.
    if let Err(error) = Cuda::open(0, Precision::Bf16) {
        return assert!(error.message().contains("use `f32`"), "{error}");
    }
    let (trial, program) = network();
    let losses = [Precision::Bf16, Precision::F32].map(|precision| {
        train(&mut plan(&trial, &program, BATCH, Way::Large.limits(), precision), &ADAM, &steps(), &trial.origins, 9)
    });
    assert!(distance(&losses[0], &losses[1]) < 0.02, "{losses:?}");
}
