//! From a dataset to batches: scaled rows, and the order in which their windows are drawn.
//!
//! Windows are never stored. A [`Frame`] holds each row once, and a batch is a list of origins,
//! which are row numbers in it.

mod axis;
mod encoding;
mod events;
mod frame;
mod layout;
mod recipe;
mod sampler;
mod scale;
mod seasons;
mod spellings;

pub(crate) use axis::Axis;
pub(crate) use encoding::{Coding, Encoding, Identity, Scaling};
#[cfg(test)]
pub(crate) use events::Mark;
pub(crate) use events::{EventTable, Occasions, Timetable, holidays_near};
pub(crate) use frame::{Column, EventsId, FeatureTable, Frame, Span, TableId};
pub(crate) use layout::{Layout, Reach};
pub(crate) use recipe::{Recipe, Rows, Source};
pub(crate) use sampler::Sampler;
pub(crate) use scale::Scale;
pub(crate) use seasons::Season;
