//! What a fit is validated on: the last steps of its own series, or a table that the host gives.

use super::clock::Action;
use super::fingerprint::Fingerprint;
use super::trainer::Fit;
use super::windows::{Sharing, Windows};
use crate::config::{Config, Intervals};
use crate::error::{Error, Result, Warning};
use crate::table::Table;

const PLACE: &str = "the validation table";

impl Fit {
    pub(crate) fn set_validation(&mut self, table: &Table) -> Result<()> {
        self.dataset.clone().together(|| self.validate_on(table))
    }

    fn validate_on(&mut self, table: &Table) -> Result<()> {
        if !self.validation.is_empty() {
            return Err(match self.position.validation_table {
                Some(_) => Error::argument("the fit already has a validation table"),
                None => Error::config(
                    "the fit already holds out steps to validate on; to give a table, set train.validation: 0",
                ),
            });
        }
        self.clock.lap(Action::Callbacks);
        let blueprint = &self.blueprint;
        let config = Config { data: blueprint.config.data.clone(), ..self.config.clone() };
        // A general model would make do with any column.
        for name in config.data.target.iter().filter(|_| !self.dataset.is_corpus()) {
            table.require(name, "data.target").map_err(|error| error.at(PLACE))?;
        }
        let dataset = blueprint.read(table, None, &config).map_err(|error| error.at(PLACE))?;
        let fingerprint = Fingerprint::of(&dataset);
        match self.position.validation_table.map(|old| fingerprint.change_from(&old)) {
            None if self.position.step > 0 => {
                return Err(Error::argument("a validation table must be given before the fit's first step"));
            }
            Some(Some(change)) => {
                return Err(Error::data(format!("the checkpoint comes from another validation table: {change}")));
            }
            _ => {}
        }
        let (mut windows, warnings) = Windows::of(&dataset, blueprint).map_err(|error| error.at(PLACE))?;
        windows.sharing = self.dataset.group().map(|group| Sharing { group: group.clone(), are_shards: false });
        if let Some(change) = windows.gather(fingerprint)?.iter().find_map(|other| fingerprint.change_from(other)) {
            return Err(Error::data(format!("every rank must give the same validation table: {change}")));
        }
        self.validation = windows;
        self.position.validation_table = Some(fingerprint);
        let placed = |warning: &Warning| Warning::new(&warning.code, format!("{PLACE}: {}", warning.message));
        self.warnings.extend(warnings.iter().map(placed));
        self.warn_of_thin_calibration("give a longer validation table")?;
        self.clock.lap(Action::Precompute);
        Ok(())
    }

    /// Whether all that needs validation has it. That is known only once the host starts the fit.
    pub(super) fn check_validation(&self) -> Result<()> {
        let needs =
            |key: &str| Err(Error::config(format!("{key} needs train.validation above 0, or a validation table")));
        if !self.validation.is_empty() {
            Ok(())
        } else if self.position.validation_table.is_some() {
            Err(Error::argument("the checkpoint comes from a fit with a validation table; give the same table again"))
        } else if self.config.model.intervals == Intervals::Conformal {
            needs("model.intervals: conformal")
        } else if self.blueprint.config.train.patience.is_some() {
            needs("train.patience")
        } else {
            Ok(())
        }
    }

    pub(super) fn warn_of_thin_calibration(&mut self, advice: &str) -> Result<()> {
        let calibrates = self.config.model.intervals == Intervals::Conformal && !self.validation.is_empty();
        let tails = self.config.model.quantiles.iter().map(|quantile| quantile.min(1.0 - quantile));
        let Some(tail) = tails.reduce(f64::min).filter(|_| calibrates) else { return Ok(()) };
        let (targets, needed) =
            (self.scorer.get_mut().fewest_targets(&self.validation)?, (1.0 / tail - 1.0).round() as usize);
        if targets < needed {
            let lack =
                format!("conformal intervals rest on as few as {targets} errors, but these quantiles need {needed}");
            self.warnings.push(Warning::new("thin_calibration", format!("{lack}; {advice}")));
        }
        Ok(())
    }
}
