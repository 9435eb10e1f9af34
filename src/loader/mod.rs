//! From a dataset to batches: scaled rows, and the order in which their windows are drawn.
//!
//! Windows are never stored. A [`Frame`] holds each row once, and a batch is a list of origins,
//! which are row numbers in it.

mod encoding;
mod frame;
mod layout;
mod recipe;
mod sampler;
mod seasons;
mod spellings;

pub(crate) use encoding::{Coding, Encoding, Identity};
pub(crate) use frame::{Column, FeatureTable, Frame, Span, TableId};
pub(crate) use layout::{Layout, Reach};
pub(crate) use recipe::{Axis, Recipe, Rows, Source};
pub(crate) use sampler::Sampler;
pub(crate) use seasons::Season;
