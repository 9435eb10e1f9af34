//! The two ways to find the weights, and what the training loop asks of either.

use super::clock::Clock;
use super::course::Course;
use super::descent::Descent;
use super::direct::Direct;
use super::progress::Budget;
use super::trainer::Position;
use crate::config::{Config, Solver};
use crate::error::{Result, Warning};
use crate::graph::Graph;
use crate::threads::Threads;

pub(super) enum Method {
    Descent(Box<Descent>),
    Direct(Direct),
}

/// The parts of a trainer that a method reads and moves on.
pub(super) struct Run<'a> {
    pub(super) config: &'a Config,
    pub(super) graph: &'a Graph,
    pub(super) course: &'a mut Course,
    pub(super) position: &'a mut Position,
    pub(super) weights: &'a mut Vec<f32>,
    pub(super) last_good: &'a mut Vec<f32>,
    pub(super) warnings: &'a mut Vec<Warning>,
    pub(super) clock: &'a mut Clock,
    pub(super) budget: &'a mut Budget,
}

/// Where a run ended.
pub(super) enum Stop {
    Midway,
    EpochEnd,
    /// At a loss that is not finite.
    Loss(f32),
}

impl Method {
    pub(super) fn advance(&mut self, run: Run) -> Result<Stop> {
        match self {
            Self::Descent(descent) => descent.advance(run),
            Self::Direct(direct) => direct.advance(run),
        }
    }

    /// The threads within which [`Self::advance`] must run.
    pub(super) fn threads(&self, course: &Course) -> Threads {
        match self {
            Self::Descent(descent) => descent.plan.threads(course.batch_size),
            Self::Direct(_) => Threads::ONE,
        }
    }

    pub(super) fn solver(&self) -> Solver {
        match self {
            Self::Descent(_) => Solver::Gradient,
            Self::Direct(_) => Solver::Direct,
        }
    }
}
