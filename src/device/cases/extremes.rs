//! Distributions far from the ordinary, held against SciPy, and their draws against their quantiles.

use super::given::{Given, NUMBERS};
use super::{Subject, Trial};
use crate::graph::Distribution::{self, NegativeBinomial, Normal, StudentT};
use crate::graph::{Draw, Quantile, Tensor};
use crate::random::Random;

const ALL: [Distribution; 3] = [Normal, StudentT, NegativeBinomial];

/// One window with `count` distributions alike, in the unit 1.
fn distributions(given: &mut Given, distribution: Distribution, arguments: [f32; 3], count: usize) -> [Tensor; 2] {
    let row: Vec<f32> = arguments[..distribution.arguments()].iter().flat_map(|&value| vec![value; count]).collect();
    [given.rows(&row, row.len()), given.rows(&[0.0, 1.0], 2)]
}

fn likelihood(distribution: Distribution, arguments: [f32; 3], target: f32, weight: f32) -> Trial {
    let mut given = Given::default();
    let distributions = distributions(&mut given, distribution, arguments, 1);
    let [target, weight] = [target, weight].map(|value| given.rows(&[value], 1));
    let loss = given.graph.likelihood(distribution, distributions, target, weight);
    given.finish(loss)
}

fn quantile<S: Subject>(distribution: Distribution, arguments: [f32; 3], level: f64) -> f32 {
    let mut given = Given::default();
    let distributions = distributions(&mut given, distribution, arguments, 1);
    let quantile = given.graph.quantile(Quantile { distribution, level }, distributions);
    given.finish(quantile).values(S::reference(), 1)[0]
}

fn draws(distribution: Distribution, arguments: [f32; 3], count: usize, seed: u64) -> Trial {
    let mut given = Given::default();
    let distributions = distributions(&mut given, distribution, arguments, count);
    let draws = given.graph.draw(Draw { distribution, seed, keys: NUMBERS }, distributions);
    given.finish(draws)
}

/// The argument that makes a width 1.
const UNIT: f32 = 0.541_323_3;

pub(in crate::device) fn likelihoods_keep_their_digits<S: Subject>() {
    // The arguments, the target, and then the cost and its slopes in 50 digits, from mpmath.
    let cases: [(Distribution, [f32; 3], f32, [f64; 4]); 14] = [
        (StudentT, [0.0, 1.0, -20.0], 3.0, [3.23747, -0.722931, -0.650637, 8.79979e-11]),
        (StudentT, [0.0, -12.0, 2.0], 1000.0, [81.6616, -0.00512693, -3.54926, 15.3371]),
        (StudentT, [1.0, 1.0, 300.0], -4.0, [8.29496, 2.7755, -7.16857, 0.000462433]),
        (StudentT, [0.0, 2.0, 1000000.0], 5.0, [4.43676, -1.10525, -1.8744, 4.62178e-12]),
        (StudentT, [0.0, 0.0, 100000000.0], 0.5, [0.812597, -1.04068, 0.346001, -4.42482e-17]),
        (NegativeBinomial, [-12.0, 3.0, 0.0], 0.0, [2.17797e-5, 1.87311e-5, 6.80537e-6, 0.0]),
        (NegativeBinomial, [-12.0, 3.0, 0.0], 40.0, [17.4816, -0.860031, -1.89703, 0.0]),
        (NegativeBinomial, [3.0, 13.0, 0.0], 2000000.0, [15.1685, -0.539979, -1.47207, 0.0]),
        (NegativeBinomial, [3.0, 13.0, 0.0], 1.0, [38.517, 12.071, 3.04858, 0.0]),
        (NegativeBinomial, [400.0, 9.0, 0.0], 3400000.0, [13.4275, -0.0490661, -19.5909, 0.0]),
        (NegativeBinomial, [1000000.0, 0.0, 0.0], 1003000.0, [10.4221, -0.00149913, -1500.0, 0.0]),
        (NegativeBinomial, [10000000.0, -14.0, 0.0], 11.0, [2.51854, -2.68471e-7, -2.68471, 0.0]),
        (NegativeBinomial, [2.0, -60.0, 0.0], 3.0, [178.479, -0.909225, -3.0, 0.0]),
        (NegativeBinomial, [2.0, 60.0, 0.0], 0.5, [127.176, 52.617, 2.12693, 0.0]),
    ];
    for ((distribution, arguments, target, expected), subject) in
        cases.into_iter().flat_map(|case| S::available().map(move |subject| (case, subject)))
    {
        let (cost, slopes) = likelihood(distribution, arguments, target, 1.0).gradient(subject, 1, 0, 0);
        for (got, expected) in [cost].into_iter().chain(slopes).zip(expected) {
            let close = (f64::from(got) - expected).abs() <= 5e-5 * expected.abs() + 1e-6;
            assert!(
                close,
                "{distribution:?} {arguments:?} of {target} on {}: {got} should be {expected}",
                subject.name()
            );
        }
    }
}

/// Finite values of every size.
fn wild(random: &mut Random) -> f32 {
    const SIZES: [f32; 10] = [0.0, 1e-30, 1e-9, 0.3, 5.0, 45.0, 100.0, 1e6, 1e20, f32::MAX];
    SIZES[random.below(SIZES.len())] * [1.0, -1.0][random.below(2)]
}

/// `build` gets a wild distribution for each of many windows, with a wild scale.
fn wild_trial(distribution: Distribution, build: impl FnOnce(&mut Given, [Tensor; 2], Tensor) -> Tensor) -> Trial {
    const WINDOWS: usize = 2000;
    let (mut given, mut random) = (Given::default(), Random::new(4, 0));
    let mut values = |cols: usize| (0..WINDOWS * cols).map(|_| wild(&mut random)).collect::<Vec<f32>>();
    let (arguments, mut scales, targets) = (values(distribution.arguments()), values(2), values(1));
    scales.chunks_mut(2).for_each(|scale| scale[1] = scale[1].abs().max(f32::MIN_POSITIVE));
    let distributions = [given.rows(&arguments, distribution.arguments()), given.rows(&scales, 2)];
    let targets = given.rows(&targets, 1);
    let result = build(&mut given, distributions, targets);
    given.finish(result)
}

pub(in crate::device) fn costs_and_gradients_are_finite_for_any_finite_values<S: Subject>() {
    for distribution in ALL {
        let trial = wild_trial(distribution, |given, distributions, targets| {
            let weights = given.rows(&[1.0; 2000], 1);
            given.graph.likelihood(distribution, distributions, targets, weights)
        });
        for subject in S::available() {
            let (cost, slopes) = trial.gradient(subject, 64, 0, 0);
            assert!(
                slopes.iter().chain([&cost]).all(|value| value.is_finite()),
                "{distribution:?} on {}",
                subject.name()
            );
        }
    }
}

pub(in crate::device) fn quantiles_and_draws_of_any_finite_values_are_numbers<S: Subject>() {
    for distribution in ALL {
        let trial = wild_trial(distribution, |given, distributions, _| {
            let [low, high] =
                [0.01, 0.8].map(|level| given.graph.quantile(Quantile { distribution, level }, distributions));
            let draw = given.graph.draw(Draw { distribution, seed: 0, keys: NUMBERS }, distributions);
            given.graph.concat(&[low, high, draw])
        });
        for subject in S::available() {
            for row in trial.values(subject, 64).chunks(3) {
                assert!(row[0] <= row[1] && !row[2].is_nan(), "{distribution:?} on {}: {row:?}", subject.name());
            }
        }
    }
}

pub(in crate::device) fn a_nan_comes_through_unless_its_weight_is_zero<S: Subject>() {
    for (distribution, subject) in ALL.into_iter().flat_map(|kind| S::available().map(move |subject| (kind, subject))) {
        for target in [f32::NAN, f32::INFINITY, -1e30] {
            let (cost, slopes) = likelihood(distribution, [1.0; 3], target, 0.0).gradient(subject, 1, 0, 0);
            assert!(slopes.iter().chain([&cost]).all(|&value| value == 0.0));
        }
        for which in 0..distribution.arguments() {
            let mut arguments = [1.0; 3];
            arguments[which] = f32::NAN;
            assert!(likelihood(distribution, arguments, 1.0, 1.0).gradient(subject, 1, 0, 0).0.is_nan());
            assert!(quantile::<S>(distribution, arguments, 0.3).is_nan());
            assert!(draws(distribution, arguments, 1, 0).values(subject, 1)[0].is_nan());
        }
    }
}

pub(in crate::device) fn quantiles_match_scipy<S: Subject>() {
    // `t.ppf(level, 2 + soft(c))`.
    for (c, level, expected) in [
        (-30.0, 0.9, 1.885_617_7),
        (-30.0, 1e-6, -707.103_63),
        (0.0, 0.025, -3.397_744),
        (1.0, 0.999, 8.905_126),
        (3.0, 0.6, 0.267_045_04),
        (3.0, 0.5, 0.0),
        (10.0, 0.5001, 0.000_255_933_6),
        (100.0, 0.1, -1.289_906_5),
        (5000.0, 0.99999, 4.268_984_6),
        (1e8, 0.975, 1.959_964f64),
    ] {
        let got = f64::from(quantile::<S>(StudentT, [0.0, UNIT, c], level));
        assert!((got - expected).abs() <= 1e-6 * expected.abs(), "t with {c} at {level}: {got} should be {expected}");
    }
    // `nbinom.ppf(level, soft(a), 1 / (1 + exp(b)))`.
    for (a, b, level, expected) in [
        (-8.0, 0.0, 0.9, 0.0),
        (-3.0, 5.0, 0.99, 159.0),
        (2.0, 3.0, 0.1, 11.0),
        (2.0, 4.5, 0.999, 859.0),
        (5.0, 6.0, 0.5, 1887.0),
        (1.0, 12.0, 0.05, 19_822.0),
        (1.0, 12.0, 0.95, 582_378.0),
        (-2.0, 12.0, 0.5, 429.0),
        (3.0, 25.0, 0.9, 388_085_688_885.0),
        (300.0, 2.0, 0.025, 1957.0),
        (8000.0, 5.0, 0.5, 1_187_256.0),
        (20_000.0, 3.0, 0.975, 407_434.0),
        (1e6, 0.0, 0.001, 995_634.0),
        (1e8, -15.0, 0.9, 38.0),
        (1e8, -10.0, 0.1, 4454.0f64),
    ] {
        let got = f64::from(quantile::<S>(NegativeBinomial, [a, b, 0.0], level));
        assert!((got - expected).abs() <= 2e-7 * expected, "counts of {a}, {b} at {level}: {got} should be {expected}");
    }
}

pub(in crate::device) fn draws_fall_below_each_quantile_as_often_as_they_should<S: Subject>() {
    const COUNT: usize = 20_000;
    for (distribution, arguments) in [
        (Normal, [3.0, 2.0, 0.0]),
        (StudentT, [-1.0, 0.0, -3.0]),
        (StudentT, [0.0, 1.0, 1e7]),
        (NegativeBinomial, [-1.0, 2.0, 0.0]),
        (NegativeBinomial, [3.0, 0.0, 0.0]),
        (NegativeBinomial, [1e4, -6.0, 0.0]),
        (NegativeBinomial, [2.0, 21.0, 0.0]),
    ] {
        let draws = draws(distribution, arguments, COUNT, 1).values(S::available().next().unwrap(), 1);
        for level in [0.002, 0.05, 0.3, 0.5, 0.8, 0.99] {
            let quantile = quantile::<S>(distribution, arguments, level);
            let [below, up_to] = [f32::lt, f32::le]
                .map(|counts| draws.iter().filter(|draw| counts(draw, &quantile)).count() as f64 / COUNT as f64);
            let slack = 4.0 * (level * (1.0 - level) / COUNT as f64).sqrt();
            assert!(
                (below - slack..up_to + slack).contains(&level),
                "{distribution:?} {arguments:?}: {below} at {level}"
            );
        }
    }
}

/// A seed's forecast must not change from one release or CPU to the next.
pub(in crate::device) fn the_sequence_of_draws_is_fixed<S: Subject>() {
    let sequences: [(Distribution, [f32; 3], [f32; 3]); 4] = [
        (Normal, [0.0, UNIT, 0.0], [0.671_685_5, -0.671_685_5, -0.213_429_33]),
        (StudentT, [0.0, UNIT, 1.0], [0.725_161_6, -0.725_161_6, -0.245_723_04]),
        (NegativeBinomial, [0.0, 2.0, 0.0], [0.0, 3.0, 0.0]),
        (NegativeBinomial, [5.0, 4.0, 0.0], [94.0, 133.0, 168.0]),
    ];
    for (distribution, arguments, start) in sequences {
        let trial = draws(distribution, arguments, 35, 7);
        let reference = trial.values(S::reference(), 1);
        for subject in S::available() {
            let values = trial.values(subject, 1);
            for (&got, &expected) in values.iter().zip(&reference).chain(values.iter().zip(&start)) {
                trial.assert_close(subject, got, expected.into(), 1.0);
            }
            assert!(distribution == NegativeBinomial || values.chunks_exact(2).all(|pair| pair[0] == -pair[1]));
        }
        assert_ne!(draws(distribution, arguments, 35, 8).values(S::reference(), 1), reference);
    }
}
