//! What is done with a fleet. `engine` forecasts, `fallback` stands in for a model that a series lacks, and `tables`
//! joins what each model says about itself.

mod engine;
mod fallback;
mod tables;

pub(super) use engine::{FleetEngine, Purpose, Verdict};
pub(super) use tables::{columns, component_names, describe, evaluate, explanation, listing};
