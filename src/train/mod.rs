//! Training: the loop that the host advances, and all that surrounds it.

pub(crate) mod archive;
mod catalogue;
mod checkpoint;
mod clock;
mod compare;
mod course;
mod descent;
mod direct;
mod feed;
mod fingerprint;
pub(crate) mod fleet;
mod history;
mod logs;
mod method;
mod parallel;
mod profile;
mod profiling;
mod progress;
mod range_test;
mod regimen;
mod report;
mod schedule;
mod scorer;
mod setup;
mod signals;
mod split;
mod start;
#[cfg(test)]
mod tests;
mod trainer;
mod validation;
mod windows;

pub use compare::Comparison;
pub(crate) use course::Summary;
pub use profile::Profile;
pub(crate) use progress::Budget;
pub use progress::{Phase, Progress};
pub(crate) use report::Fitted;
pub(crate) use scorer::Scorer;
pub(crate) use start::{Start, continued};
pub(crate) use trainer::Fit;
pub(crate) use windows::Windows;
