//! DeepAR, from Salinas et al., "DeepAR: Probabilistic Forecasting with Autoregressive Recurrent Networks" (2020).
//!
//! ```text
//! token(t) = scaled lags of t, the window's size, static covariates, covariates at t
//! y(t)     ~ distribution(linear(LSTM(tokens up to t)))
//! ```
//!
//! `lags` is GluonTS's `context_length`. Unlike GluonTS, it has one bias for each gate, and does not read a series' age,
//! which would make a forecast depend on how much history it is given.

use serde::{Deserialize, Serialize};

use super::autoregression::{Decoder, check_lag_steps, seasonal_lag_steps};
use super::inputs::Window;
use super::inspection::is_count;
use super::layers::Builder;
use super::{Body, Deep, Habits, Lengths, Size};
use crate::calendar::Calendar;
use crate::config::{Auto, Head, ModelConfig, Normalization, TimeFeature, WindowScaling};
use crate::dataset::{Dataset, Series};
use crate::error::Result;
use crate::graph::{Shape, Tensor};
use crate::loader::Span;
use crate::models::Regimen;

pub(super) const REGIMEN: Regimen = Regimen { batch_size: 64, rate: 5e-3, steps: [500, 5000] };

/// GluonTS has 0.1, which in a fit of minutes costs accuracy.
const DROPOUT: f64 = 0.0;
const WIDEST_EMBEDDING: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct DeepAr {
    #[serde(flatten)]
    size: Size,
    lag_steps: Vec<usize>,
}

pub(super) fn choose(config: &ModelConfig, lengths: &Lengths, calendar: &Calendar) -> (Body, Habits) {
    let lag_steps =
        config.lag_steps.clone().given().map_or_else(|| seasonal_lag_steps(calendar, lengths), |steps| steps.0);
    let habits =
        Habits { lags: lengths.look_back(1, 1), scaling: WindowScaling::Mean, time_features: &[TimeFeature::Auto] };
    (Body::Deepar(DeepAr { size: Size::choose(config, 40, 2), lag_steps }), habits)
}

/// Its usual head and scaling fail on two kinds of data. On counts that are often 0, a t distribution collapses onto
/// that value. And divided by a high level, a small variation is lost.
pub(super) fn suit(deep: &mut Deep, trained: &Dataset, config: &ModelConfig) -> Result<()> {
    const OFTEN: f64 = 0.25;
    const SMALL: f64 = 0.08;
    if config.scaling != Auto::Auto || config.normalization != Normalization::Auto {
        return Ok(());
    }
    let observed = || trained.all_series().flat_map(|series| series.target()).filter(|value| !value.is_nan());
    let hardly_varies = |series: &Series| {
        let [least, most] = [f64::min, f64::max].map(|pick| series.target().iter().copied().fold(f64::NAN, pick));
        most - least < SMALL * least.abs().min(most.abs())
    };
    let shards = trained.gather([
        observed().count(),
        observed().filter(|&&value| value == 0.0).count(),
        observed().filter(|&&value| !is_count(value)).take(1).count(),
        trained.series_count(),
        trained.all_series().filter(hardly_varies).count(),
    ])?;
    let [values, zeros, fractions, series, steady] =
        std::array::from_fn(|at| shards.iter().map(|counts| counts[at]).sum::<usize>());
    if config.head == Auto::Auto && zeros as f64 >= OFTEN * values as f64 && fractions == 0 {
        deep.head = Head::NegativeBinomial;
    } else if deep.head != Head::NegativeBinomial && 2 * steady > series {
        deep.scaling = WindowScaling::Standard;
    }
    Ok(())
}

impl DeepAr {
    pub(super) fn check(&self) -> Result<()> {
        self.size.check().and(check_lag_steps(&self.lag_steps))
    }
}

impl Decoder for DeepAr {
    fn lag_steps(&self) -> &[usize] {
        &self.lag_steps
    }

    fn taught_steps(&self, horizon: usize) -> usize {
        horizon
    }

    fn window(&self, model: &mut Builder, past: usize, ahead: usize) -> Window {
        model.window(past, model.lags, ahead)
    }

    fn features(&self, model: &mut Builder, window: &Window, targets: Span) -> Tensor {
        let magnitude = model.magnitude(window, true);
        // A window that is only divided has no level of its own.
        let mut parts = vec![model.graph.columns(magnitude, usize::from(model.deep.scaling == WindowScaling::Mean)..2)];
        parts.extend(model.variables(WIDEST_EMBEDDING).iter().map(|variable| model.read(variable, targets)));
        parts.iter_mut().for_each(|part| *part = model.graph.repeat(*part, targets.len / model.steps(*part)));
        model.graph.concat(&parts)
    }

    fn read(&self, model: &mut Builder, tokens: Tensor) -> (Tensor, Vec<Tensor>) {
        let mut states = vec![model.graph.zeros(Shape::batch(2 * self.size.hidden_size)); self.size.layers];
        (model.lstm("lstm", tokens, &mut states, None, DROPOUT), states)
    }

    fn branch(&self, model: &mut Builder, states: &mut Vec<Tensor>, paths: usize, _: usize) {
        states.iter_mut().for_each(|state| *state = model.graph.repeat(*state, paths));
    }

    fn advance(&self, model: &mut Builder, states: &mut [Tensor], tokens: Tensor, _: usize) -> Tensor {
        model.lstm("lstm", tokens, states, None, DROPOUT)
    }
}
