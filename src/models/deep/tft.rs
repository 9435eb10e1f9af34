//! The Temporal Fusion Transformer, from Lim et al., "Temporal Fusion Transformers for Interpretable
//! Multi-horizon Time Series Forecasting" (2021). Where the paper leaves a choice, it is pytorch-forecasting's.
//!
//! ```text
//! contexts = GRNs(select(static variables))
//! selected = select(past variables), then select(future variables), given a context
//! local    = gate(LSTM encoder and decoder(selected), starting from two contexts) + selected
//! enriched = GRN(local, context)
//! attended = gate(attention of each step ahead on those before it) + enriched
//! forecast = linear(gate(GRN(attended)) + local)
//! ```
//!
//! Each sum ends in a layer norm. Steps before a series' start are passed over by the LSTM and by attention.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::autoregression::check_lag_steps;
use super::inputs::Window;
use super::layers::{Builder, ZEROS};
use super::{Body, Direct, Habits, Lengths, Projection, Size};
use crate::config::{ModelConfig, TimeFeature, WindowScaling, within};
use crate::dataset::Role;
use crate::error::{Error, Result};
use crate::graph::{Activation, Attention, Gate, Read, Shape, Tensor};
use crate::loader::{Source, Span};
use crate::models::Regimen;

pub(super) const REGIMEN: Regimen = Regimen { batch_size: 128, rate: 1e-2, steps: [500, 2000] };

const DROPOUT: f64 = 0.1;
const NUMBER_WIDTH: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Tft {
    #[serde(flatten)]
    size: Size,
    attention_heads: usize,
    lag_steps: Vec<usize>,
}

/// What the model paid heed to.
pub(crate) struct Explanation {
    pub(crate) selections: [Selection; 3],
    /// 1 for each past and future step that the series has.
    pub(crate) present: Tensor,
    /// A row for each step ahead, with its attention on each past and future step.
    pub(crate) attention: Tensor,
}

pub(crate) struct Selection {
    pub(crate) role: Role,
    pub(crate) variables: Vec<String>,
    /// A row for each step, with each variable's share.
    pub(crate) shares: Tensor,
}

/// A variable's vector at each step.
struct Input {
    /// Its name for people, and in the names of parameters.
    name: String,
    key: String,
    is_category: bool,
    vectors: Tensor,
}

pub(super) fn choose(config: &ModelConfig, lengths: &Lengths) -> (Body, Habits) {
    let size = Size::choose(config, 16, 1);
    let attention_heads = config.attention_heads.given().unwrap_or(2 - size.hidden_size % 2);
    let habits =
        Habits { lags: lengths.look_back(2, 2), scaling: WindowScaling::Standard, time_features: &[TimeFeature::Auto] };
    let has_season = (2..=config.lags.given().unwrap_or(habits.lags)).contains(&lengths.season);
    let lag_steps = config
        .lag_steps
        .clone()
        .given()
        .map_or(has_season.then_some(lengths.season).into_iter().collect(), |steps| steps.0);
    (Body::Tft(Tft { size, attention_heads, lag_steps }), habits)
}

impl Direct for Tft {
    fn forecast(&self, model: &mut Builder, window: &Window) -> Projection {
        let (lags, horizon, width) = (model.lags, model.config.horizon, self.size.hidden_size);
        let present = model.gather(Source::Present, Span { back: lags, len: lags + horizon }, Read::Value);
        let history = model.graph.columns(present, 0..lags);
        let [statics, past, future] = self.inputs(model, window, history);

        let (fixed, statics) = self.select(model, Role::Static, statics, None);
        let [choice, hidden, cell, enrichment] = ["selection", "hidden", "cell", "enrichment"]
            .map(|context| residual_network(model, &format!("context.{context}"), fixed, [width, width], None));
        let (encoder_inputs, past) = self.select(model, Role::Past, past, Some(choice));
        let (decoder_inputs, future) = self.select(model, Role::Future, future, Some(choice));

        let mut states = vec![model.graph.concat(&[hidden, cell]); self.size.layers];
        let encoded = model.lstm("encoder", encoder_inputs, &mut states, Some(history), DROPOUT);
        let decoded = model.lstm("decoder", decoder_inputs, &mut states, None, DROPOUT);
        let [run, selected] =
            [[encoded, decoded], [encoder_inputs, decoder_inputs]].map(|parts| model.graph.stack(&parts));
        let run = model.dropout(run, DROPOUT);
        let local = gated_sum(model, "local", run, selected);
        let enriched = residual_network(model, "enrichment", local, [width, width], Some(enrichment));

        let [local, queries] = [local, enriched].map(|steps| model.graph.rows(steps, lags..lags + horizon));
        let (attended, attention) = self.attend(model, queries, enriched, present);
        let attended = model.dropout(attended, DROPOUT);
        let attended = gated_sum(model, "attended", attended, queries);
        let mixed = residual_network(model, "position_wise", attended, [width, width], None);
        let last = gated_sum(model, "last", mixed, local);
        let arguments = model.dense("head", last, model.head_width());
        Projection {
            parts: vec![(String::new(), model.by_argument(arguments))],
            level: None,
            explanation: Some(Explanation { selections: [statics, past, future], present, attention }),
        }
    }
}

impl Tft {
    pub(super) fn check(&self) -> Result<()> {
        // Its graph holds square constants, before any check of memory.
        self.size.check().and(within("model.hidden_size", self.size.hidden_size, 1..=2048))?;
        if !self.lag_steps.is_empty() {
            check_lag_steps(&self.lag_steps)?;
        }
        let (heads, width) = (self.attention_heads, self.size.hidden_size);
        (heads > 0 && width.is_multiple_of(heads)).then_some(()).ok_or_else(|| {
            Error::config(format!("model.attention_heads ({heads}) must divide model.hidden_size ({width})"))
        })
    }

    /// The static, the past and the future inputs. To the covariates it adds the window's size and length, the
    /// target and its lags, and each step's position.
    fn inputs(&self, model: &mut Builder, window: &Window, history: Tensor) -> [Vec<Input>; 3] {
        let (lags, horizon) = (model.lags, model.config.horizon);
        let magnitude = model.magnitude(window, true);
        let [level, spread] = [0, 1].map(|col| model.graph.columns(magnitude, col..col + 1));
        let [each, less_one] =
            [(2.0 / lags as f32, lags), (-1.0, 1)].map(|(value, rows)| model.graph.constant(vec![value; rows], rows));
        let length = model.graph.affine(history, each, less_one);
        let [before, ahead] = [-(lags as i64)..0, 0..horizon as i64]
            .map(|steps| model.for_each_window(steps.map(|step| step as f32 / lags as f32).collect()));
        let own: [&[(&str, Tensor)]; 3] = [
            &[("target_level", level), ("target_spread", spread), ("history_length", length)],
            &[("target", window.values), ("position", before)],
            &[("position", ahead)],
        ];
        let mut inputs = own.map(|own| {
            let input = |&(name, row): &(&str, Tensor)| {
                let steps = model.graph.reshape(row, 1);
                embedded(model, name, name.to_owned(), steps, false)
            };
            own.iter().map(input).collect::<Vec<_>>()
        });
        for &lag in &self.lag_steps {
            for (group, steps) in [(1, 0..lags), (2, lags..lags + horizon)] {
                let (name, values) = (format!("lag_{lag}"), lagged(model, window, steps, lag));
                inputs[group].push(embedded(model, &name, name.clone(), values, false));
            }
        }
        for (number, variable) in model.variables(self.size.hidden_size).iter().enumerate() {
            let places: &[(usize, Span)] = match variable.role {
                Role::Static => &[(0, Span::future(1))],
                Role::Past => &[(1, Span::past(lags))],
                Role::Future => &[(1, Span::past(lags)), (2, Span::future(horizon))],
            };
            for &(group, span) in places {
                let steps = model.read(variable, span);
                inputs[group].push(embedded(
                    model,
                    &variable.name,
                    number.to_string(),
                    steps,
                    variable.table.is_some(),
                ));
            }
        }
        inputs
    }

    /// A variable selection network: the sum of each input's own network, in shares that depend on them all.
    fn select(
        &self,
        model: &mut Builder,
        role: Role,
        inputs: Vec<Input>,
        context: Option<Tensor>,
    ) -> (Tensor, Selection) {
        let (name, width, count) = (format!("select.{role}"), self.size.hidden_size, inputs.len());
        let shares = if count == 1 {
            let ones = model.for_each_window(vec![1.0; model.steps(inputs[0].vectors)]);
            model.graph.reshape(ones, 1)
        } else {
            let all = model.graph.concat(&inputs.iter().map(|input| input.vectors).collect::<Vec<_>>());
            let scores = residual_network(model, &format!("{name}.shares"), all, [width.min(count), count], context);
            model.graph.softmax(scores)
        };
        let weighed = |(col, input): (usize, &Input)| {
            let name = format!("{name}.{}", input.key);
            let own = match input.is_category {
                true => resampled(model, &name, input.vectors, width),
                false => {
                    residual_network(model, &name, input.vectors, [model.width(input.vectors).min(width), width], None)
                }
            };
            model.graph.weigh(own, shares, col)
        };
        let terms: Vec<Tensor> = inputs.iter().enumerate().map(weighed).collect();
        // Of two variables with one name, the later keeps it.
        let mut variables: Vec<String> = inputs.into_iter().map(|input| input.name).collect();
        for at in (0..count).rev() {
            while variables[at + 1..].contains(&variables[at]) {
                variables[at].push('_');
            }
        }
        (model.graph.sum(&terms), Selection { role, variables, shares })
    }

    /// Interpretable attention: all heads read the same values and are averaged, so their mean shares say which
    /// steps mattered. Returns the result, and those shares.
    fn attend(&self, model: &mut Builder, ahead: Tensor, all: Tensor, present: Tensor) -> (Tensor, Tensor) {
        let (heads, width) = (self.attention_heads, self.size.hidden_size);
        let each = width / heads;
        // A bias of the keys would move all of a query's scores alike.
        let (queries, keys) =
            (model.dense("attention.queries", ahead, width), model.project("attention.keys", all, width));
        let [weights, bias] =
            model.weights_and_bias("attention.values", width, each).map(|one| model.graph.concat(&vec![one; heads]));
        let values = model.graph.affine(all, weights, bias);
        let attention = Attention { heads, horizon: model.lags, reach: model.steps(all) };
        let attended = model.graph.attention(attention, [queries, keys, values], Some(present));
        let attended = model.dropout(attended, DROPOUT);
        let mean = (0..width * each).map(|at| f32::from(at / each % each == at % each) / heads as f32);
        let (mean, weights) =
            (model.graph.constant(mean.collect(), width), model.weights("attention.output", each, width));
        let weights = model.graph.linear(mean, weights);
        let output = model.graph.linear(attended, weights);
        (model.dropout(output, DROPOUT), model.graph.attention_shares(attention, [queries, keys], Some(present)))
    }
}

/// For each of `steps`, the newest value of the window that lies a multiple of `lag` before it, or else 0. Attention
/// takes thousands of steps to find a season by itself.
fn lagged(model: &mut Builder, window: &Window, steps: Range<usize>, lag: usize) -> Tensor {
    let (lags, zero) = (model.lags, model.graph.zeros(Shape::batch(1)));
    let source = |step: usize| step.checked_sub((step + 1).saturating_sub(lags).max(1).next_multiple_of(lag));
    let (values, places) = (
        model.graph.concat(&[window.values, zero]),
        model.graph.indices(steps.map(|step| source(step).unwrap_or(lags))),
    );
    let picked = model.graph.pick(values, places, 0);
    model.graph.reshape(picked, 1)
}

/// A number becomes a vector by a layer of its own. A category already is one.
fn embedded(model: &mut Builder, name: &str, key: String, steps: Tensor, is_category: bool) -> Input {
    let width = model.config.embedding_size.given().unwrap_or(NUMBER_WIDTH);
    let vectors = if is_category { steps } else { model.dense(&format!("embedding.{key}"), steps, width) };
    Input { name: name.to_owned(), key, is_category, vectors }
}

/// A gated residual network: `norm(skip(x) + GLU(linear(ELU(linear(x) + linear(context)))))`.
fn residual_network(
    model: &mut Builder,
    name: &str,
    input: Tensor,
    [hidden, outputs]: [usize; 2],
    context: Option<Tensor>,
) -> Tensor {
    let mut inner = model.dense(&format!("{name}.first"), input, hidden);
    if let Some(context) = context {
        let context = model.project(&format!("{name}.context"), context, hidden);
        let context = model.graph.repeat(context, model.steps(input));
        inner = model.graph.sum(&[context, inner]);
    }
    let inner = model.graph.activation(Activation::Elu, inner);
    let inner = model.dense(&format!("{name}.second"), inner, hidden);
    let inner = model.dropout(inner, DROPOUT);
    let skip =
        if model.width(input) == outputs { input } else { resampled(model, &format!("{name}.skip"), input, outputs) };
    gated_sum(model, name, inner, skip)
}

/// `norm(skip + GLU(input))`.
fn gated_sum(model: &mut Builder, name: &str, input: Tensor, skip: Tensor) -> Tensor {
    let halves = model.dense(&format!("{name}.gate"), input, 2 * model.width(skip));
    let gated = model.graph.gate(Gate::Sigmoid, halves);
    let sum = model.graph.sum(&[skip, gated]);
    model.layer_norm(&format!("{name}.norm"), sum)
}

/// Stretches each row to `outputs` values, lets each through a gate that starts at 1, and takes the norm.
fn resampled(model: &mut Builder, name: &str, input: Tensor, outputs: usize) -> Tensor {
    let inputs = model.width(input);
    let lines = model.interpolation(inputs, outputs, |col| col * (inputs - 1) as f64 / (outputs - 1).max(1) as f64);
    let gates = model.parameter(format!("{name}.gates"), 1, outputs, ZEROS);
    let gates = model.graph.activation(Activation::Sigmoid, gates);
    let gates = model.graph.repeat(gates, inputs);
    let weights = model.graph.multiply(lines, gates, 2.0);
    let stretched = model.graph.linear(input, weights);
    model.layer_norm(&format!("{name}.norm"), stretched)
}
