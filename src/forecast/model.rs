//! A fitted model, and its file.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Forecast, Predictor, fleet};
use crate::config::{Config, Intervals};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::files;
use crate::models::Blueprint;
use crate::table::Table;
use crate::train::archive::{self, Archive, Format, Matrix};
use crate::train::fleet::Fleet;
use crate::train::{Fitted, Summary};

const FORMAT: Format = Format { name: "model", version: 1 };
const OFFSETS: &str = "conformal_offsets";

#[derive(Serialize, Deserialize)]
struct Contents<'a> {
    blueprint: Cow<'a, Blueprint>,
    training: Cow<'a, Summary>,
}

/// A fitted model, or a fleet with one for each series. It never changes, is cheap to clone, and serves any number of threads. It
/// holds no history: each forecast is given the rows to continue.
#[derive(Clone)]
pub struct Model(
    /// Of a fleet: the settings and columns that its models share, and no weights.
    pub(super) Arc<Fitted>,
    Option<Arc<Fleet>>,
);

impl Model {
    pub(super) fn single(fitted: Fitted) -> Self {
        Self(Arc::new(fitted), None)
    }

    pub(super) fn of_fleet(blueprint: Arc<Blueprint>, fleet: Fleet) -> Self {
        let common = Fitted { blueprint, weights: Vec::new(), offsets: Vec::new(), summary: fleet.summary() };
        Self(Arc::new(common), Some(Arc::new(fleet)))
    }

    pub(super) fn fleet(&self) -> Option<&Arc<Fleet>> {
        self.1.as_ref()
    }

    /// Reads a model file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::from_bytes(&files::read(path)?).map_err(|error| error.at(path.display()))
    }

    /// Reads the contents of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if Fleet::is_file(bytes) {
            return Fleet::from_bytes(bytes).map(|(common, fleet)| Self::of_fleet(Arc::new(common), fleet));
        }
        let (contents, archive): (Contents, _) = Archive::open(FORMAT, bytes)?;
        let blueprint = contents.blueprint.into_owned();
        blueprint.check().map_err(|cause| archive::damaged(FORMAT, cause))?;
        let graph = blueprint.network().graph;
        if graph.parameter_count() > bytes.len() {
            return Err(archive::damaged(FORMAT, "it is too small for its parameters"));
        }
        let mut weights = graph.zero_weights()?;
        for parameter in graph.parameters() {
            archive.read(&parameter.name, &mut weights[parameter.range()])?;
        }
        let mut offsets = Vec::new();
        if blueprint.config.model.intervals == Intervals::Conformal {
            let len = blueprint.config.model.quantiles.len() * blueprint.geometry().reach.horizon;
            offsets = crate::memory::filled(len, 0.0, "the conformal offsets")?;
            archive.read(OFFSETS, &mut offsets)?;
        }
        Ok(Self::single(Fitted {
            blueprint: Arc::new(blueprint),
            weights,
            offsets,
            summary: contents.training.into_owned(),
        }))
    }

    /// Whether the file at `path` starts as model files and checkpoints do.
    #[doc(hidden)]
    pub fn is_model_file(path: &Path) -> bool {
        let mut start = [0; 64];
        // Reading a pipe would take its bytes from whoever reads it next.
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && archive::looks_like_ours(&start)
    }

    /// Writes the model file. A failure leaves the old file whole.
    pub fn save(&self, path: &Path) -> Result<()> {
        let bytes = self.to_bytes()?;
        files::replace(path, |out| out.write_all(&bytes))
    }

    /// The contents of the model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let Fitted { blueprint, weights, offsets, summary } = &*self.0;
        if let Some(fleet) = self.fleet() {
            return fleet.to_bytes(blueprint);
        }
        let graph = blueprint.network().graph;
        let parameters = graph.parameters().iter();
        let mut matrices: Vec<Matrix> = parameters
            .map(|parameter| Matrix {
                name: &parameter.name,
                shape: [parameter.rows, parameter.cols],
                values: &weights[parameter.range()],
            })
            .collect();
        if !offsets.is_empty() {
            let quantiles = blueprint.config.model.quantiles.len();
            matrices.push(Matrix { name: OFFSETS, shape: [quantiles, offsets.len() / quantiles], values: offsets });
        }
        archive::write(
            FORMAT,
            &Contents { blueprint: Cow::Borrowed(blueprint), training: Cow::Borrowed(summary) },
            &matrices,
        )
    }

    /// The settings that the model was fitted with, with its columns named. Read newer history
    /// with them.
    pub fn config(&self) -> &Config {
        &self.0.blueprint.config
    }

    /// `config`, which derives from this model's, made fit for a dataset of `table`. For Lag-Llama, a column that the
    /// model's own settings name and the table lacks goes back to its default. Other models need their columns.
    pub fn config_for(&self, table: &Table, config: &Config) -> Config {
        self.0.blueprint.config_for(table, config)
    }

    /// A dataset of `table` on which to continue or backtest the model, with the settings of [`Self::config_for`].
    /// The rows are read on the model's calendar, so they may be too few to show it.
    pub fn dataset(&self, table: &Table, config: &Config) -> Result<Dataset> {
        self.0.blueprint.dataset(table, config)
    }

    /// The calendar step of the latest value that it was trained on.
    pub(super) fn last_step(&self) -> Option<i64> {
        match self.fleet() {
            Some(fleet) => fleet.members().filter_map(|(_, member)| Some(member.particulars.identity()?.last)).max(),
            None => self.0.blueprint.encoding.steps.clone().next_back(),
        }
    }

    /// The same model, with those settings of `config` that need no new fit.
    pub(super) fn adapted(&self, config: &Config) -> Result<Self> {
        let Fitted { blueprint, weights, offsets, summary } = &*self.0;
        let mut own = Config { model: blueprint.settings_after(&config.model), ..blueprint.config.clone() };
        if blueprint.draws_paths() {
            own.train.seed = config.train.seed;
        }
        if own == blueprint.config {
            return Ok(self.clone());
        }
        let blueprint = Arc::new(Blueprint { config: own, ..Blueprint::clone(blueprint) });
        blueprint.check_architecture()?;
        let (weights, offsets) = (crate::memory::copied(weights, "the parameters")?, offsets.clone());
        Ok(Self(Arc::new(Fitted { blueprint, weights, offsets, summary: summary.clone() }), self.1.clone()))
    }

    /// What the model is and how it was trained, as a JSON object. A fleet's has the `lags` and `architecture` of its
    /// longest series, and under `fleet` how many series have each status.
    pub fn describe(&self) -> Value {
        let Fitted { blueprint, summary, .. } = &*self.0;
        let (model, calendar, steps) = (&blueprint.config.model, &blueprint.schema.calendar, &blueprint.encoding.steps);
        let mut description = json!({
            "kind": model.kind,
            "format_version": FORMAT.version,
            "horizon": model.horizon,
            "lags": blueprint.geometry().lags,
            "quantiles": model.quantiles,
            "parameters": summary.parameters,
            "series": summary.series,
            "frequency": (!blueprint.schema.is_blank()).then(|| calendar.to_string()),
            "trained_from": (!steps.is_empty()).then(|| calendar.describe(steps.start)),
            "trained_to": self.last_step().map(|step| calendar.describe(step)),
            "architecture": blueprint.architecture,
            "training": summary,
            "config": blueprint.config,
        });
        self.fleet().inspect(|fleet| fleet::describe(fleet, blueprint, &mut description));
        description
    }

    /// A row for each fitted number: its `output`, `component`, `series`, `feature` and `step`, its
    /// `value` in scaled units, and its `effect` in the data's own.
    pub fn parameters(&self) -> Result<Table> {
        self.listing(Blueprint::parameters)
    }

    /// The shape of each season: its `output`, `component` and `series`, and its `value` and `effect`
    /// at each `position`, in days from the start of its period.
    pub fn seasons(&self) -> Result<Table> {
        self.listing(Blueprint::seasons)
    }

    fn listing(&self, of_one: fn(&Blueprint, &[f32]) -> Result<Table>) -> Result<Table> {
        match self.fleet() {
            None => of_one(&self.0.blueprint, &self.0.weights),
            Some(fleet) => fleet::listing(fleet, &self.0.blueprint, of_one),
        }
    }

    /// Forecasts from the end of each series in `history`. `future` gives the covariates that are
    /// known ahead. To forecast often, keep a [`Predictor`].
    pub fn predict(&self, history: &Table, future: Option<&Table>) -> Result<Forecast> {
        Predictor::new(self, "")?.predict(history, future)
    }
}
