//! What a deep model reads: the target's window in a scale of its own, and covariates as vectors.

use std::ops::Range;

use super::layers::Builder;
use crate::config::{Head, Normalization, Padding, WindowScaling};
use crate::dataset::Role;
use crate::graph::{Initial, Read, Tensor, WindowScale};
use crate::loader::{Column, Source, Span};

/// In the series' scale. A network hardly tells a window that never varied from any other, so this keeps its
/// forecast near that value.
const FLAT_SPREAD: f32 = 0.01;

/// A window of the target.
pub(super) struct Window {
    /// One row, in the window's scale.
    pub(super) values: Tensor,
    /// 1 for each value that is not missing.
    pub(super) observed: Tensor,
    pub(super) scale: Tensor,
    /// Where training may augment it: its values in the series' scale, up to and with the origin's.
    pub(super) truth: Option<Tensor>,
}

/// A covariate, a time feature or the series itself.
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) role: Role,
    column: Column,
    /// A category's embeddings. The first row is the unknown one's.
    pub(super) table: Option<Tensor>,
}

impl Builder<'_> {
    pub(super) fn gather(&mut self, source: Source, span: Span, read: Read) -> Tensor {
        self.graph.gather(self.recipe.column(source), span, read)
    }

    /// The `past` values before the origin and `ahead` more, scaled by the last `scaled_by` of the past ones.
    pub(super) fn window(&mut self, past: usize, scaled_by: usize, ahead: usize) -> Window {
        let span = Span { back: past, len: past + ahead };
        let [values, observed] = [Read::Value, Read::Observed].map(|read| self.gather(Source::Target, span, read));
        self.scaled([values, observed], past - scaled_by..past)
    }

    /// A window of these values and their flags, which takes its scale from the columns `measured`.
    pub(super) fn scaled(&mut self, [values, observed]: [Tensor; 2], measured: Range<usize>) -> Window {
        let [recent, seen] = [(values, Read::Value), (observed, Read::Observed)].map(|(row, read)| {
            let own = self.graph.columns(row, measured.clone());
            if self.deep.scaling == WindowScaling::None {
                return own;
            }
            // A window with no value takes the last one before it.
            let stale = self.gather(Source::Stale { age: measured.len() }, Span::past(1), read);
            self.graph.concat(&[own, stale])
        });
        let is_raw = self.blueprint.encoding.scaling.target == Normalization::Off;
        // Divided by a mean far below 1, a rare count would look like a flood.
        let least = f32::from(self.deep.head == Head::NegativeBinomial);
        let op = WindowScale { scaling: self.deep.scaling, flat: if is_raw { 1.0 } else { FLAT_SPREAD }, least };
        let scale = self.graph.window_scale(op, recent, seen);
        let values = self.standardise(values, scale, (self.config.padding == Padding::Level).then_some(observed));
        Window { values, observed, scale, truth: None }
    }

    pub(super) fn standardise(&mut self, values: Tensor, scale: Tensor, observed: Option<Tensor>) -> Tensor {
        if self.deep.scaling == WindowScaling::None { values } else { self.graph.standardise(values, scale, observed) }
    }

    /// The logarithms of a window's level and of its spread, in the data's unit or in that of the typical series.
    pub(super) fn magnitude(&mut self, window: &Window, relative: bool) -> Tensor {
        let sources = [Source::Lift, Source::LogWidth { relative }];
        let [lift, log_width] = sources.map(|source| self.gather(source, Span::future(1), Read::Value));
        self.graph.magnitude(window.scale, lift, log_width)
    }

    /// The series if it is embedded, the covariates, and the time features. No embedding is wider than `widest`
    /// unless the configuration says so.
    pub(super) fn variables(&mut self, widest: usize) -> Vec<Variable> {
        let (deep, encoding, mut variables) = (self.deep, &self.blueprint.encoding, Vec::new());
        let mut add = |model: &mut Self, name: &str, role: Role, source: Source, levels: Option<(usize, usize)>| {
            let table = levels.map(|(levels, place)| {
                // The rule of thumb of fast.ai, which pytorch-forecasting follows.
                let usual = (1.6 * (*deep.categories.get(place).unwrap_or(&1) as f64).powf(0.56)).round() as usize;
                let width = model.config.embedding_size.given().unwrap_or(usual.clamp(1, widest));
                model.parameter(format!("embedding.{}", variables.len()), 1 + levels, width, Initial::Normal(0.5))
            });
            variables.push(Variable { name: name.to_owned(), role, column: model.recipe.column(source), table });
        };
        if self.config.series_embedding {
            add(self, "series", Role::Static, Source::SeriesCode, Some((encoding.series.len(), 0)));
        }
        for (index, (covariate, coding)) in
            self.blueprint.schema.covariates.iter().zip(&encoding.covariates).enumerate()
        {
            let levels = coding.levels().map(|levels| (levels.len(), 1 + index));
            add(self, &covariate.name, covariate.role, Source::Covariate(index), levels);
        }
        for &feature in &deep.time_features {
            add(
                self,
                serde_json::json!(feature).as_str().unwrap_or_default(),
                Role::Future,
                Source::Clock(feature),
                None,
            );
        }
        variables
    }

    /// A row for each step of `span`, or one row for a static variable.
    pub(super) fn read(&mut self, variable: &Variable, span: Span) -> Tensor {
        let span = if variable.role == Role::Static { Span::future(1) } else { span };
        match variable.table {
            Some(table) => self.graph.embedding(variable.column, span, table, self.config.category_dropout as f32),
            None => {
                let values = self.graph.gather(variable.column, span, Read::Value);
                self.graph.reshape(values, 1)
            }
        }
    }
}
