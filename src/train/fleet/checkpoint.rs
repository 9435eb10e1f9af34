//! A fleet's checkpoint: the models so far. A series that was under way starts again, and ends the same.

use std::borrow::Cow;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Fleet, FleetFit, Origin};
use crate::config::Config;
use crate::dataset::Dataset;
use crate::error::{Result, Warning};
use crate::files;
use crate::threads::Threads;
use crate::train::archive::{self, Format};
use crate::train::checkpoint::check_same_job;
use crate::train::fingerprint::Fingerprint;

const FORMAT: Format = Format { name: "checkpoint of a fleet", version: 1 };

#[derive(Serialize, Deserialize)]
struct State<'a> {
    data: Fingerprint,
    notices: Cow<'a, [Option<Vec<Warning>>]>,
    seconds: f64,
}

impl FleetFit {
    pub(crate) fn save_checkpoint(&self, path: &Path) -> Result<()> {
        self.job.dataset.verify()?;
        let ((common, fleet), data) = (self.fitted(), Fingerprint::of(&self.job.dataset));
        let state = State { data, notices: Cow::Borrowed(&self.notices), seconds: self.seconds() };
        let bytes = fleet.write(FORMAT, &common, state)?;
        files::replace(path, |out| out.write_all(&bytes))
    }

    pub(crate) fn resume(dataset: &Dataset, config: &Config, path: &Path) -> Result<Self> {
        let bytes = files::read(path)?;
        dataset.verify_on(Threads::new(&config.run))?;
        let read = Fleet::read(FORMAT, &bytes).and_then(|(mut common, fleet, state): (_, _, State)| {
            check_same_job(dataset, config, &mut common, [&state.data, &Fingerprint::of(dataset)])?;
            if state.notices.len() != dataset.series_count() || fleet.outcomes.len() < dataset.series_count() {
                return Err(archive::damaged(FORMAT, "its position does not fit the data"));
            }
            Ok((common, fleet, state))
        });
        let (common, fleet, state) = read.map_err(|error| error.at(path.display()))?;
        let mut fit = Self::new(dataset, config, Origin::Fleet(&common, &fleet))?;
        fit.restore(&fleet, state.notices.into_owned());
        (fit.earlier, fit.saved) = ((fit.step, state.seconds), (fit.step, 0.0));
        files::remove_drafts(path);
        Ok(fit)
    }
}
