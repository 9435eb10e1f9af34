//! What lies behind a forecast, written beside it as a table or a plot.

use std::path::Path;

use ferrocast::{Forecast, Result, Table};

use super::forecasts::Forecasts;
use crate::arguments::Forecasting;
use crate::console::Console;
use crate::files::Claims;
use crate::plot;

#[derive(Clone, Copy)]
pub(super) enum Detail {
    Status,
    Paths,
    Importances,
    Attention,
}

impl Detail {
    /// Those that the flags ask for, each with its file.
    pub(super) fn wanted(flags: &Forecasting) -> impl Iterator<Item = (Self, &Path)> {
        [
            (Self::Status, &flags.status),
            (Self::Paths, &flags.paths),
            (Self::Importances, &flags.importances),
            (Self::Attention, &flags.attention),
        ]
        .into_iter()
        .filter_map(|(detail, path)| Some((detail, path.as_deref()?)))
    }

    pub(super) fn claim(self, path: &Path, claims: &mut Claims) -> Result<()> {
        let flag = match self {
            Self::Status => return claims.table("--status", Some(path)),
            Self::Paths => "--paths",
            Self::Importances => "--importances",
            Self::Attention => "--attention",
        };
        if is_plot(path) { claims.output(flag, Some(path)) } else { claims.table(flag, Some(path)) }
    }

    pub(super) fn of(self, forecast: &Forecast) -> Result<Table> {
        match self {
            Self::Status => forecast.status(),
            Self::Paths => forecast.paths(),
            Self::Importances => forecast.importances(),
            Self::Attention => forecast.attention(),
        }
    }

    pub(super) fn write(
        self,
        forecasts: &mut Forecasts,
        data: &Path,
        is_hindcast: bool,
        path: &Path,
        console: &mut Console,
    ) -> Result<()> {
        let table = self.of(&forecasts.first)?;
        if !is_plot(path) {
            return table.write_with(forecasts.rest(|part| self.of(part), console)?, path);
        }
        let forecast = forecasts.drawn(path, console)?;
        match self {
            Self::Paths => plot::paths(data, &forecast.history()?, &table, is_hindcast),
            Self::Importances => plot::importances(data, &table),
            Self::Attention => plot::attention(data, &table),
            Self::Status => return table.write(path),
        }
        .save(path)
    }
}

fn is_plot(path: &Path) -> bool {
    plot::Format::of(path).is_ok()
}
