//! The loss that every model is trained on: the point forecast's, plus a pinball loss for each
//! quantile, each a weighted mean over the horizon.

use super::{Blueprint, reach};
use crate::config::LossKind;
use crate::graph::{Graph, Loss, Read, Tensor};
use crate::loader::{Column, Recipe, Source, Span};

pub(crate) struct Objective {
    pub(crate) total: Tensor,
    /// One for each output.
    pub(crate) losses: Vec<Loss>,
    pub(crate) target: Column,
    pub(crate) weight: Column,
}

impl Objective {
    pub(super) fn new(blueprint: &Blueprint, outputs: &[Tensor], graph: &mut Graph, recipe: &mut Recipe) -> Self {
        let train = &blueprint.config.train;
        let point = match train.loss {
            LossKind::Huber => Loss::Huber { delta: train.huber_delta as f32 },
            LossKind::Mse => Loss::Squared,
            LossKind::Mae => Loss::Absolute,
            LossKind::Pinball => Loss::Pinball { quantile: 0.5 },
        };
        let quantiles =
            blueprint.trained_quantiles().iter().map(|&quantile| Loss::Pinball { quantile: quantile as f32 });
        let losses: Vec<Loss> = [point].into_iter().chain(quantiles).collect();

        let (target, weight) = (
            recipe.column(Source::Target),
            recipe.column(Source::Weight { recent: train.recent_weight, start: train.recent_start }),
        );
        let future = Span::future(reach(&blueprint.config).horizon);
        let (targets, weights) = (graph.gather(target, future, Read::Value), graph.gather(weight, future, Read::Value));
        let terms: Vec<Tensor> =
            losses.iter().zip(outputs).map(|(&loss, &output)| graph.loss(loss, output, targets, weights)).collect();
        Self { total: graph.sum(&terms), losses, target, weight }
    }
}
