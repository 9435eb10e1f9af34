//! One model of a fleet. It keeps its weights and its scales, and shares the rest.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::memory;
use crate::models::{Blueprint, Outline, Particulars};
use crate::train::{Fitted, Summary};

/// What models that made the same choices share.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Form {
    pub(crate) outline: Outline,
    /// The name, rows and columns of each matrix.
    pub(super) parameters: Vec<(String, usize, usize)>,
    /// How many conformal offsets follow them.
    pub(super) offsets: usize,
}

pub(crate) struct Member {
    pub(crate) form: Arc<Form>,
    pub(crate) particulars: Particulars,
    /// The peak learning rate. The direct solver has none.
    pub(super) rate: Option<f64>,
    /// The form's matrices and offsets, end to end.
    pub(super) values: Vec<f32>,
}

fn shapes(graph: &Graph) -> impl Iterator<Item = (&String, usize, usize)> {
    graph.parameters().iter().map(|parameter| (&parameter.name, parameter.rows, parameter.cols))
}

impl Member {
    /// `latest` is the form of the one that was made before it.
    pub(super) fn new(
        blueprint: &Blueprint,
        graph: &Graph,
        [weights, offsets]: [&[f32]; 2],
        rate: Option<f64>,
        latest: &mut Option<Arc<Form>>,
    ) -> Result<Self> {
        let (outline, particulars) = blueprint.taken_apart();
        let form = latest.take().filter(|form| form.outline == outline).unwrap_or_else(|| {
            let parameters = shapes(graph).map(|(name, rows, cols)| (name.clone(), rows, cols)).collect();
            Arc::new(Form { outline, parameters, offsets: offsets.len() })
        });
        let mut values = memory::reserved(graph.parameter_count() + offsets.len(), "the fleet's parameters")?;
        graph.parameters().iter().for_each(|parameter| values.extend_from_slice(&weights[parameter.range()]));
        values.extend_from_slice(offsets);
        Ok(Self { form: latest.insert(form).clone(), particulars, rate, values })
    }

    pub(super) fn parameter_count(&self) -> usize {
        self.values.len() - self.form.offsets
    }

    pub(super) fn is_constant(&self) -> bool {
        self.particulars.identity().is_some_and(|identity| identity.scale.width == 0.0)
    }

    /// `common` is the fleet's.
    pub(crate) fn blueprint(&self, common: &Blueprint, id: &str) -> Blueprint {
        common.put_together(id, &self.form.outline, &self.particulars)
    }

    /// The whole model, given its [`Self::blueprint`] and a graph of that.
    pub(crate) fn fitted(&self, blueprint: Blueprint, graph: &Graph) -> Result<Fitted> {
        if !shapes(graph).eq(self.form.parameters.iter().map(|(name, rows, cols)| (name, *rows, *cols))) {
            return Err(Error::format("the fleet is damaged: a model's parameters do not match its settings"));
        }
        let (mut weights, mut values) = (graph.zero_weights()?, &self.values[..]);
        for cells in graph.parameters().iter().map(|parameter| parameter.range()) {
            let own;
            (own, values) = values.split_at(cells.len());
            weights[cells].copy_from_slice(own);
        }
        let summary = Summary { learning_rate: self.rate, ..Summary::untrained(self.parameter_count()) };
        Ok(Fitted { blueprint: Arc::new(blueprint), weights, offsets: values.to_vec(), summary })
    }

    /// The same, where no graph is at hand.
    pub(crate) fn whole(&self, common: &Blueprint, id: &str) -> Result<Fitted> {
        let blueprint = self.blueprint(common, id);
        let graph = blueprint.network().graph;
        self.fitted(blueprint, &graph)
    }
}
