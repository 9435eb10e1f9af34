//! The terms that read the past: the auto-regression, and the lags of past covariates. Each is
//! linear in some features, which all outputs share, and gives the whole horizon at once.

use super::builder::Builder;
use super::roles::Regressor;
use crate::dataset::Role;
use crate::graph::{Read, Shrinkage, Tensor};
use crate::loader::{Source, Span};
use crate::models::Component;

/// NeuralProphet's. Weights above this size are nearly free, so strong lags keep their strength.
const AR_KNEE: f32 = 1.0 / (3.0 * std::f32::consts::E);

pub(super) struct Features {
    component: String,
    /// The name of each output's matrix of features × horizon.
    parameter: String,
    values: Tensor,
    /// The penalty on each step's column of that matrix.
    penalty: Option<(Shrinkage, f64)>,
}

impl Builder<'_> {
    pub(super) fn auto_regression(&mut self, explained: Tensor) -> Features {
        let (config, sparse) = (self.config, Shrinkage::Logarithmic { knee: AR_KNEE });
        let residual = self.graph.residual(self.recipe.column(Source::Target), Span::past(config.ar_lags()), explained);
        let layers = self.layers("ar", config.ar_lags(), &config.ar_layers, 0.0);
        if let Some(first) = layers.first_weights() {
            self.graph.penalise(first, .., .., sparse, config.ar_penalty / config.horizon as f64);
        }
        // As in NeuralProphet, this penalty is summed over the outputs. The others are means.
        let penalty = config.ar_layers.is_empty().then_some((sparse, config.ar_penalty));
        Features { component: "ar".into(), parameter: "ar".into(), values: layers.apply(self.graph, residual), penalty }
    }

    pub(super) fn past_covariates(&mut self) -> Vec<Features> {
        let (mut features, mut costs) = (Vec::new(), Vec::new());
        for regressor in self.additive.regressors(self.blueprint).filter(|regressor| regressor.role == Role::Past) {
            let (column, lags) = (self.recipe.column(Source::Covariate(regressor.index)), regressor.lags(self.config));
            let reads = regressor.past_reads();
            let cost = regressor.term.penalty / (lags * reads.len().max(1)) as f64;
            for (parameter, read) in reads {
                let values = self.graph.gather(column, Span::past(lags), read);
                let penalty = Some((Shrinkage::LASSO, self.each_output(cost)));
                features.push(Features { component: regressor.component(), parameter, values, penalty });
                costs.push((lags, cost));
            }
        }
        let widths = &self.config.past_layers;
        if widths.is_empty() || features.is_empty() {
            return features;
        }

        let inputs = self.graph.concat(&features.iter().map(|features| features.values).collect::<Vec<_>>());
        let layers = self.layers("past_hidden", self.graph.shape(inputs).cols, widths, 0.0);
        let mut row = 0;
        for (first, (lags, cost)) in layers.first_weights().into_iter().cycle().zip(costs) {
            self.graph.penalise(first, row..row + lags, .., Shrinkage::LASSO, cost / widths[0] as f64);
            row += lags;
        }
        let values = layers.apply(self.graph, inputs);
        vec![Features { component: "past".into(), parameter: "past".into(), values, penalty: None }]
    }

    /// What each set of features adds to the output in hand.
    pub(super) fn heads(&mut self, history: &[Features], horizon: usize) -> Vec<Component> {
        let mut parts: Vec<Component> = Vec::new();
        for features in history {
            let weights = self.parameter(&features.parameter, self.graph.shape(features.values).cols, horizon);
            if let Some((kind, strength)) = features.penalty {
                self.graph.penalise(weights, .., .., kind, strength / horizon as f64);
            }
            let value = self.graph.linear(features.values, weights);
            match parts.last_mut().filter(|last| self.itemised && last.name == features.component) {
                Some(levels_so_far) => levels_so_far.value = self.graph.sum(&[levels_so_far.value, value]),
                None => parts.push(Component { name: features.component.clone(), value }),
            }
        }
        parts
    }
}

impl Regressor<'_> {
    /// What is read from a past covariate, and the name of its weights: a number's value, or an
    /// indicator for each category.
    pub(super) fn past_reads(&self) -> Vec<(String, Read)> {
        let level = |code: usize| (format!("past_level.{code}.{}", self.name), Read::Indicator(code as f32));
        match self.levels() {
            None => vec![(format!("past.{}", self.name), Read::Value)],
            Some(levels) => (0..levels.len()).map(level).collect(),
        }
    }
}
