//! What a model is trained on: the point forecast's loss plus a pinball loss for each quantile, or a
//! likelihood. Each is a weighted mean over the steps.

use super::Blueprint;
use crate::config::LossKind;
use crate::graph::{Graph, Loss, Read, Tensor};
use crate::loader::{Column, Recipe, Source, Span};

pub(crate) struct Objective {
    pub(crate) total: Tensor,
    /// The loss to validate on, unless it follows from the outputs by the criterion.
    pub(crate) held_out: Option<Tensor>,
    pub(crate) criterion: Criterion,
}

#[derive(Clone)]
pub(crate) struct Criterion {
    /// One for each output.
    pub(crate) losses: Vec<Loss>,
    pub(crate) target: Column,
    pub(crate) weight: Column,
}

impl Criterion {
    pub(super) fn new(blueprint: &Blueprint, recipe: &mut Recipe) -> Self {
        let train = &blueprint.config.train;
        let point = match train.loss {
            LossKind::Huber => Loss::Huber { delta: train.huber_delta as f32 },
            LossKind::Mse => Loss::Squared,
            LossKind::Mae => Loss::Absolute,
            LossKind::Pinball => Loss::Pinball { quantile: 0.5 },
        };
        let quantiles =
            blueprint.trained_quantiles().iter().map(|&quantile| Loss::Pinball { quantile: quantile as f32 });
        Self {
            losses: [point].into_iter().chain(quantiles).collect(),
            target: recipe.column(Source::Target),
            weight: recipe.column(Source::Weight { recent: train.recent_weight, start: train.recent_start }),
        }
    }

    /// The targets over `span`, and their weights.
    pub(super) fn truth(&self, graph: &mut Graph, span: Span) -> [Tensor; 2] {
        [self.target, self.weight].map(|column| graph.gather(column, span, Read::Value))
    }

    pub(super) fn sum(&self, graph: &mut Graph, outputs: &[Tensor], [targets, weights]: [Tensor; 2]) -> Tensor {
        let terms: Vec<Tensor> = self
            .losses
            .iter()
            .zip(outputs)
            .map(|(&loss, &output)| graph.loss(loss, output, targets, weights))
            .collect();
        graph.sum(&terms)
    }
}
