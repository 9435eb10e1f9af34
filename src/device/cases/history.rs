//! Long windows, and their augmentation.

use std::sync::Arc;

use super::{AGES, Case, ROWS, Subject, Trial, VALUES, frame};
use crate::graph::{Augmentation, Fate, Graph, History, Loss};
use crate::loader::Span;
use crate::random::Random;

const AUGMENTATION: Augmentation = Augmentation { share: 0.7, mask: 0.5, mix: 0.25 };

pub(super) const FORWARD: &[Case] = &[("history, which only training augments", |parts| {
    let span = Span { back: parts.span.back + ROWS, len: parts.span.len + ROWS };
    let both = [(false, Some(AUGMENTATION)), (true, None)].map(|(flags, augmentation)| {
        parts.graph.history(History { column: VALUES, ages: AGES, span, flags, augmentation })
    });
    parts.graph.concat(&both)
})];

/// The gradient of a row of zeros, in its squared distance from the window, shows the window.
pub(in crate::device) fn augmented_windows_match_their_definition<S: Subject>() {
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
        let (name, weights, frame) = (format!("{len} rows"), graph.zero_weights().unwrap(), frame.clone());
        let mut trial = Trial { name, trains: true, graph, output: window, loss, weights, frame, origins: Vec::new() };
        for (noise, origin) in (0u64..).zip((0..ROWS as u32).step_by(19).chain([ROWS as u32 - 1])) {
            trial.origins = vec![origin];
            let (_, slopes) = trial.gradient(S::available().next().unwrap(), 1, noise, 0);
            let expected = op.exactly(&trial.frame, origin, Some(noise));
            changed += usize::from(expected != op.exactly(&trial.frame, origin, None));
            for (got, expected) in slopes.iter().map(|slope| -slope * len as f32 / 2.0).zip(expected) {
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
