//! Long windows, and their augmentation.

use std::sync::Arc;

use super::{AGES, Case, ROWS, VALUES, frame};
use crate::device::cpu::isa::Isa;
use crate::device::cpu::plan::CpuPlan;
use crate::device::{Optimiser, Plan, Rule, State, Step};
use crate::graph::{Augmentation, Fate, Graph, History, Loss, Reuse};
use crate::loader::Span;
use crate::random::Random;
use crate::threads::Threads;

const AUGMENTATION: Augmentation = Augmentation { share: 0.7, mask: 0.5, mix: 0.25 };

pub(super) const FORWARD: &[Case] = &[("history, which only training augments", |parts| {
    let span = Span { back: parts.span.back + ROWS, len: parts.span.len + ROWS };
    let both = [(false, Some(AUGMENTATION)), (true, None)].map(|(flags, augmentation)| {
        parts.graph.history(History { column: VALUES, ages: AGES, span, flags, augmentation })
    });
    parts.graph.concat(&both)
})];

/// One plain step on the squared distance from the window takes a row of weights from zero to the window.
#[test]
fn augmented_windows_match_their_definition() {
    let (frame, mut changed) = (Arc::new(frame(&mut Random::new(2, 0))), 0);
    for len in [1, 2, 7, 64, 150] {
        let span = Span { back: len - 1, len };
        let op = History { column: VALUES, ages: AGES, span, flags: false, augmentation: Some(AUGMENTATION) };
        let mut graph = Graph::default();
        let (window, row) = (graph.history(op), graph.parameter("row".into(), 1, len));
        let (nothing, one) = (graph.zeros(graph.shape(window)), graph.constant(vec![1.0; len], 1));
        let any = graph.constant(vec![0.0; len * len], len);
        let [guess, weights] = [row, one].map(|bias| graph.affine(nothing, any, bias));
        let loss = graph.loss(Loss::Squared, guess, window, weights);
        let (isa, program) = (Isa::available().next().unwrap(), graph.forward_and_backward(loss));
        for (noise, origin) in (0..ROWS as u32).step_by(19).chain([ROWS as u32 - 1]).enumerate() {
            let mut plan = CpuPlan::new(isa, Threads::ONE, &program, 1, Reuse::On).unwrap();
            plan.bind(frame.clone()).unwrap();
            let mut weights = graph.zero_weights().unwrap();
            plan.write(State::Weights, &weights).unwrap();
            let (rate, noise) = (len as f64 / 2.0, noise as u64);
            let step = Step { number: 1, windows: 1, rate, momentum: 0.0, penalty: 0.0, noise };
            let optimiser = Optimiser { rule: Rule::Sgd, weight_decay: 0.0, clip_norm: None };
            assert_eq!(plan.train(&optimiser, &[step], &[origin], &mut [0.0]), Ok(1));
            plan.read(State::Weights, &mut weights).unwrap();
            let expected = op.exactly(&frame, origin, Some(noise));
            changed += usize::from(expected != op.exactly(&frame, origin, None));
            for (&got, expected) in weights.iter().zip(expected) {
                assert!((f64::from(got) - expected).abs() < 2e-5, "{len} at {origin}: {got} should be {expected}");
            }
        }
    }
    assert!(changed > 30, "{changed}");
}

#[test]
fn windows_and_frequencies_are_changed_at_their_rates() {
    let draws = (0..2000).filter_map(|origin| AUGMENTATION.draw(5, origin, ROWS));
    let fates: Vec<Fate> = draws.flat_map(|(_, fates)| fates.take(10)).collect();
    for (fate, share) in [(Fate::Mixed, 0.25), (Fate::Masked, 0.375), (Fate::Kept, 0.375)] {
        let found = fates.iter().filter(|&&other| other == fate).count() as f64 / 20_000.0;
        assert!((found - 0.7 * share).abs() < 0.02, "{fate:?}: {found}");
    }
}
