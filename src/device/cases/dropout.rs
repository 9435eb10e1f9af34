//! What only training does: dropout, and codes that count as unknown.

use super::given::{Given, NUMBERS};
use super::{Subject, Trial};
use crate::graph::{Loss, Shape, Tensor};
use crate::loader::Span;

const WINDOWS: usize = 300;
const COLS: usize = 43;
const RATE: f32 = 0.3;

/// The mean square of `values`.
fn finish(mut given: Given, values: Tensor) -> Trial {
    let (zeros, ones) = (given.graph.zeros(Shape::batch(COLS)), given.rows(&[1.0; WINDOWS * COLS], COLS));
    let loss = given.graph.loss(Loss::Squared, values, zeros, ones);
    given.finish(loss)
}

fn input(at: usize) -> f32 {
    1.0 + (at % 7) as f32
}

/// The sum of so many dropouts of one input.
fn dropouts(count: usize) -> Trial {
    let mut given = Given::default();
    let values = given.rows(&(0..WINDOWS * COLS).map(input).collect::<Vec<_>>(), COLS);
    let terms: Vec<Tensor> = (0..count).map(|_| given.graph.dropout(values, RATE)).collect();
    let sum = given.graph.sum(&terms);
    finish(given, sum)
}

fn dropped(trial: &Trial, subject: impl Subject, batch_size: usize, noise: u64) -> Vec<bool> {
    trial.gradient(subject, batch_size, noise, 0).1.iter().map(|&slope| slope == 0.0).collect()
}

#[track_caller]
fn assert_rate(events: impl ExactSizeIterator<Item = bool>, rate: f32) {
    let count = events.len() as f32;
    let found = events.filter(|&event| event).count() as f32 / count;
    assert!((found - rate).abs() < 4.0 * (rate * (1.0 - rate) / count).sqrt(), "{found} should be {rate}");
}

pub(in crate::device) fn the_way_back_meets_the_same_mask<S: Subject>() {
    for (count, subject) in [1, 2].into_iter().flat_map(|count| S::available().map(move |subject| (count, subject))) {
        let trial = dropouts(count);
        let (loss, gradient) = trial.gradient(subject, WINDOWS, 5, 0);
        // Under one mask, the loss is a quadratic form of the input.
        let twice: f64 = gradient.iter().enumerate().map(|(at, slope)| f64::from(slope * input(at))).sum();
        trial.assert_close(subject, loss, twice / 2.0, twice);
        // Ops drop independently, and what they keep grows.
        assert_rate(gradient.iter().map(|&slope| slope == 0.0), RATE.powi(count as i32));
        let gain = |(at, slope): (usize, &f32)| (slope * (WINDOWS * COLS) as f32 / (2.0 * input(at))).sqrt();
        let largest = gradient.iter().enumerate().map(gain).fold(0.0, f32::max);
        trial.assert_close(subject, largest, (count as f32 / (1.0 - RATE)).into(), 1.0);
    }
}

pub(in crate::device) fn a_mask_depends_on_neither_the_device_nor_the_batch<S: Subject>() {
    let mut trial = dropouts(1);
    let expected = dropped(&trial, S::reference(), WINDOWS, 5);
    trial.origins.reverse();
    assert!(S::available().all(|subject| dropped(&trial, subject, 7, 5) == expected));
}

pub(in crate::device) fn neighbours_windows_and_steps_drop_independently<S: Subject>() {
    let (trial, subject) = (dropouts(1), S::available().next().unwrap());
    let [first, second] = [5, 6].map(|noise| dropped(&trial, subject, WINDOWS, noise));
    for other in [&first[1..], &first[2..], &first[8..], &first[COLS..], &second] {
        assert_rate(first.iter().zip(other).map(|(one, other)| one & other), RATE * RATE);
    }
}

pub(in crate::device) fn a_forecast_drops_nothing<S: Subject>() {
    let mut given = Given::default();
    let values = given.rows(&[2.0; COLS], COLS);
    let kept = given.graph.dropout(values, RATE);
    assert_eq!(given.finish(kept).values(S::reference(), 1), [2.0; COLS]);
}

pub(in crate::device) fn unknown_windows_train_the_first_row_of_an_embedding<S: Subject>() {
    let mut given = Given::default();
    let table = given.graph.parameter("table".into(), WINDOWS + 1, COLS);
    let terms =
        [given.graph.embedding(NUMBERS, Span::future(1), table, RATE), given.rows(&[1.0; WINDOWS * COLS], COLS)];
    let sum = given.graph.sum(&terms);
    let trial = finish(given, sum);
    let (_, expected) = trial.gradient(S::reference(), WINDOWS, 5, 0);
    let unknown = expected[COLS..].chunks(COLS).map(|row| row[0] == 0.0);
    assert_rate(unknown.clone(), RATE);
    let windows_in_first_row = expected[0] * (WINDOWS * COLS) as f32 / 2.0;
    assert_eq!(windows_in_first_row.round() as usize, unknown.filter(|&unknown| unknown).count());
    for subject in S::available() {
        // Only the first row is a sum, whose order may follow the parts of the batch.
        let (_, found) = trial.gradient(subject, 7, 5, 0);
        assert!(found[COLS..] == expected[COLS..], "{}", subject.name());
        assert!(found[..COLS].iter().zip(&expected).all(|(got, expected)| (got / expected - 1.0).abs() < 1e-5));
    }
}
