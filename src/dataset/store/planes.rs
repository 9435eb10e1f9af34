//! The planes that each key has in the file of values, in order.

use crate::config::Duplicates;
use crate::dataset::grid::Merge;
use crate::dataset::schema::{Role, Schema};

/// In the first plane, the bits of the NaN that marks a step without a row. A row may come for it later.
pub(super) const GAP: u64 = 0x7ff8_0000_0000_0001;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Target(usize),
    Weight,
    /// One that is not static, by its place in the schema.
    Covariate(usize),
    /// How many rows each cell of an earlier plane is the mean of, so that later rows can join them.
    Tally(usize),
}

impl Content {
    pub(super) fn all(schema: &Schema, duplicates: Duplicates) -> Vec<Self> {
        let mut planes: Vec<Self> = (0..schema.targets.len()).map(Self::Target).collect();
        planes.extend(schema.weight.as_ref().map(|_| Self::Weight));
        let covariates = 0..schema.covariates.len();
        planes.extend(covariates.filter(|&c| schema.covariates[c].role != Role::Static).map(Self::Covariate));
        if duplicates != Duplicates::Error {
            let means = (0..planes.len()).filter(|&plane| planes[plane].merge(schema, duplicates) == Merge::Mean);
            planes.extend(means.map(Self::Tally).collect::<Vec<_>>());
        }
        planes
    }

    pub(super) fn merge(self, schema: &Schema, duplicates: Duplicates) -> Merge {
        match self {
            Self::Target(_) => Merge::of_targets(duplicates),
            Self::Covariate(c) if schema.covariates[c].categorical => Merge::Same,
            Self::Weight | Self::Covariate(_) => Merge::Mean,
            Self::Tally(_) => Merge::Sum,
        }
    }
}
