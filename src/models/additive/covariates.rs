//! The effects of covariates that are known ahead: a weight for a number, an effect for each
//! category, or a network that reads each step's numbers.

use super::Additive;
use super::builder::{Builder, Curve, Layers, Term};
use super::roles::Regressor;
use crate::config::{FutureNetwork, Mode};
use crate::dataset::Role;
use crate::graph::{Graph, Read, Shrinkage, Tensor};
use crate::loader::{Coding, Column, Source, Span};
use crate::models::Blueprint;

/// Biases spread the units' kinks over the inputs' range. From zero, all would bend at one point.
const BIAS_SPREAD: f64 = 0.5;

/// The covariates that one network reads, which all have its mode.
pub(super) struct NetworkGroup<'a> {
    pub(super) name: &'a str,
    pub(super) inputs: Vec<Regressor<'a>>,
}

/// The part of a network that all outputs share.
#[derive(Clone)]
pub(super) struct Network {
    name: String,
    mode: Mode,
    /// Each input's name and column.
    inputs: Vec<(String, Column)>,
    layers: Layers,
}

impl Additive {
    /// The future and static covariates that are linear, and the groups that networks read.
    pub(super) fn known_regressors<'a>(&self, blueprint: &'a Blueprint) -> (Vec<Regressor<'a>>, Vec<NetworkGroup<'a>>) {
        let config = &blueprint.config.model;
        let (mut linear, mut groups) = (Vec::new(), Vec::<NetworkGroup>::new());
        for regressor in self.regressors(blueprint).filter(|regressor| regressor.role != Role::Past) {
            if config.future_layers.is_empty() || regressor.role == Role::Static || regressor.levels().is_some() {
                linear.push(regressor);
                continue;
            }
            let name = match (config.future_network, regressor.term.mode) {
                (FutureNetwork::Separate, _) => regressor.name,
                (_, Mode::Additive) => "additive",
                (_, Mode::Multiplicative) => "multiplicative",
            };
            match groups.iter_mut().find(|group| group.name == name) {
                Some(group) => group.inputs.push(regressor),
                None => groups.push(NetworkGroup { name, inputs: vec![regressor] }),
            }
        }
        (linear, groups)
    }
}

impl Network {
    /// A row for each step of each window: its inputs, and the last hidden layer.
    fn read(&self, graph: &mut Graph, span: Span) -> (Tensor, Tensor) {
        let column = |&(_, column): &(String, Column)| {
            let values = graph.gather(column, span, Read::Value);
            graph.reshape(values, 1)
        };
        let columns: Vec<Tensor> = self.inputs.iter().map(column).collect();
        let inputs = graph.concat(&columns);
        (inputs, self.layers.apply(graph, inputs))
    }

    /// The network's output or, with `chosen`, the sum of those inputs times their coefficients.
    fn term(&self, name: &str, output: Tensor, chosen: Option<Tensor>) -> Term {
        let network = self.clone();
        let curve: Curve = Box::new(move |graph, span| {
            let (inputs, hidden) = network.read(graph, span);
            let mut effect = graph.linear(hidden, output);
            if let Some(chosen) = chosen {
                let effects = graph.multiply(effect, inputs, 1.0);
                effect = graph.linear(effects, chosen);
            }
            graph.reshape(effect, span.len)
        });
        Term { name: format!("future_{name}"), mode: self.mode, curve }
    }
}

impl Builder<'_> {
    pub(super) fn future_networks(&mut self) -> Vec<Network> {
        let (widths, (_, groups)) = (&self.config.future_layers, self.additive.known_regressors(self.blueprint));
        let network = |NetworkGroup { name, inputs }: NetworkGroup| {
            let layers = self.layers(&format!("future_hidden.{name}"), inputs.len(), widths, BIAS_SPREAD);
            for (first, (row, input)) in layers.first_weights().into_iter().cycle().zip(inputs.iter().enumerate()) {
                self.graph.penalise(first, row..=row, .., Shrinkage::LASSO, input.term.penalty / widths[0] as f64);
            }
            let column =
                |input: &Regressor| (input.name.to_owned(), self.recipe.column(Source::Covariate(input.index)));
            Network {
                name: name.to_owned(),
                mode: inputs[0].term.mode,
                inputs: inputs.iter().map(column).collect(),
                layers,
            }
        };
        groups.into_iter().map(network).collect()
    }

    pub(super) fn known_covariates(&mut self, networks: &[Network]) -> Vec<Term> {
        let (linear, _) = self.additive.known_regressors(self.blueprint);
        let mut terms: Vec<Term> = linear.iter().map(|regressor| self.linear_term(regressor)).collect();
        terms.extend(networks.iter().flat_map(|network| self.network_terms(network)));
        terms
    }

    fn linear_term(&mut self, regressor: &Regressor) -> Term {
        let count = regressor.levels().map_or(1, |levels| levels.len().max(1));
        let weights = self.weights(&format!("covariate.{}", regressor.name), count, false);
        self.shrink(&weights, 0..count, Shrinkage::LASSO, regressor.term.penalty / count as f64);
        let (column, weights) = (self.recipe.column(Source::Covariate(regressor.index)), weights.row);
        let curve: Curve = match regressor.coding {
            Coding::Scaled(_) => Box::new(move |graph, span| graph.covariate(column, span, weights)),
            Coding::Levels(_) => Box::new(move |graph, span| graph.lookup(column, span, weights)),
        };
        Term { name: regressor.component(), mode: regressor.term.mode, curve }
    }

    fn network_terms(&mut self, network: &Network) -> Vec<Term> {
        let (name, width) =
            (format!("future.{}", network.name), self.config.future_layers.last().map_or(0, |&last| last));
        if self.config.future_network != FutureNetwork::Coefficients {
            return vec![network.term(&network.name, self.parameter(&name, width, 1), None)];
        }
        let count = network.inputs.len();
        let output = self.parameter(&name, width, count);
        if !self.itemised {
            return vec![network.term(&network.name, output, Some(self.graph.constant(vec![1.0; count], count)))];
        }
        let term = |(own, (name, _)): (usize, &(String, Column))| {
            let chosen = self.graph.constant((0..count).map(|input| f32::from(input == own)).collect(), count);
            network.term(name, output, Some(chosen))
        };
        network.inputs.iter().enumerate().map(term).collect()
    }
}
