//! Windows worked out by hand. tests/peers/loaders holds the source to a live peer.

use serde_json::{Value, json};

use super::*;
use crate::loader::{Batch, Element};
use crate::random::Random;

fn array<T: Element>(name: &str, shape: &[usize], values: &[T]) -> HostArray {
    HostArray::new(name.into(), T::DTYPE, shape.to_vec(), bytemuck::cast_slice(values.to_vec().leak()))
}

/// Series 0 has times 10 to 15. Series 1 has times 0, 1, 4 and 5. The first column of `x` is the target, and the second
/// the time.
fn arrays(spans: &[[i32; 3]]) -> Vec<HostArray> {
    let time: [i64; 10] = [10, 11, 12, 13, 14, 15, 0, 1, 4, 5];
    let target = [1.0, 3.0, 5.0, 11.0, 9.0, 7.0, 20.0, 21.0, 24.0, 25.0];
    let x: Vec<f32> = target.iter().zip(time).flat_map(|(&target, time)| [target, time as f32]).collect();
    let part = |name, at: usize| array(name, &[spans.len()], &spans.iter().map(|span| span[at]).collect::<Vec<_>>());
    vec![
        array("x", &[10, 2], &x),
        array::<i64>("code", &[10], &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]),
        array::<f64>("key", &[2], &[0.5, 1.5]),
        array::<i64>("zero", &[1], &[0]),
        array::<f32>("pair", &[2], &[-1.0, -2.0]),
        array("time", &[10], &time),
        part("first", 0),
        part("last", 1),
        part("series", 2),
    ]
}

fn source(spans: &[[i32; 3]], split: Value, edits: Value) -> Result<SpanSource> {
    let tracks = json!([{"array": 0, "past": true, "future": true}, {"array": 1, "past": true, "future": true}]);
    let spec = json!({"split": split, "tracks": tracks, "labels": [2], "edits": edits});
    SpanSource::new(arrays(spans), serde_json::from_value(spec).unwrap())
}

fn split(min_past: usize, max_future: usize) -> Value {
    json!({"min_past": min_past, "max_future": max_future})
}

fn at(track: usize, column: usize) -> Value {
    json!({"track": track, "column": column})
}

/// A batch of every span.
struct Gathered(SpanSource, Batch);

impl Gathered {
    fn new(source: Result<SpanSource>, draws: Option<&[f32]>) -> Result<Self> {
        let (source, draws) = (source?, draws.map(<[f32]>::to_vec));
        let request = Request { items: (0..source.items()).collect(), draws, random: Random::new(0, 0) };
        Batch::requested(&source, &request).map(|batch| Self(source, batch))
    }

    fn get<T: Element>(&self, name: &str) -> &[T] {
        self.1.arrays[self.0.fields.iter().position(|field| field.name == name).unwrap()].values()
    }

    fn longs(&self, name: &str) -> &[i64] {
        self.get(name)
    }

    /// A column of `x`, the pasts and then the futures.
    fn column(&self, column: usize) -> Vec<f32> {
        [self.get::<f32>("past_x"), self.get("future_x")].concat().into_iter().skip(column).step_by(2).collect()
    }
}

#[test]
fn each_side_is_padded_to_the_longest_in_the_batch() {
    let spans = [[0, 4, 0], [3, 5, 0], [6, 9, 1]];
    let source = source(&spans, split(2, 2), json!([])).unwrap();
    assert_eq!(Batch::of(&source, &[1, 1]).unwrap().arrays[0].shape, [2, 2, 2]);
    let batch = Gathered::new(Ok(source), None).unwrap();
    assert_eq!(batch.longs("past_length"), [3, 2, 4]);
    assert_eq!(batch.longs("future_length"), [2, 1, 2]);
    assert_eq!(batch.longs("past_code"), [1, 2, 3, 0, 4, 5, 0, 0, 7, 8, 8, 8]);
    assert_eq!(batch.longs("future_code"), [4, 5, 6, 0, 9, 10]);
    assert_eq!(batch.longs("future_time"), [13, 14, 15, 16, 4, 5]);
    assert_eq!(batch.get::<f64>("key"), [0.5, 0.5, 1.5]);
}

#[test]
fn gaps_are_filled_and_the_time_is_drawn_through_them() {
    let edits = json!([
        {"kind": "line", "output": at(0, 1)},
        {"kind": "set", "output": at(1, 0), "steps": "gaps", "values": 3},
    ]);
    let batch = Gathered::new(source(&[[6, 9, 1]], split(1, 3), edits), None).unwrap();
    assert_eq!(batch.column(0), [20.0, 21.0, 21.0, 21.0, 24.0, 25.0]);
    assert_eq!(batch.column(1), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_eq!([batch.longs("past_code"), batch.longs("future_code")], [[7, 8, 0], [0, 9, 10]]);
}

#[test]
fn draws_shorten_the_past_from_its_start() {
    let edits = json!([{"kind": "set", "output": at(1, 0), "steps": "cold_start", "values": 3}]);
    // Half of five spare steps rounds to the even two.
    let batch = Gathered::new(source(&[[0, 5, 0]; 3], split(0, 1), edits), Some(&[1.0, 0.5, 0.0])).unwrap();
    assert_eq!(batch.longs("past_length"), [5, 2, 0]);
    assert_eq!(batch.longs("past_code"), [1, 2, 3, 4, 5, 4, 5, 0, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(batch.longs("future_code"), [6, 6, 0]);
    assert_eq!(batch.longs("future_time"), [15, 12, 10]);
}

#[test]
fn the_earliest_origin_cuts_the_future() {
    for (overstate, stated) in [(false, 1), (true, 3)] {
        let split = json!({"min_past": 1, "max_future": 3, "earliest_origin": 15, "overstate_future": overstate});
        let batch = Gathered::new(source(&[[0, 5, 0]; 2], split, json!([])), Some(&[0.5, 0.0])).unwrap();
        assert_eq!(batch.longs("past_length"), [5, 1]);
        assert_eq!(batch.longs("future_length"), [1, stated]);
        assert_eq!(batch.longs("future_code"), [6, 6]);
    }
}

#[test]
fn positions_lengths_and_given_values_are_written() {
    let edits = json!([
        {"kind": "distance", "output": at(0, 0), "unit": 4},
        {"kind": "past_length", "output": at(0, 1), "full": 4},
        {"kind": "set", "output": at(0, 1), "steps": "future", "values": 4},
    ]);
    let batch = Gathered::new(source(&[[0, 4, 0]], split(1, 2), edits), None).unwrap();
    assert_eq!(batch.column(0), [-0.75, -0.5, -0.25, 0.0, 0.25]);
    assert_eq!(batch.column(1), [0.5, 0.5, 0.5, -1.0, -2.0]);
}

#[test]
fn a_window_is_scaled_by_its_past_alone() {
    let standard = json!({"name": "standard", "vectorised": true, "vectorised_with_gaps": true});
    let robust = json!({"name": "robust", "lower": 0.25, "middle": 0.5, "upper": 0.75});
    // The past is 1, 3, 5, 11, 9.
    let cases = [
        (json!({"method": standard, "centered": true}), [5.8, 17.2f32.sqrt()]),
        (json!({"method": standard, "centered": true, "center_steps": 2, "scale_steps": 3}), [10.0, 3.055_050_4]),
        (json!({"method": standard, "centered": false, "scale_steps": 9}), [0.0, 17.2f32.sqrt()]),
        (json!({"method": robust, "centered": true}), [5.0, 3.0]),
        (json!({"method": robust, "centered": true, "center_steps": 4, "scale_steps": 1}), [7.0, f32::EPSILON]),
        (json!({"method": robust, "centered": true, "center_steps": 1, "scale_steps": 4}), [9.0, 2.5]),
        (json!({"method": {"name": "identity"}, "centered": true}), [0.0, 1.0]),
    ];
    let near = |a: f32, b: f32| (a - b).abs() <= 1e-6 * b.abs();
    for (scaler, [center, scale]) in cases {
        let edits = json!([
            {"kind": "fit", "input": at(0, 0), "scaler": scaler, "report": "scale"},
            {"kind": "rescale", "input": at(0, 0), "output": at(0, 0)},
            {"kind": "statistic", "output": at(0, 1), "statistic": "center", "shift": 1, "unit": 2},
        ]);
        let batch = Gathered::new(source(&[[0, 5, 0]], split(1, 1), edits), None).unwrap();
        let found = batch.get::<f32>("scale");
        assert!(near(found[0], center) && near(found[1], scale), "{scaler}: {found:?}");
        assert!(near(batch.column(0)[5], (7.0 - center) / scale), "{scaler}");
        assert!(batch.column(1).iter().all(|&value| near(value, (center - 1.0) / 2.0)), "{scaler}");
    }
}

#[test]
fn every_order_of_summing_counts_each_value_once() {
    let method = json!({"name": "standard", "vectorised": true, "vectorised_with_gaps": false});
    let scaler: scaler::Scaler = serde_json::from_value(json!({"method": method, "centered": true})).unwrap();
    for has_gaps in [false, true] {
        // Small whole numbers sum exactly.
        for count in (1..200).chain([511, 512, 513, 1023, 1024, 1100, 8191, 8192, 9000]) {
            let mut values: Vec<f32> = (0..count).map(|step| (step * step % 31) as f32).collect();
            let mean = values.iter().sum::<f32>() / count as f32;
            assert_eq!(scaler.fit(&mut values, has_gaps)[0], mean, "{count} values");
        }
        assert!(scaler.fit(&mut [], has_gaps).iter().all(|value| value.is_nan()));
    }
}

#[test]
fn a_bad_description_is_named() {
    let set = |steps, values| json!([{"kind": "set", "output": at(0, 0), "steps": steps, "values": values}]);
    let robust = json!({"method": {"name": "robust", "lower": 0, "middle": 0.5, "upper": 75}, "centered": true});
    let cases = [
        ([0, 10, 0], json!([]), "span 0: rows 0 to 10 are not among the 10"),
        ([3, 2, 0], json!([]), "rows 3 to 2"),
        ([0, 1, 0], json!([]), "leave no future"),
        ([0, 5, 2], json!([]), "`key` has no entry for series 2"),
        ([0, 5, -1], json!([]), "`key` has no entry for series -1"),
        ([0, 5, 0], json!([{"kind": "line", "output": at(0, 2)}]), "column 2 of track 0"),
        ([0, 5, 0], json!([{"kind": "line", "output": at(1, 0)}]), "`code` as float32"),
        ([0, 5, 0], json!([{"kind": "fit", "input": at(0, 0), "scaler": robust}]), "between 0 and 1"),
        ([0, 5, 0], set("all", 3), "`x` as int64"),
        ([0, 5, 0], set("all", 9), "no array 9"),
        ([0, 5, 0], set("past", 4), "span 0: `pair` has 2 values for 4 steps"),
    ];
    for (span, edits, expected) in cases {
        let error = Gathered::new(source(&[span], split(2, 2), edits), None).err().unwrap();
        assert!(error.message().contains(expected), "{error}");
    }
}
