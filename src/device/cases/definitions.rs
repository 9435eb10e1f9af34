//! Every case against its definition in f64.

use super::{Subject, trials};
use crate::random::Random;

pub(in crate::device) fn values_match_their_definitions<S: Subject>() {
    for trial in trials() {
        let exact = trial.graph.evaluate(&trial.wide_weights(), &trial.frame, &trial.origins, None);
        for (subject, batch_size) in S::plans(&trial) {
            for (got, &expected) in trial.values(subject, batch_size).into_iter().zip(&exact[trial.output]) {
                trial.assert_close(subject, got, expected, expected.abs());
            }
        }
    }
}

pub(in crate::device) fn gradients_match_finite_differences<S: Subject>() {
    const NUDGE: f64 = 1e-7;
    let mut random = Random::new(1, 0);
    for trial in trials().filter(|trial| trial.trains) {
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
        for (subject, batch_size) in S::plans(&trial) {
            let (loss, gradient) = subject.differentiate(&trial, batch_size, 0);
            trial.assert_close(subject, loss, exact[trial.loss][0], exact[trial.loss][0]);
            for (direction, slope) in &slopes {
                let terms = gradient.iter().zip(direction).map(|(&gradient, way)| f64::from(gradient) * way);
                trial.assert_close(
                    subject,
                    terms.clone().sum::<f64>() as f32,
                    *slope,
                    terms.map(|term| term * term).sum::<f64>().sqrt(),
                );
            }
        }
    }
}
