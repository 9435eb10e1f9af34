//! `ferrocast forecast` and `ferrocast predict`, which differ in where the model comes from.

use std::path::Path;

use ferrocast::{Config, Forecast, Model, Predictor, Result, Table, Trainer};
use serde_json::json;

use super::detail::Detail;
use super::fit::train;
use super::forecasts::{Forecasts, History};
use super::report_profile;
use crate::arguments::{self, Forecasting};
use crate::console::{self, Console};
use crate::files::{self, Claims};
use crate::plot;
use crate::settings::{Changes, setting};

pub(crate) fn forecast(arguments: &arguments::Forecast, console: &mut Console) -> Result<()> {
    let arguments::Forecast { data, forecasting, profiling, settings } = arguments;
    let mut claims = Claims::reading(&[
        ("DATA", Some(data)),
        ("--future", forecasting.future.as_deref()),
        ("--config", settings.config.as_deref()),
    ])?;
    let config = Changes::gather(settings)?.over_defaults()?;
    forecasting.claim(&mut claims)?;
    claims.training(&config, &profiling.profile)?;

    // A model keeps no `run` section.
    let [device, threads] = ["device", "threads"].map(|key| setting(&config, "run", key));
    let same_run = json!({"run": {"device": device, "threads": threads}}).to_string();
    let history = History::read(data, &config)?;
    let mut future = None;
    let model = {
        let mut trainer = Trainer::new(&history.dataset(&config)?, &config)?;
        // A prepared dataset names its own covariates.
        let may_need_future =
            matches!(history, History::Prepared(_)) || setting(&config, "data", "future")[0].is_string();
        let needs_future = !forecasting.hindcast && may_need_future;
        let takes_apart = forecasting.components.is_some() || Detail::wanted(forecasting).next().is_some();
        if forecasting.future.is_some() || needs_future || takes_apart {
            // The untrained model knows which covariates are labels. It finds a fault in the future table, or a flag
            // that its kind cannot serve, before the fit and not after it.
            let untrained = trainer.model()?;
            future = forecasting.read_future(untrained.config())?;
            let predictor = Predictor::new(&untrained, &same_run)?;
            let rehearsal = Forecasts::new(predictor, &history, future.as_ref(), forecasting.hindcast)?.first;
            forecasting.components.map(|quantile| rehearsal.components(quantile)).transpose()?;
            Detail::wanted(forecasting).try_for_each(|(detail, _)| detail.of(&rehearsal).map(drop))?;
        }
        train(&mut trainer, console)?;
        report_profile(profiling, || trainer.profile(), console)?;
        trainer.model()?
    };
    forecasting.deliver(Predictor::new(&model, &same_run)?, &history, future.as_ref(), data, console)
}

pub(crate) fn predict(arguments: &arguments::Predict, console: &mut Console) -> Result<()> {
    let arguments::Predict { model, data, forecasting, settings } = arguments;
    let mut claims = Claims::reading(&[
        ("MODEL", Some(model)),
        ("DATA", Some(data)),
        ("--future", forecasting.future.as_deref()),
        ("--config", settings.config.as_deref()),
    ])?;
    let changes = Changes::gather(settings)?;
    forecasting.claim(&mut claims)?;

    let predictor = Predictor::new(&Model::load(model)?, &changes.to_json())?;
    let history = History::read(data, predictor.config())?;
    let future = forecasting.read_future(predictor.config())?;
    forecasting.deliver(predictor, &history, future.as_ref(), data, console)
}

impl Forecasting {
    fn output_file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| !files::is_stream(path))
    }

    fn claim(&self, claims: &mut Claims) -> Result<()> {
        claims.table("--output", self.output_file())?;
        Detail::wanted(self).try_for_each(|(detail, path)| detail.claim(path, claims))?;
        claims.plot(self.plot.as_deref())
    }

    fn read_future(&self, config: &Config) -> Result<Option<Table>> {
        self.future.as_deref().map(|path| files::read_table(path, config)).transpose()
    }

    fn deliver(
        &self,
        predictor: Predictor,
        history: &History,
        future: Option<&Table>,
        data: &Path,
        console: &mut Console,
    ) -> Result<()> {
        let mut forecasts = Forecasts::new(predictor, history, future, self.hindcast)?;
        console.warn(forecasts.first.warnings());
        let pick = |part: &Forecast| self.components.map_or(Ok(part.table().clone()), |level| part.components(level));
        let table = pick(&forecasts.first)?;
        for (detail, path) in Detail::wanted(self) {
            detail.write(&mut forecasts, data, self.hindcast, path, console)?;
        }
        if let Some(path) = self.output_file() {
            table.write_with(forecasts.rest(pick, console)?, path)?;
        }
        if self.json || self.output_file().is_none() {
            console::print_parts(&table, forecasts.rest(pick, console)?, self.json)?;
        }
        let Some(path) = &self.plot else { return Ok(()) };
        let (history, table) = (forecasts.drawn(path, console)?.history()?, &table);
        // The history's columns are the keys, the time and `actual`.
        let keys = history.columns().len() - 2;
        match (self.components, self.hindcast) {
            (Some(_), _) => plot::components(data, table, keys, self.hindcast),
            (None, true) => plot::hindcast(data, table, keys),
            (None, false) => plot::forecast(data, &history, table),
        }
        .save(path)
    }
}
