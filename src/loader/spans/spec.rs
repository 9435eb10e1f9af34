//! What a host says about its arrays, as JSON. `array` and `values` are places in its list of arrays.
//!
//! ```text
//! {"split": {"min_past": 12, "max_future": 6},
//!  "tracks": [{"array": 4, "past": true, "future": true}],
//!  "labels": [5],
//!  "edits": [{"kind": "distance", "output": {"track": 0, "column": 2}, "unit": 24}]}
//! ```
//!
//! A batch has the fields of the tracks, the labels and the reports, then `past_length`, `future_length` and
//! `future_time`. scaler.rs defines an edit's `scaler`.
//!
//! `ferrocast_epoch_submit` may give a draw from 0 to 1 for each span. The window then keeps `min_past` steps of its
//! past and that share of the rest, unless the steps that it would drop fit in the room left under `max_future`.
//! `future_time` still counts from the span's first time, by the length of the past.

use serde::Deserialize;

use super::scaler::Scaler;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Spec {
    pub(super) split: Split,
    pub(super) tracks: Vec<Track>,
    /// Arrays with an entry for each series. A window gets its series' entry, under the array's name.
    #[serde(default)]
    pub(super) labels: Vec<usize>,
    /// Applied to each window, in this order.
    #[serde(default)]
    pub(super) edits: Vec<Edit>,
}

/// Where the origin falls in a span. The future is as long as these bounds allow.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Split {
    pub(super) min_past: usize,
    pub(super) max_future: usize,
    /// No future starts before this time.
    #[serde(default)]
    pub(super) earliest_origin: Option<i64>,
    /// Adds the steps that a draw takes from the past to the stated length of the future, though no rows follow.
    /// Some hosts' models were trained on such lengths.
    #[serde(default)]
    pub(super) overstate_future: bool,
}

/// An array of shape [rows] or [rows, columns], which gives the fields `past_NAME` and `future_NAME`.
/// One that gives neither is there for edits to read.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Track {
    pub(super) array: usize,
    pub(super) past: bool,
    pub(super) future: bool,
}

/// A column of one of the tracks.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Place {
    pub(super) track: usize,
    pub(super) column: usize,
}

/// A change to a window that cannot be made to the rows beforehand. All but `Set` work on float32.
#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Edit {
    /// Writes one value to all of these steps, or one to each. `values` has the track's type.
    Set { output: Place, steps: Steps, values: usize },
    /// In a span with gaps, draws a straight line from the first value to the last.
    Line { output: Place },
    /// Writes each step's distance from the origin, over `unit`.
    Distance { output: Place, unit: f32 },
    /// Writes the length of the past, on a scale from -1 for none to 1 for `full`.
    PastLength { output: Place, full: f64 },
    /// Finds a centre and a scale from the past, for the edits that follow, and for the field `report`.
    Fit { input: Place, scaler: Scaler, report: Option<String> },
    /// Writes the input less that centre, over that scale.
    Rescale { input: Place, output: Place },
    /// Writes that centre or scale, less `shift`, over `unit`.
    Statistic { output: Place, statistic: Statistic, shift: f64, unit: f64 },
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Steps {
    All,
    Past,
    Future,
    /// Those that have no row.
    Gaps,
    /// All of a window that has no past, and none of any other.
    ColdStart,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Statistic {
    Center,
    Scale,
}
