//! From a dataset to batches: scaled rows, and the order in which their windows are drawn.
//!
//! Windows are never stored. A [`Frame`] holds each row once, and a batch is a list of origins,
//! which are row numbers in it.
//!
//! For a host's own model, a [`Loader`] copies the items of a [`BatchSource`], such as [`Windows`], into arrays.

mod axis;
mod batch;
mod encoding;
mod epochs;
mod events;
mod frame;
mod host;
mod layout;
mod lookahead;
mod order;
mod permutation;
mod pool;
mod pooled;
mod position;
mod prefetch;
mod recipe;
mod recoding;
mod sampler;
mod samples;
mod scale;
mod seasons;
mod source;
mod spans;
#[cfg(test)]
mod tests;
mod window_scale;
mod windows;

pub(crate) use axis::Axis;
pub(crate) use batch::{Array, Batch, Slot};
pub(crate) use encoding::{Coding, Encoding, Identity, Scaling};
pub(crate) use epochs::{Epoch, Loader};
#[cfg(test)]
pub(crate) use events::Mark;
pub(crate) use events::{EventTable, Occasions, Tally, Timetable, holidays_near};
pub(crate) use frame::{Column, EventsId, FeatureTable, Frame, Span, TableId, copy_window, or_zero};
pub(crate) use host::HostArray;
pub(crate) use layout::{Layout, Reach};
pub(crate) use recipe::{Recipe, Rows, Source};
pub(crate) use recoding::Recoding;
pub(crate) use sampler::{Sampler, Stratum};
pub(crate) use samples::Samples;
pub(crate) use scale::Scale;
pub(crate) use seasons::Season;
pub(crate) use source::{BatchSource, DType, Element, Field, Request, Weights};
pub(crate) use spans::SpanSource;
pub(crate) use window_scale::WindowScale;
pub(crate) use windows::Windows;
