//! A deep model's graph while it is built, and the layers that several models have.

use foldhash::HashMap;

use super::Deep;
use crate::config::ModelConfig;
use crate::graph::{Graph, Initial, Shape, Tensor};
use crate::loader::Recipe;
use crate::models::Blueprint;

pub(super) struct Builder<'a> {
    pub(super) deep: &'a Deep,
    pub(super) blueprint: &'a Blueprint,
    pub(super) config: &'a ModelConfig,
    pub(super) lags: usize,
    pub(super) graph: Graph,
    pub(super) recipe: Recipe,
    parameters: HashMap<String, Tensor>,
}

/// PyTorch's usual start for a layer with so many inputs.
pub(super) fn usual_start(inputs: usize) -> Initial {
    Initial::Uniform((inputs as f64).sqrt().recip())
}

pub(super) const ZEROS: Initial = Initial::Ones(0..0);

impl<'a> Builder<'a> {
    pub(super) fn new(deep: &'a Deep, blueprint: &'a Blueprint) -> Self {
        let (config, graph, recipe) = (&blueprint.config.model, Graph::default(), Recipe::default());
        Self {
            deep,
            blueprint,
            config,
            lags: deep.geometry(config).lags,
            graph,
            recipe,
            parameters: HashMap::default(),
        }
    }

    pub(super) fn width(&self, tensor: Tensor) -> usize {
        self.graph.shape(tensor).cols
    }

    /// The rows that each window has.
    pub(super) fn steps(&self, tensor: Tensor) -> usize {
        self.graph.shape(tensor).rows(1)
    }

    /// A parameter is made when it is first named, so layers of one name share their weights.
    pub(super) fn parameter(&mut self, name: String, rows: usize, cols: usize, initial: Initial) -> Tensor {
        let graph = &mut self.graph;
        *self.parameters.entry(name).or_insert_with_key(|name| graph.parameter_from(name.clone(), rows, cols, initial))
    }

    pub(super) fn weights(&mut self, layer: &str, inputs: usize, outputs: usize) -> Tensor {
        self.parameter(format!("{layer}.weights"), inputs, outputs, usual_start(inputs))
    }

    pub(super) fn weights_and_bias(&mut self, layer: &str, inputs: usize, outputs: usize) -> [Tensor; 2] {
        [self.weights(layer, inputs, outputs), self.parameter(format!("{layer}.bias"), 1, outputs, usual_start(inputs))]
    }

    /// A layer with no bias.
    pub(super) fn project(&mut self, layer: &str, input: Tensor, outputs: usize) -> Tensor {
        let weights = self.weights(layer, self.width(input), outputs);
        self.graph.linear(input, weights)
    }

    pub(super) fn dense(&mut self, layer: &str, input: Tensor, outputs: usize) -> Tensor {
        let [weights, bias] = self.weights_and_bias(layer, self.width(input), outputs);
        self.graph.affine(input, weights, bias)
    }

    pub(super) fn dropout(&mut self, input: Tensor, usual: f64) -> Tensor {
        self.graph.dropout(input, self.config.dropout.given().unwrap_or(usual) as f32)
    }

    fn gains(&mut self, layer: &str, input: Tensor) -> Tensor {
        let width = self.width(input);
        self.parameter(format!("{layer}.gains"), 1, width, Initial::Ones(0..width))
    }

    pub(super) fn layer_norm(&mut self, layer: &str, input: Tensor) -> Tensor {
        let (gains, bias) =
            (self.gains(layer, input), self.parameter(format!("{layer}.bias"), 1, self.width(input), ZEROS));
        self.graph.norm(input, gains, Some(bias))
    }

    pub(super) fn rms_norm(&mut self, layer: &str, input: Tensor) -> Tensor {
        let gains = self.gains(layer, input);
        self.graph.norm(input, gains, None)
    }

    /// Stacked LSTM layers, with dropout between them. Each goes on from its own of `states`, and leaves its
    /// last state there.
    pub(super) fn lstm(
        &mut self,
        name: &str,
        mut input: Tensor,
        states: &mut [Tensor],
        counted: Option<Tensor>,
        dropout: f64,
    ) -> Tensor {
        for (layer, state) in states.iter_mut().enumerate() {
            let (width, name) = (self.width(*state) / 2, format!("{name}.{layer}"));
            if layer > 0 {
                input = self.dropout(input, dropout);
            }
            let weights = self.parameter(format!("{name}.weights"), self.width(input), 4 * width, usual_start(width));
            // Forget gates start open, so that early gradients reach far back.
            let bias = self.parameter(format!("{name}.bias"), 1, 4 * width, Initial::Ones(width..2 * width));
            let recurrent = self.weights(&format!("{name}.recurrent"), width, 4 * width);
            let gates = self.graph.affine(input, weights, bias);
            let run = self.graph.lstm(gates, recurrent, *state, counted);
            let end = self.width(run);
            *state = self.graph.columns(run, end - 2 * width..end);
            let outputs = self.graph.columns(run, 0..end - width);
            input = self.graph.reshape(outputs, width);
        }
        input
    }

    /// The matrix that reads `to` values off the straight lines between `from` values, the `n`th at `place(n)`.
    pub(super) fn interpolation(&mut self, from: usize, to: usize, place: impl Fn(f64) -> f64) -> Tensor {
        let mut matrix = vec![0.0; from * to];
        for col in 0..to {
            let place = place(col as f64).clamp(0.0, (from - 1) as f64);
            matrix[place as usize * to + col] += 1.0 - place.fract() as f32;
            matrix[place.ceil() as usize * to + col] += place.fract() as f32;
        }
        self.graph.constant(matrix, from)
    }

    /// `left − right`, of one row each.
    pub(super) fn subtract(&mut self, left: Tensor, right: Tensor) -> Tensor {
        let minus = self.for_each_window(vec![-1.0]);
        let negated = self.graph.weigh(right, minus, 0);
        self.graph.sum(&[left, negated])
    }

    /// The same row for every window.
    pub(super) fn for_each_window(&mut self, values: Vec<f32>) -> Tensor {
        let nothing = self.graph.zeros(Shape::batch(1));
        let row = self.graph.constant(values, 1);
        self.graph.affine(nothing, row, row)
    }
}
