//! The optimisers and the penalties, on every instruction set.

use crate::device::cpu::isa::Isa;
use crate::device::cpu::optimiser::{Buffers, Shrink, Squares, Update};
use crate::device::{Optimiser, Rule, Step};
use crate::graph::{Graph, Shrinkage};
use crate::random::Random;

#[test]
fn every_optimiser_agrees_with_its_reference() {
    for rule in [Rule::Sgd, Rule::Adam { decoupled: true }, Rule::Adam { decoupled: false }] {
        let results = Isa::available().map(|isa| {
            let mut random = Random::new(2, 0);
            let [mut weights, mut gradient, mut first, mut second] = [[0f32; 37]; 4];
            let paces: [f32; 37] = std::array::from_fn(|at| (1 + at % 3) as f32);
            for number in 1..=20 {
                gradient.fill_with(|| random.normal() as f32);
                let mut squares = 0.0;
                isa.run(&Squares, (&gradient[..], &mut squares));
                let optimiser = Optimiser { rule, weight_decay: 0.1, clip_norm: Some(6.0) };
                let update = Update::new(
                    &optimiser,
                    &Step { number, windows: 1, rate: 0.05, momentum: 0.8, penalty: 0.0, noise: 0 },
                    squares,
                );
                isa.run(
                    &update,
                    Buffers {
                        weights: &mut weights,
                        gradient: &gradient,
                        first: &mut first,
                        second: &mut second,
                        paces: &paces,
                    },
                );
            }
            weights
        });
        let results: Vec<_> = results.collect();
        for weights in &results {
            assert!(
                weights.iter().zip(results.last().unwrap()).all(|(a, b)| (a - b).abs() < 1e-5 && *a != 0.0),
                "{rule:?}"
            );
        }
    }
}

/// The minimum of `(w − centre)² / 2` plus each penalty is known by hand.
#[test]
fn penalties_lead_every_optimiser_to_their_minimum() {
    let centres: [f32; 11] = [-2.0, -0.4, 0.0, 0.1, 0.4, 0.6, 2.0, 2.0, 2.0, 2.0, -2.0];
    // Where w + 0.5 / (1 + w) = |centre|.
    let root = |centre: f32| (centre - 1.0 + ((centre + 1.0).powi(2) - 2.0).max(0.0).sqrt()).max(0.0) / 2.0;
    let minima: [(Shrinkage, &dyn Fn(f32) -> f32); 4] = [
        (Shrinkage::Absolute { free: 0.0 }, &|size| (size - 0.5).max(0.0)),
        (Shrinkage::Absolute { free: 0.3 }, &|size| size.min((size - 0.5).max(0.3))),
        (Shrinkage::Logarithmic { knee: 1.0 }, &root),
        (Shrinkage::Squared, &|size| size / 2.0),
    ];
    for ((kind, minimum), rule) in
        minima.into_iter().flat_map(|case| [Rule::Sgd, Rule::Adam { decoupled: true }].map(|rule| (case, rule)))
    {
        let mut graph = Graph::default();
        let parameter = graph.parameter("p".into(), 1, centres.len());
        graph.penalise(parameter, .., .., kind, 0.5);
        for isa in Isa::available() {
            let [mut weights, mut gradient, mut first, mut second] = [[0f32; 11]; 4];
            let paces: [f32; 11] = std::array::from_fn(|at| 1.0 + (at % 2) as f32 / 2.0);
            for number in 1..=3000 {
                (0..11).for_each(|at| gradient[at] = weights[at] - centres[at]);
                let step = Step { number, windows: 1, rate: 0.01, momentum: 0.8, penalty: 1.0, noise: 0 };
                let update = Update::new(&Optimiser { rule, weight_decay: 0.0, clip_norm: None }, &step, 0.0);
                let buffers = Buffers {
                    weights: &mut weights,
                    gradient: &gradient,
                    first: &mut first,
                    second: &mut second,
                    paces: &paces,
                };
                isa.run(&update, buffers);
                isa.run(&Shrink::new(&update, &graph.penalties()[0]), (&mut weights[..], &second[..], &paces[..]));
            }
            for (weight, centre) in weights.into_iter().zip(centres) {
                let expected = minimum(centre.abs()).copysign(centre);
                let tolerance = if expected == 0.0 { 0.0 } else { 2e-3 };
                assert!((weight - expected).abs() <= tolerance, "{kind:?}, {rule:?}: {weight} should be {expected}");
            }
        }
    }
}
