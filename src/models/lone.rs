//! The blueprint of a fit of one series, taken apart into what such fits often share and what they do not.

use serde::{Deserialize, Serialize};

use super::{Architecture, Blueprint};
use crate::loader::{Coding, Encoding, Identity, Scale, Scaling};

/// The choices that many series make alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub(crate) architecture: Architecture,
    scaling: Scaling,
    /// How many categories each covariate has.
    levels: Vec<Option<usize>>,
}

/// What one series' own rows decide.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Particulars {
    /// Its scale, and the steps of its first and last observation. A general model has none.
    target: Option<(f64, f64, i64, i64)>,
    /// The scale of its first fit, if a warm start changed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    typical: Option<Scale>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    size: Option<f32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    covariates: Vec<Coding>,
}

fn levels(covariates: &[Coding]) -> impl Iterator<Item = Option<usize>> {
    covariates.iter().map(|coding| coding.levels().map(<[_]>::len))
}

impl Particulars {
    pub(crate) fn identity(&self) -> Option<Identity> {
        let (shift, width, first, last) = self.target?;
        Some(Identity { code: Some(0), scale: Scale { shift, width }, first, last })
    }

    /// Whether those from a file are possible ones, for a model of `outline` in the fleet of `common`.
    pub(crate) fn are_sound(&self, outline: &Outline, common: &Blueprint) -> bool {
        let is_span = |Identity { first, last, .. }| {
            let len = last.checked_sub(first).and_then(|len| usize::try_from(len).ok());
            len.is_some_and(|len| common.schema.calendar.can_span(first, last, len + 1))
        };
        self.identity().map_or(common.is_general(), is_span)
            && levels(&self.covariates).eq(outline.levels.iter().copied())
    }
}

impl Blueprint {
    /// It must know one series at most.
    pub(crate) fn taken_apart(&self) -> (Outline, Particulars) {
        let (mut architecture, encoding) = (self.architecture.clone(), &self.encoding);
        let size = match &mut architecture {
            Architecture::Additive(additive) => additive.take_particulars(&self.config.model),
            Architecture::Deep(_) => None,
        };
        let identity = encoding.series.values().next();
        let particulars = Particulars {
            target: identity.map(|it| (it.scale.shift, it.scale.width, it.first, it.last)),
            typical: identity.filter(|identity| identity.scale != encoding.typical).map(|_| encoding.typical),
            size,
            covariates: encoding.covariates.clone(),
        };
        let levels = levels(&encoding.covariates).collect();
        (Outline { architecture, scaling: encoding.scaling.clone(), levels }, particulars)
    }

    /// The blueprint of the series `id`, with this one's settings and columns.
    pub(crate) fn put_together(&self, id: &str, outline: &Outline, particulars: &Particulars) -> Self {
        let (mut architecture, scaling) = (outline.architecture.clone(), outline.scaling.clone());
        if let (Architecture::Additive(additive), Some(size)) = (&mut architecture, particulars.size) {
            additive.set_size(size);
        }
        let encoding = match particulars.identity() {
            Some(identity) => {
                let typical = particulars.typical.unwrap_or(identity.scale);
                Encoding::lone(scaling, id, identity, typical, &particulars.covariates)
            }
            None => Encoding::anonymous(scaling),
        };
        Self { config: self.config.clone(), schema: self.schema.clone(), encoding, architecture }
    }

    /// Whether `other`, which has the same settings and columns and also one series, has the same graph and recipe.
    pub(crate) fn builds_like(&self, other: &Self) -> bool {
        let alike = match (&self.architecture, &other.architecture) {
            (Architecture::Additive(own), Architecture::Additive(its)) => own.builds_like(self, its, other),
            (own, its) => own == its,
        };
        alike
            && self.encoding.scaling == other.encoding.scaling
            && levels(&self.encoding.covariates).eq(levels(&other.encoding.covariates))
    }
}
