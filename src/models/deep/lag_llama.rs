//! Lag-Llama, from Rasul et al., "Lag-Llama: Towards Foundation Models for Probabilistic Time Series
//! Forecasting" (2023): a decoder-only transformer in the manner of LLaMA.
//!
//! ```text
//! x    = linear(scaled lags, the window's size, time features)
//! x    = x + attention(RMSNorm(x)), with rotary positions        in each block
//! x    = x + linear(SiLU(linear(n)) × linear(n)), n = RMSNorm(x)
//! next ~ distribution(linear(RMSNorm(x)))
//! ```
//!
//! A token sees itself and the `lags − 1` before it, in a forecast too, so no distance is new to the model.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::autoregression::{Decoder, check_lag_steps};
use super::inputs::Window;
use super::layers::Builder;
use super::{Body, Habits, Size};
use crate::config::{Head, ModelConfig, TimeFeature, WindowScaling, within};
use crate::error::{Error, Result, Warning};
use crate::graph::{Attention, Augmentation, Gate, History, Read, Recall, Shape, Tensor};
use crate::loader::{Reach, Source, Span};
use crate::models::{Blueprint, Regimen};

pub(super) const REGIMEN: Regimen = Regimen { batch_size: 64, rate: 1e-3, steps: [500, 3000] };

/// The published model's lags: those around the seasons of every frequency from seconds to quarters.
const LAG_STEPS: [usize; 84] = [
    1, 8, 9, 11, 12, 13, 14, 15, 20, 21, 22, 23, 24, 25, 27, 28, 29, 30, 31, 35, 36, 37, 47, 48, 49, 51, 52, 53, 56,
    58, 59, 60, 61, 62, 71, 72, 73, 84, 95, 96, 97, 103, 104, 105, 118, 119, 120, 121, 122, 143, 144, 145, 155, 156,
    157, 167, 168, 169, 178, 179, 180, 181, 182, 335, 336, 337, 363, 364, 365, 503, 504, 505, 671, 672, 673, 719, 720,
    721, 727, 728, 729, 1091, 1092, 1093,
];
const HEAD_WIDTH: usize = 16;
const ROTARY_BASE: f64 = 10_000.0;
/// The share of windows that the published pretraining augments.
const PRETRAINING_AUGMENTATION: f64 = 0.5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LagLlama {
    #[serde(flatten)]
    size: Size,
    attention_heads: usize,
    lag_steps: Vec<usize>,
}

pub(super) fn choose(config: &ModelConfig) -> (Body, Habits) {
    use TimeFeature::*;
    let size = Size::choose(config, 9 * HEAD_WIDTH, 8);
    let attention_heads = config.attention_heads.given().unwrap_or((size.hidden_size / HEAD_WIDTH).max(1));
    let lag_steps = config.lag_steps.clone().given().map_or(LAG_STEPS.into(), |steps| steps.0);
    let time_features = &[SecondOfMinute, MinuteOfHour, HourOfDay, DayOfWeek, DayOfMonth, DayOfYear];
    let habits = Habits { lags: 32, scaling: WindowScaling::Interquartile, time_features };
    (Body::LagLlama(LagLlama { size, attention_heads, lag_steps }), habits)
}

/// A model with a blank schema is trained on a corpus.
fn augmentation(model: &Builder, len: usize) -> Option<Augmentation> {
    let is_possible = len <= Augmentation::MAX_LEN && model.deep.head != Head::NegativeBinomial;
    let usual = if model.blueprint.schema.is_blank() { PRETRAINING_AUGMENTATION } else { 0.0 };
    let ModelConfig { augmentation, frequency_mask: mask, frequency_mix: mix, .. } = *model.config;
    let share = augmentation.given().unwrap_or(usual);
    (is_possible && share > 0.0).then_some(Augmentation { share, mask, mix })
}

/// A fine-tuning may inherit these settings from a fit in which they counted, so they are no error.
pub(in crate::models) fn idle_augmentation(blueprint: &Blueprint) -> Option<Warning> {
    let (config, usual) = (&blueprint.config.model, ModelConfig::default());
    let is_on = config.augmentation.given().map_or(blueprint.schema.is_blank(), |share| share > 0.0);
    let is_set = (config.frequency_mask, config.frequency_mix) != (usual.frequency_mask, usual.frequency_mix);
    let message = "model.frequency_mask and model.frequency_mix have no effect unless model.augmentation is above 0";
    (is_set && !is_on).then(|| Warning::new("no_augmentation", message))
}

pub(super) fn check_augmentation(config: &ModelConfig, reach: Reach) -> Result<()> {
    if config.augmentation.given().is_none_or(|share| share == 0.0) {
        Ok(())
    } else if config.head.given() == Some(Head::NegativeBinomial) {
        Err(Error::config("model.augmentation makes values that are not counts, but model.head is negative_binomial"))
    } else {
        let what = "with model.augmentation, model.lags plus the longest of model.lag_steps";
        within(what, reach.rows(), 1..=Augmentation::MAX_LEN)
    }
}

impl LagLlama {
    pub(super) fn check(&self) -> Result<()> {
        self.size.check().and(check_lag_steps(&self.lag_steps))?;
        let (heads, width) = (self.attention_heads, self.size.hidden_size);
        (heads > 0 && width.is_multiple_of(heads) && (width / heads).is_multiple_of(2)).then_some(()).ok_or_else(|| {
            Error::config(format!(
                "model.attention_heads ({heads}) must divide model.hidden_size ({width}) into even widths"
            ))
        })
    }

    /// Takes tokens at `positions` through every block. `attend` is given a block's number, and its queries, keys
    /// and values.
    fn transform(
        &self,
        model: &mut Builder,
        tokens: Tensor,
        positions: Range<usize>,
        mut attend: impl FnMut(&mut Builder, usize, [Tensor; 3]) -> Tensor,
    ) -> Tensor {
        let (width, angles) = (self.size.hidden_size, self.angles(model, positions));
        let inner = (8 * width / 3).next_multiple_of(256);
        let mut stream = model.dense("embedding", tokens, width);
        for block in 0..self.size.layers {
            let name = |layer: &str| format!("block.{block}.{layer}");
            let input = model.rms_norm(&name("attention_norm"), stream);
            let [queries, keys, values] =
                ["queries", "keys", "values"].map(|layer| model.project(&name(layer), input, width));
            let [queries, keys] = [queries, keys].map(|heads| model.graph.rotate(heads, angles));
            let attended = attend(model, block, [queries, keys, values]);
            let attended = model.project(&name("attention_output"), attended, width);
            let attended = model.dropout(attended, 0.0);
            stream = model.graph.sum(&[stream, attended]);

            let input = model.rms_norm(&name("perceptron_norm"), stream);
            let halves = model.project(&name("gate"), input, 2 * inner);
            let gated = model.graph.gate(Gate::Silu, halves);
            let output = model.project(&name("perceptron_output"), gated, width);
            stream = model.graph.sum(&[stream, output]);
        }
        model.rms_norm("norm", stream)
    }

    /// A row for each position: the cosine of its angle in each pair of a head's columns, and then the sines.
    fn angles(&self, model: &mut Builder, positions: Range<usize>) -> Tensor {
        let pairs = self.size.hidden_size / self.attention_heads / 2;
        let stretch =
            model.config.rotary_scaling.given().unwrap_or((model.lags as f64 / model.deep.lags as f64).max(1.0));
        let row = |position: usize| {
            let angle = move |pair: usize| position as f64 / stretch * ROTARY_BASE.powf(-(pair as f64) / pairs as f64);
            [f64::cos, f64::sin].into_iter().flat_map(move |wave| (0..pairs).map(move |pair| wave(angle(pair)) as f32))
        };
        model.graph.constant(positions.clone().flat_map(row).collect(), positions.len())
    }
}

impl Decoder for LagLlama {
    fn lag_steps(&self) -> &[usize] {
        &self.lag_steps
    }

    fn taught_steps(&self, _: usize) -> usize {
        1
    }

    /// Most of a short series' window lies before its start. The frame spares those rows, but for the tokens' own.
    fn window(&self, model: &mut Builder, past: usize, _: usize) -> Window {
        model.recipe.padding = Some(model.lags);
        let [column, ages] = [Source::Target, Source::Age].map(|source| model.recipe.column(source));
        let (span, augmentation) = (Span { back: past, len: past + 1 }, augmentation(model, past + 1));
        let truth = model.graph.history(History { column, ages, span, flags: false, augmentation });
        let values = model.graph.columns(truth, 0..past);
        let flags = History { column, ages, span: Span::past(past), flags: true, augmentation: None };
        let observed = model.graph.history(flags);
        Window { truth: Some(truth), ..model.scaled([values, observed], 0..past) }
    }

    /// A token has the time of its newest lag.
    fn features(&self, model: &mut Builder, window: &Window, targets: Span) -> Tensor {
        let magnitude = model.magnitude(window, false);
        let mut parts = vec![model.graph.repeat(magnitude, targets.len)];
        for &feature in &model.deep.time_features {
            let times = model.gather(Source::Period(feature), Span { back: targets.back + 1, ..targets }, Read::Value);
            parts.push(model.graph.reshape(times, 1));
        }
        model.graph.concat(&parts)
    }

    /// It remembers each block's keys and values.
    fn read(&self, model: &mut Builder, tokens: Tensor) -> (Tensor, Vec<Tensor>) {
        let (attention, mut cache) =
            (Attention { heads: self.attention_heads, horizon: 1, reach: model.lags }, Vec::new());
        let hidden = self.transform(model, tokens, 0..model.steps(tokens), |model, _, [queries, keys, values]| {
            cache.extend([keys, values]);
            model.graph.attention(attention, [queries, keys, values], None)
        });
        (hidden, cache)
    }

    /// The paths share the history's cache. After it come rings of slots for their own keys and values.
    fn branch(&self, model: &mut Builder, cache: &mut Vec<Tensor>, paths: usize, steps: usize) {
        let ring = Shape::steps(paths, steps.min(model.lags) * self.size.hidden_size);
        cache.extend((0..2 * self.size.layers).map(|_| model.graph.zeros(ring)));
    }

    fn advance(&self, model: &mut Builder, cache: &mut [Tensor], tokens: Tensor, step: usize) -> Tensor {
        let (lags, (shared, own)) = (model.lags, cache.split_at_mut(2 * self.size.layers));
        let seen = (step + 1).min(lags);
        let recall = Recall { heads: self.attention_heads, forgotten: seen, filled: seen };
        self.transform(model, tokens, lags + step..lags + step + 1, |model, block, [queries, keys, values]| {
            let (first, second) = (2 * block, 2 * block + 1);
            for (ring, newest) in [(first, keys), (second, values)] {
                own[ring] = model.graph.overwrite(own[ring], step % lags * self.size.hidden_size, newest);
            }
            model.graph.recall(recall, queries, [shared[first], shared[second]], [own[first], own[second]])
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::config::Config;
    use crate::device::{Choice, Device, State};
    use crate::random::Random;

    #[test]
    fn cached_decoding_equals_reading_the_whole_context() {
        const LAGS: usize = 5;
        const STEPS: usize = 2 * LAGS + 3;
        const PATHS: usize = 3;
        const WIDTH: usize = 12;
        let settings = serde_json::json!({"model": {
            "kind": "lag_llama", "lags": LAGS, "hidden_size": WIDTH, "attention_heads": 2, "layers": 3, "rotary_scaling": 1.5,
        }});
        let config = Config::from_json(&settings.to_string()).unwrap();
        let blueprint = Blueprint::without_data(&config).unwrap();
        let deep = blueprint.deep().unwrap();
        let Body::LagLlama(llama) = &deep.body else { unreachable!() };
        let (model, mut random) = (&mut Builder::new(deep, &blueprint), Random::new(0, 0));
        let mut tokens = |model: &mut Builder, rows: usize| {
            let row = model.for_each_window((0..rows * 7).map(|_| random.normal() as f32).collect());
            model.graph.reshape(row, 7)
        };
        let (history, ahead) = (tokens(model, LAGS), [(); STEPS].map(|()| tokens(model, PATHS)));

        let mut cache = llama.read(model, history).1;
        llama.branch(model, &mut cache, PATHS, STEPS);
        let cached: Vec<Tensor> = (0..STEPS).map(|step| llama.advance(model, &mut cache, ahead[step], step)).collect();
        let mut results = Vec::new();
        for path in 0..PATHS {
            let [own_tokens, own_states] = [&ahead[..], &cached].map(|steps| {
                let rows: Vec<Tensor> = steps.iter().map(|&step| model.graph.rows(step, path..path + 1)).collect();
                model.graph.stack(&rows)
            });
            let context = model.graph.stack(&[history, own_tokens]);
            let states = llama.read(model, context).0;
            results.extend([own_states, model.graph.rows(states, LAGS..LAGS + STEPS)]);
        }

        let mut plan = Choice::new(&config.run).unwrap().compile(&model.graph.forward(&results), 1).unwrap();
        plan.bind(Arc::default()).unwrap();
        plan.write(State::Weights, &model.graph.initial_weights(1).unwrap()).unwrap();
        let mut out = vec![0.0; 2 * PATHS * STEPS * WIDTH];
        plan.forward(&[0], &mut out).unwrap();
        for (cached, whole) in out.chunks(2 * STEPS * WIDTH).map(|both| both.split_at(STEPS * WIDTH)) {
            assert!(cached.iter().any(|value| value.abs() > 0.5));
            cached
                .iter()
                .zip(whole)
                .for_each(|(cached, whole)| assert!((cached - whole).abs() < 1e-4, "{cached} {whole}"));
        }
    }
}
