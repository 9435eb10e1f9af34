//! What holds the weights back: the model's penalties, and weight decay. Each concerns one weight,
//! so all lie on the diagonal. Like the loss, they are summed over the rows here, not averaged.

use super::cost::Cost;
use super::kink::{Kink, Outlook};
use crate::error::Result;
use crate::graph::{Penalty, Shrinkage};
use crate::memory;

const WHAT: &str = "the direct solver";

/// A multiple of `|weight − corner|`.
struct Corner {
    unknown: usize,
    corner: f64,
    strength: f64,
    /// A logarithm is bounded by its tangent at the latest weight, which is an L1 penalty.
    knee: Option<f64>,
    multiple: f64,
    kink: Kink,
}

pub(super) struct Restraints {
    /// The weights that the fit starts from, and how strongly each is drawn back there.
    start: Vec<f64>,
    pub(super) ridge: Vec<f64>,
    /// The curvature of the squared penalties.
    squared: Vec<f64>,
    corners: Vec<Corner>,
}

impl Restraints {
    /// `cells` holds each unknown's place in `weights`.
    pub(super) fn new(penalties: &[Penalty], cells: &[usize], weights: &[f32], rows: usize) -> Result<Self> {
        let zeros = || memory::filled(cells.len(), 0.0, WHAT);
        let mut restraints = Self { start: zeros()?, ridge: zeros()?, squared: zeros()?, corners: Vec::new() };
        let mut unknowns = memory::filled(weights.len(), None, WHAT)?;
        for (unknown, &cell) in cells.iter().enumerate() {
            (restraints.start[unknown], unknowns[cell]) = (weights[cell].into(), Some(unknown));
        }
        let covered = |penalty: &Penalty| penalty.runs().flatten().filter_map(|cell| unknowns[cell]);
        let count = penalties.iter().map(|penalty| corners(penalty.kind).len() * covered(penalty).count()).sum();
        restraints.corners = memory::reserved(count, WHAT)?;
        for penalty in penalties {
            let (strength, corners) = (penalty.strength * rows as f64, corners(penalty.kind));
            let knee = if let Shrinkage::Logarithmic { knee } = penalty.kind { Some(knee.into()) } else { None };
            for unknown in covered(penalty) {
                if penalty.kind == Shrinkage::Squared {
                    restraints.squared[unknown] += 2.0 * strength;
                }
                restraints.corners.extend(corners.iter().map(|&corner| {
                    let strength = strength / corners.len() as f64;
                    Corner { unknown, corner, strength, knee, multiple: 0.0, kink: Kink::new(0.0, 1.0) }
                }));
            }
        }
        Ok(restraints)
    }

    pub(super) fn start(&self) -> &[f64] {
        &self.start
    }

    pub(super) fn has_kinks(&self) -> bool {
        !self.corners.is_empty()
    }

    /// Brings in the penalties with kinks, which count for nothing until then.
    pub(super) fn engage(&mut self, solution: &[f64], room: f64) {
        for corner in &mut self.corners {
            corner.kink = Kink::new(solution[corner.unknown] - corner.corner, room);
        }
        self.step(0.0, solution);
    }

    pub(super) fn curvatures(&self, diagonal: &mut [f64]) {
        for ((sum, ridge), squared) in diagonal.iter_mut().zip(&self.ridge).zip(&self.squared) {
            *sum = ridge + squared;
        }
        for Corner { unknown, multiple, kink, .. } in &self.corners {
            diagonal[*unknown] += multiple * kink.parabola(Cost::ABSOLUTE, 0.0).curvature;
        }
    }

    pub(super) fn add_gradient(&self, solution: &[f64], gap: f64, gradient: &mut [f64]) {
        for (at, sum) in gradient.iter_mut().enumerate() {
            *sum += self.ridge[at] * (solution[at] - self.start[at]) + self.squared[at] * solution[at];
        }
        for Corner { unknown, multiple, kink, .. } in &self.corners {
            gradient[*unknown] += multiple * kink.parabola(Cost::ABSOLUTE, gap).slope;
        }
    }

    pub(super) fn follow(&mut self, direction: &[f64], gap: f64, outlook: &mut Outlook) {
        for Corner { unknown, multiple, kink, .. } in &mut self.corners {
            kink.follow(Cost::ABSOLUTE, gap, direction[*unknown], *multiple, outlook);
        }
    }

    /// Keeps up with a step of `length` that has led to `solution`.
    pub(super) fn step(&mut self, length: f64, solution: &[f64]) {
        for Corner { unknown, corner, strength, knee, multiple, kink } in &mut self.corners {
            kink.step(length);
            kink.error = solution[*unknown] - *corner;
            *multiple = *strength / knee.map_or(1.0, |knee| knee + kink.error.abs());
        }
    }

    /// Puts the weights that a kink holds exactly on it.
    pub(super) fn snap(&self, solution: &mut [f64], size: f64) {
        for corner in self.corners.iter().filter(|corner| corner.kink.holds(Cost::ABSOLUTE, size)) {
            solution[corner.unknown] = corner.corner;
        }
    }
}

/// The weights at which a penalty has its kinks. It is the mean distance from them, but for a constant.
fn corners(kind: Shrinkage) -> Vec<f64> {
    match kind {
        Shrinkage::Absolute { free } if free > 0.0 => vec![-f64::from(free), free.into()],
        Shrinkage::Absolute { .. } | Shrinkage::Logarithmic { .. } => vec![0.0],
        Shrinkage::Squared => Vec::new(),
    }
}
