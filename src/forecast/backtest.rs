//! Backtests: train on the start of each series, and forecast the rest from rolling origins.

use std::str::FromStr;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::engine::{Engine, SingleEngine};
use super::fleet::{FleetEngine, Purpose};
use super::notes::Note;
use super::points::{Points, Request};
use super::results::Results;
use super::{Model, Trainer};
use crate::cancel::CancelToken;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::device::{Choice, Device};
use crate::error::{Error, ErrorKind, Result, Warning, listing};
use crate::table::Table;
use crate::threads::Threads;
use crate::train::fleet::Status;
use crate::train::{Budget, Phase, Profile, Progress, continued};

/// What a backtest does before each origin after the first. One that starts from a model does it before the first too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refit {
    /// Keeps the first model.
    #[default]
    None,
    /// Continues the previous model on the rows before the origin.
    Warm,
    /// Fits a new model on the rows before the origin, or continues the given one anew.
    Full,
}

impl FromStr for Refit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "none" => Ok(Self::None),
            "warm" => Ok(Self::Warm),
            "full" => Ok(Self::Full),
            _ => Err(Error::argument(format!("refit must be none, warm or full, not `{name}`"))),
        }
    }
}

/// Which origins a backtest forecasts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BacktestOptions {
    holdout: usize,
    stride: usize,
    refit: Refit,
}

impl BacktestOptions {
    /// Keeps the last `holdout` steps of each series from the first fit, which then serves every origin in them.
    pub fn new(holdout: usize) -> Self {
        Self { holdout, stride: 1, refit: Refit::None }
    }

    /// Sets the steps from one origin to the next.
    pub fn with_stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    /// Sets what happens between origins.
    pub fn with_refit(self, refit: Refit) -> Self {
        Self { refit, ..self }
    }
}

/// A backtest in progress. The host advances it as it does a [`Trainer`].
pub struct Backtest {
    dataset: Dataset,
    config: Config,
    options: BacktestOptions,
    /// The series that have observations before the holdout.
    tested: Vec<usize>,
    origins: usize,
    subject: Subject,
    /// The latest model, while the fit that follows it has not started.
    pending: Option<Model>,
    fits_done: usize,
    /// The steps and time of the finished fits.
    steps: u64,
    fit_time: Duration,
    profile: Option<Profile>,
    results: Results,
    cancel: Option<CancelToken>,
    warnings: Vec<Warning>,
}

/// Where the models come from.
enum Subject {
    /// One that is only scored.
    Fixed(Model),
    /// The fit in hand, and the model that the first went on from, if any.
    Fitted { trainer: Trainer, given: Option<Model> },
}

impl Subject {
    /// `trained` is `dataset` without the holdout. It also gives the warnings so far.
    fn new(
        [dataset, trained]: [&Dataset; 2],
        config: &Config,
        refit: Refit,
        given: Option<Model>,
    ) -> Result<(Self, Vec<Warning>)> {
        let trainer = match &given {
            None => Trainer::new(trained, config)?,
            Some(model) if refit != Refit::None => Trainer::warm(trained, config, model)?,
            Some(model) => return Self::fixed([dataset, trained], config, model),
        };
        let warnings = trainer.warnings().to_vec();
        Ok((Self::Fitted { trainer, given }, warnings))
    }

    fn fixed([dataset, trained]: [&Dataset; 2], config: &Config, model: &Model) -> Result<(Self, Vec<Warning>)> {
        let (blueprint, model) = (continued(&model.0.blueprint, dataset, config)?, model.adapted(config)?);
        let own = model.config();
        let idle = Config { train: config.train.without_files(), ..own.clone() }.changes_from(own);
        if !idle.is_empty() {
            return Err(Error::config(format!(
                "a backtest of a model trains only with a refit, but {}",
                idle.join("; ")
            )));
        }
        let mut warnings = dataset.warnings().to_vec();
        if model.fleet().is_none() {
            blueprint.check_rows(dataset)?;
            let lags = blueprint.geometry().lags;
            let short =
                (0..trained.series_count()).filter(|&at| (1..lags).contains(&trained.series(at).history().len()));
            warnings.extend(Note::Short.warning(&blueprint.schema, trained, short, false));
        }
        Ok((Self::Fixed(model), warnings))
    }

    fn trainer(&self) -> Option<&Trainer> {
        match self {
            Self::Fixed(_) => None,
            Self::Fitted { trainer, .. } => Some(trainer),
        }
    }
}

/// The dataset without the last `steps` of each series.
fn without_last(dataset: &Dataset, steps: usize) -> Dataset {
    let lens: Vec<usize> = dataset.all_series().map(|series| series.target().len().saturating_sub(steps)).collect();
    dataset.truncated(&lens)
}

/// Checks that `dataset` suits the model, and warns if that was trained on times after those of `trained`.
fn seen_holdout(model: &Model, [dataset, trained]: [&Dataset; 2], config: &Config) -> Result<Option<Warning>> {
    let blueprint = continued(&model.0.blueprint, dataset, config)?;
    let end = trained.all_series().map(|series| series.start() + series.target().len() as i64).max();
    let last = model.last_step().filter(|&last| !blueprint.is_general() && end.is_some_and(|end| last >= end));
    Ok(last.map(|last| {
        let last = blueprint.schema.calendar.describe(last);
        Warning::new("seen_holdout", format!("the model was trained up to {last}, so the holdout may flatter it"))
    }))
}

impl Backtest {
    /// Prepares a backtest. The work is done by [`Backtest::advance`].
    pub fn new(dataset: &Dataset, config: &Config, options: BacktestOptions) -> Result<Self> {
        Self::starting(dataset, config, options, None)
    }

    /// Prepares a backtest of `model`, whose settings `config` must keep as for [`Trainer::warm`]. Without a refit,
    /// nothing is trained, and the settings of training must stay too. The model should not have seen the holdout.
    pub fn from_model(dataset: &Dataset, config: &Config, options: BacktestOptions, model: &Model) -> Result<Self> {
        Self::starting(dataset, config, options, Some(model.clone()))
    }

    fn starting(dataset: &Dataset, config: &Config, options: BacktestOptions, given: Option<Model>) -> Result<Self> {
        let started = Instant::now();
        dataset.refuse_corpus("a backtest")?;
        dataset.refuse_group("a backtest")?;
        let (BacktestOptions { holdout, stride, .. }, horizon) = (options, config.model.horizon);
        if holdout < horizon {
            return Err(Error::argument(format!("the holdout ({holdout}) must cover model.horizon ({horizon})")));
        }
        if stride == 0 {
            return Err(Error::argument("the stride must be at least 1"));
        }
        dataset.verify_on(Threads::new(&config.run))?;
        let trained = without_last(dataset, holdout);
        let seen = given.as_ref().map(|model| seen_holdout(model, [dataset, &trained], config)).transpose()?;
        let subject = Subject::new([dataset, &trained], config, options.refit, given);
        let (subject, mut warnings) = subject.map_err(|error| match error.kind() {
            ErrorKind::Data => error.at(format_args!("without the holdout of {holdout} steps")),
            _ => error,
        })?;
        warnings.extend(seen.flatten());
        let (tested, skipped): (Vec<usize>, Vec<usize>) = (0..dataset.series_count())
            .partition(|&series| trained.series(series).target().iter().any(|value| !value.is_nan()));
        if tested.is_empty() {
            return Err(Error::data(format!("no series has a value before the holdout of {holdout} steps")));
        }
        if !skipped.is_empty() {
            let names = listing(skipped.iter().map(|&series| dataset.series(series).label()));
            warnings.push(Warning::new(
                "untested_series",
                format!("{} series with no value before the holdout were left out: {names}", skipped.len()),
            ));
        }
        let origins = (holdout - horizon) / stride + 1;
        let requests = requests(dataset, &tested, holdout, origins, stride);
        Ok(Self {
            results: Results::new(dataset, config, requests)?,
            dataset: dataset.clone(),
            config: config.clone(),
            options,
            tested,
            origins,
            subject,
            pending: None,
            fits_done: 0,
            steps: 0,
            fit_time: dataset.timings().precompute + started.elapsed(),
            profile: None,
            cancel: None,
            warnings,
        })
    }

    /// Sets the token that stops [`Backtest::advance`].
    pub fn set_cancel_token(&mut self, token: Option<CancelToken>) {
        self.cancel = token;
    }

    fn fits(&self) -> usize {
        if self.options.refit == Refit::None { 1 } else { self.origins }
    }

    /// The steps at the end of each series that the fit in hand does not see.
    fn unseen(&self) -> usize {
        self.options.holdout - self.fits_done * self.options.stride
    }

    /// Works as [`Trainer::advance`] does. Steps count over all fits, and their total is an
    /// estimate until the last fit starts.
    pub fn advance(&mut self, max_steps: u64, max_ms: u64) -> Result<Progress> {
        let mut budget = Budget::new(max_steps, max_ms, self.cancel.clone());
        while self.fits_done < self.fits() {
            let started = Instant::now();
            let model = self.fit(&mut budget);
            self.fit_time += started.elapsed();
            let Some(model) = model? else { break };
            self.forecast(model)?;
            if budget.is_spent() {
                break;
            }
        }
        let mut progress = self.subject.trainer().map_or(Progress::IDLE, Trainer::progress);
        let left = (self.fits() - self.fits_done) as u64;
        progress.step = self.steps + if progress.is_done() { 0 } else { progress.step };
        progress.total_steps = self.steps.saturating_add(left.saturating_mul(progress.total_steps));
        progress.seconds = self.fit_time.as_secs_f64();
        if progress.is_done() && left > 0 {
            progress.phase = Phase::Training;
        }
        Ok(progress)
    }

    /// Goes on with the fit in hand, and returns its model if that ends it.
    fn fit(&mut self, budget: &mut Budget) -> Result<Option<Model>> {
        let unseen = self.unseen();
        let (trainer, given) = match &mut self.subject {
            Subject::Fixed(model) => return budget.check_cancelled().map(|()| Some(model.clone())),
            Subject::Fitted { trainer, given } => (trainer, given.as_ref()),
        };
        if let Some(previous) = &self.pending {
            let trained = without_last(&self.dataset, unseen);
            // Checkpoints and logs are the first fit's.
            let config = Config { train: self.config.train.without_files(), ..self.config.clone() };
            *trainer = match if self.options.refit == Refit::Warm { Some(previous) } else { given } {
                Some(model) => Trainer::warm(&trained, &config, model)?,
                None => Trainer::new(&trained, &config)?,
            };
            self.pending = None;
        }
        trainer.spend(budget)?.is_done().then(|| trainer.model()).transpose()
    }

    fn forecast_fleet(&mut self, engine: &mut FleetEngine) -> Result<()> {
        let (dataset, count) = (&self.dataset, self.origins / self.fits());
        let requests = requests(dataset, &self.tested, self.unseen(), count, self.options.stride);
        let all = engine
            .run(Points { dataset, requests: &requests, horizon: self.config.model.horizon }, Purpose::Backtest)?;
        self.results.record(self.fits_done, &requests, &all.outputs);
        for status in Status::ALL {
            let has_it = |&series: &usize| all.verdicts[series].as_ref().is_err_and(|fault| fault.status == status);
            let warning = status.warning(dataset, (0..dataset.series_count()).filter(has_it), true);
            add_new(&mut self.warnings, warning.as_slice());
        }
        Ok(())
    }

    fn forecast_single(&mut self, engine: &mut SingleEngine) -> Result<()> {
        let (model, stride) = (engine.model().clone(), self.options.stride);
        let identify = |unseen: usize| model.0.blueprint.encoding.identify(&without_last(&self.dataset, unseen));
        let (first, count, unseen) = (self.fits_done, self.origins / self.fits(), self.unseen());
        // A series that the model has no scale for takes it from the history at each origin.
        let (identities, latest) = (identify(unseen), identify(unseen - (count - 1) * stride));
        let differs = |&series: &usize| model.0.blueprint.is_general() || latest[series] != identities[series];
        let rescaled: Vec<usize> = self.tested.iter().copied().filter(differs).collect();
        let at_once = if rescaled.len() == self.tested.len() { 1 } else { count };
        let all = requests(&self.dataset, &self.tested, unseen, at_once, stride);
        let points = Points { dataset: &self.dataset, requests: &all, horizon: self.config.model.horizon };
        self.results.record(first, &all, &engine.run(points, &identities)?);
        for origin in (1..count).filter(|_| !rescaled.is_empty()) {
            let unseen = unseen - origin * stride;
            let some = requests(&self.dataset, &rescaled, unseen, 1, stride);
            self.results.record(
                first + origin,
                &some,
                &engine.run(Points { requests: &some, ..points }, &identify(unseen))?,
            );
        }
        Ok(())
    }

    fn forecast(&mut self, model: Model) -> Result<()> {
        let mut engine = Engine::new(&model, &self.config)?;
        match &mut engine {
            Engine::Single(engine) => self.forecast_single(engine)?,
            Engine::Fleet(engine) => self.forecast_fleet(engine)?,
        }
        engine.warn(&mut self.warnings);
        (self.fits_done, self.pending) = (self.fits_done + 1, Some(model));
        let Some(trainer) = self.subject.trainer() else { return Ok(()) };
        self.profile = Some(match self.profile.take() {
            None => trainer.profile(),
            Some(earlier) => earlier.then(trainer.profile_after(Duration::ZERO, Duration::ZERO)),
        });
        add_new(&mut self.warnings, trainer.warnings());
        self.steps += trainer.progress().step;
        Ok(())
    }

    /// What the user should know about the data and the fits.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Where the fits' time went.
    pub fn profile(&self) -> Profile {
        let own = || self.subject.trainer().map_or_else(|| Profile::idle(&self.config), Trainer::profile);
        self.profile.clone().unwrap_or_else(own)
    }

    fn results(&self) -> Result<&Results> {
        (self.fits_done == self.fits())
            .then_some(&self.results)
            .ok_or_else(|| Error::argument("the backtest is not done; advance it first"))
    }

    /// The errors over all series and steps, beside those of the seasonal naive `baseline` and of
    /// the `naive` last value, and the size and time of the work. A JSON object.
    pub fn summary(&self) -> Result<Value> {
        let mut summary = self.results()?.overall();
        let fit = match &self.subject {
            Subject::Fitted { trainer, .. } => trainer.summary(),
            Subject::Fixed(model) => {
                let parameters = model.0.summary.parameters;
                json!({"parameters": parameters, "device": Choice::to_forecast(&self.config.run)?.describe().name})
            }
        };
        let work = json!({
            "fit_seconds": self.fit_time.as_secs_f64(),
            "steps": self.steps,
            "batch_size": fit["batch_size"],
            "learning_rate": fit["learning_rate"],
            "solver": fit["solver"],
            "loss": fit["loss"],
            "parameters": fit["parameters"],
            "device": fit["device"],
            "series": self.tested.len(),
            "origins": self.origins,
            "fits": if self.subject.trainer().is_some() { self.fits() } else { 0 },
        });
        summary.extend(work.as_object().cloned().unwrap_or_default());
        let latest = self.pending.as_ref().and_then(Model::fleet);
        summary.extend(latest.map(|fleet| ("fleet".to_owned(), fleet.counts())));
        Ok(summary.into())
    }

    /// Every forecast: the series' keys, `origin` (the last time that it could see), the time,
    /// `step`, `actual`, `forecast` and the quantiles.
    pub fn forecasts(&self) -> Result<Table> {
        self.results()?.forecasts()
    }

    /// The errors of each series.
    pub fn by_series(&self) -> Result<Table> {
        self.results()?.by_series()
    }

    /// The errors at each step ahead.
    pub fn by_step(&self) -> Result<Table> {
        self.results()?.by_step()
    }
}

/// `count` origins in each of the `tested` series, from `unseen` steps before its end on.
fn requests(dataset: &Dataset, tested: &[usize], unseen: usize, count: usize, stride: usize) -> Vec<Request> {
    let request = |&series: &usize| {
        let first = dataset.series(series).target().len() - unseen;
        Request { series, origins: first..first + (count - 1) * stride + 1, stride }
    };
    tested.iter().map(request).collect()
}

/// Adds those of `more` whose codes are new.
fn add_new(warnings: &mut Vec<Warning>, more: &[Warning]) {
    for warning in more {
        if warnings.iter().all(|known| known.code != warning.code) {
            warnings.push(warning.clone());
        }
    }
}
