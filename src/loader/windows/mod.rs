//! The windows of a dataset, as a source of batches. This file says which fields they have.

mod blocks;
mod gather;
mod origins;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value, json};

use super::position::departures;
use super::{BatchSource, DType, Field, Request, Slot, Weights};
use crate::config::{TimeFeature, WindowOptions, WindowScaling};
use crate::dataset::{Dataset, Role};
use crate::error::{Result, Warning, listing};
use blocks::{Block, Blocks, Columns};
use origins::Origins;

/// The largest block that is encoded ahead, for a dataset in memory and for one on disk. Processes share the pages of
/// the latter, and would each have their own copy of a block.
const HELD_BYTES: usize = 256 << 20;
const HELD_BYTES_ON_DISK: usize = 8 << 20;

/// The rows of a window that a field covers.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Past,
    Future,
    Static,
}

impl Side {
    fn name(self) -> &'static str {
        match self {
            Self::Past => "past",
            Self::Future => "future",
            Self::Static => "static",
        }
    }

    fn shows(self, role: Role) -> bool {
        match role {
            Role::Static => self == Self::Static,
            Role::Past => self == Self::Past,
            Role::Future => self != Self::Static,
        }
    }
}

/// What a field holds.
#[derive(Clone, Copy)]
enum Content {
    Values(Side, Block),
    Observed(Side, Block),
    Codes(Side, Block),
    /// Like values, but known past the end of the series.
    Dates(Side, Block),
    ScaledTarget(Side),
    Lagged(Side),
    IsPad,
    Loc,
    Scale,
    Series,
    Origin,
    OriginTime,
}

pub(crate) struct Windows {
    dataset: Dataset,
    options: WindowOptions,
    origins: Origins,
    blocks: Blocks,
    fields: Vec<Field>,
    /// One for each field.
    contents: Vec<Content>,
    /// For a field with several columns, their names.
    columns: Map<String, Value>,
}

impl Windows {
    pub(crate) fn new(dataset: &Dataset, options: WindowOptions) -> Result<Self> {
        Self::holding(dataset, options, if dataset.path().is_some() { HELD_BYTES_ON_DISK } else { HELD_BYTES })
    }

    fn holding(dataset: &Dataset, options: WindowOptions, most_bytes: usize) -> Result<Self> {
        options.check()?;
        dataset.refuse_corpus("a loader")?;
        dataset.verify()?;
        let features = dataset.schema().calendar.resolve_features(&options.time_features)?;
        let mut windows = Self {
            dataset: dataset.clone(),
            origins: Origins::new(dataset, &options)?,
            options,
            blocks: Blocks::new(dataset, most_bytes),
            fields: Vec::new(),
            contents: Vec::new(),
            columns: Map::new(),
        };
        windows.add_target()?;
        [Side::Past, Side::Future, Side::Static].into_iter().try_for_each(|side| windows.add_covariates(side))?;
        windows.add_features(&features)?;
        windows.add("series", DType::I64, &[], Content::Series);
        windows.add("origin", DType::I64, &[], Content::Origin);
        windows.add("origin_time", DType::I64, &[], Content::OriginTime);
        Ok(windows)
    }

    fn add_target(&mut self) -> Result<()> {
        let WindowOptions { lags, horizon, min_lags, scaling, .. } = self.options;
        let target = self.blocks.add(Columns::Target)?;
        for (side, steps) in [(Side::Past, lags), (Side::Future, horizon)] {
            let values = if scaling == WindowScaling::None {
                Content::Values(side, target)
            } else {
                Content::ScaledTarget(side)
            };
            self.add(&format!("{}_target", side.name()), DType::F32, &[steps], values);
            self.add(&format!("{}_observed", side.name()), DType::F32, &[steps], Content::Observed(side, target));
        }
        if min_lags.is_some() {
            self.add("past_is_pad", DType::F32, &[lags], Content::IsPad);
        }
        if self.dataset.schema().weight.is_some() {
            let weight = self.blocks.add(Columns::Weight)?;
            self.add("future_weight", DType::F32, &[horizon], Content::Values(Side::Future, weight));
        }
        if scaling != WindowScaling::None {
            self.add("loc", DType::F32, &[1], Content::Loc);
            self.add("scale", DType::F32, &[1], Content::Scale);
        }
        Ok(())
    }

    fn add_covariates(&mut self, side: Side) -> Result<()> {
        for categorical in [false, true] {
            let all = self.dataset.schema().covariates.iter().enumerate();
            let (chosen, names): (Vec<usize>, Vec<String>) = all
                .filter(|(_, covariate)| covariate.categorical == categorical && side.shows(covariate.role))
                .map(|(c, covariate)| (c, covariate.name.clone()))
                .unzip();
            if chosen.is_empty() {
                continue;
            }
            let block = self.blocks.add(Columns::Covariates(chosen))?;
            if categorical {
                self.add_columns(side, "categories", json!(names), Content::Codes(side, block));
            } else {
                self.add_columns(side, "covariates", json!(names), Content::Values(side, block));
                self.add_columns(side, "covariates_observed", json!(names), Content::Observed(side, block));
            }
        }
        Ok(())
    }

    fn add_features(&mut self, features: &[TimeFeature]) -> Result<()> {
        let sides = [Side::Past, Side::Future];
        for side in sides {
            self.add_columns(side, "lag_features", json!(self.options.lag_features), Content::Lagged(side));
        }
        if !features.is_empty() {
            let WindowOptions { horizon, min_horizon, .. } = self.options;
            let ahead = horizon - min_horizon.unwrap_or(horizon);
            let block = self.blocks.add(Columns::Dates(features.to_vec(), ahead))?;
            for side in sides {
                self.add_columns(side, "time_features", json!(features), Content::Dates(side, block));
            }
        }
        Ok(())
    }

    /// A field whose last axis has a column for each of `names`, if there are any.
    fn add_columns(&mut self, side: Side, what: &str, names: Value, content: Content) {
        let Some(width) = names.as_array().map(Vec::len).filter(|&width| width > 0) else { return };
        let name = format!("{}_{what}", side.name());
        let shape = [self.span(side).len, width];
        let dtype = if matches!(content, Content::Codes(..)) { DType::I64 } else { DType::F32 };
        self.add(&name, dtype, &shape[usize::from(side == Side::Static)..], content);
        self.columns.insert(name, names);
    }

    fn add(&mut self, name: &str, dtype: DType, shape: &[usize], content: Content) {
        self.fields.push(Field::new(name, dtype, shape));
        self.contents.push(content);
    }

    fn warnings(&self) -> Vec<Warning> {
        let starts = &self.origins.starts;
        let short = (0..starts.len() - 1).filter(|&series| starts[series] == starts[series + 1]);
        let mut warnings = self.dataset.warnings().to_vec();
        if short.clone().next().is_some() {
            let names = listing(short.map(|series| self.dataset.series(series).label()));
            let message = format!("series too short for a window are left out: {names}; min_lags lets them in");
            warnings.push(Warning::new("short_series", message));
        }
        warnings
    }
}

impl BatchSource for Windows {
    fn items(&self) -> usize {
        self.origins.starts[self.dataset.series_count()]
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn groups(&self) -> Option<&[usize]> {
        Some(&self.origins.starts)
    }

    /// The weight column at each window's origin.
    fn weights(&self) -> Option<Weights> {
        self.dataset.schema().weight.as_ref()?;
        let (dataset, origins) = (self.dataset.clone(), self.origins.clone());
        Some(Box::new(move |item| {
            let window = origins.window(item);
            let column = dataset.series(window.series).weight().unwrap_or_default();
            column.get(window.origin.min(window.visible.end - 1)).copied().unwrap_or(0.0)
        }))
    }

    fn fingerprint(&self) -> u32 {
        let starts: Vec<i64> =
            (0..self.dataset.series_count()).map(|index| self.dataset.series(index).start()).collect();
        let outline = json!([departures(&self.options), self.dataset.schema().calendar, starts]).to_string();
        self.blocks.checksum(crc32c::crc32c(outline.as_bytes()))
    }

    fn describe(&self) -> Map<String, Value> {
        let covariates = self.dataset.schema().covariates.iter().enumerate();
        let vocabularies = covariates.filter(|(_, covariate)| covariate.categorical).map(|(c, covariate)| {
            let labels = self.dataset.categories(c).iter().map(|label| json!(label));
            (covariate.name.clone(), [Value::Null].into_iter().chain(labels).collect())
        });
        let times = self.dataset.time_column(None, &[]).ok();
        let unit = times.and_then(|times| Some(format!("{:?}", times.as_times()?.1).to_lowercase()));
        let entries = [
            ("window", json!(self.options)),
            ("columns", self.columns.clone().into()),
            ("vocabularies", Value::Object(vocabularies.collect())),
            ("time_unit", json!(unit)),
            ("warnings", json!(self.warnings())),
        ];
        entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    fn fill(&self, request: &Request, slots: &mut [Slot]) -> Result<()> {
        self.gather(request, slots)
    }
}
