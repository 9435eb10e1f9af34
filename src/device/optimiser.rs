//! The update of the weights, as every device must make it.

pub(super) const BETA_2: f64 = 0.999;

/// The update that a step makes, as PyTorch defines each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rule {
    /// With `decoupled` weight decay it is AdamW.
    Adam {
        decoupled: bool,
    },
    Sgd,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Optimiser {
    pub(crate) rule: Rule,
    pub(crate) weight_decay: f64,
    /// The largest norm that the whole gradient may have.
    pub(crate) clip_norm: Option<f64>,
}

/// One gradient step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// Counted from 1.
    pub(crate) number: u64,
    pub(crate) windows: usize,
    pub(crate) rate: f64,
    /// SGD's momentum, or Adam's β₁.
    pub(crate) momentum: f64,
    /// The share of the program's penalties that applies.
    pub(crate) penalty: f64,
    /// Decides what dropout drops.
    pub(crate) noise: u64,
}

/// One step's numbers. Every rule is a case of
///
/// ```text
/// g = clipped gradient + decay × w
/// m = momentum × m + intake × g
/// v = β₂ × v + (1 − β₂) × g²
/// w = shrink × w − rate × m × pace / (√v × unbias + ε)    (SGD takes m alone)
/// ```
#[derive(Clone, Copy)]
pub(super) struct Coefficients {
    pub(super) decay: f32,
    pub(super) momentum: f32,
    pub(super) intake: f32,
    pub(super) shrink: f32,
    pub(super) rate: f32,
    pub(super) unbias: f32,
    /// The rate at which penalties then move the weights, before Adam divides it.
    pub(super) pull: f64,
}

impl Coefficients {
    #[inline]
    pub(super) fn new(optimiser: &Optimiser, step: &Step) -> Self {
        let warmed = |beta: f64| 1.0 - beta.powi(step.number.min(i32::MAX as u64) as i32);
        let (decay, shrink) = match optimiser.rule {
            Rule::Adam { decoupled: true } => (0.0, 1.0 - step.rate * optimiser.weight_decay),
            _ => (optimiser.weight_decay, 1.0),
        };
        let (intake, rate, pull) = match optimiser.rule {
            // SGD's momentum adds gradients up, where Adam's averages them.
            Rule::Sgd => (1.0, step.rate, step.rate / (1.0 - step.momentum).max(1e-3)),
            Rule::Adam { .. } => (1.0 - step.momentum, step.rate / warmed(step.momentum), step.rate),
        };
        Self {
            decay: decay as f32,
            momentum: step.momentum as f32,
            intake: intake as f32,
            shrink: shrink as f32,
            rate: rate as f32,
            unbias: warmed(BETA_2).sqrt().recip() as f32,
            pull: pull * step.penalty,
        }
    }
}
