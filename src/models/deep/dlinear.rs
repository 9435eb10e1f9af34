//! DLinear, from Zeng et al., "Are Transformers Effective for Time Series Forecasting?" (2023).
//!
//! ```text
//! trend    = moving average of the window
//! forecast = linear(trend) + linear(window − trend)
//! ```

use serde::{Deserialize, Serialize};

use super::inputs::Window;
use super::layers::{Builder, ZEROS};
use super::{Body, Direct, Habits, Lengths, MAX_LAGS, Projection};
use crate::config::{ModelConfig, WindowScaling, within};
use crate::error::{Error, Result};
use crate::models::Regimen;

pub(super) const REGIMEN: Regimen = Regimen { batch_size: 256, rate: 5e-3, steps: [4000, 4000] };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct DLinear {
    moving_average: usize,
}

pub(super) fn choose(config: &ModelConfig, lengths: &Lengths) -> (Body, Habits) {
    let habits = Habits { lags: lengths.look_back(5, 7), scaling: WindowScaling::Standard, time_features: &[] };
    (Body::Dlinear(DLinear { moving_average: config.moving_average }), habits)
}

impl DLinear {
    pub(super) fn check(&self) -> Result<()> {
        let size = self.moving_average;
        within("model.moving_average", size, 1..=MAX_LAGS)?;
        if size % 2 == 1 { Ok(()) } else { Err(Error::config(format!("model.moving_average must be odd, not {size}"))) }
    }
}

impl Direct for DLinear {
    fn forecast(&self, model: &mut Builder, window: &Window) -> Projection {
        let trend = model.graph.moving_average(window.values, self.moving_average);
        let remainder = model.subtract(window.values, trend);
        let outputs = model.head_width() * model.config.horizon;
        // A linear model has no symmetry to break, and noise would only have to be unlearnt.
        let parts = [("trend", trend), ("remainder", remainder)].map(|(name, input)| {
            let weights = model.parameter(format!("{name}.weights"), model.lags, outputs, ZEROS);
            let start = if name == "remainder" { model.neutral_arguments() } else { ZEROS };
            let bias = model.parameter(format!("{name}.bias"), 1, outputs, start);
            (name.to_owned(), model.graph.affine(input, weights, bias))
        });
        Projection { parts: parts.into(), ..Projection::default() }
    }
}
