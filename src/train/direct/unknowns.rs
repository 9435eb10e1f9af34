//! The weights that one output's fit finds, in the solver's order.

use std::ops::Range;

use crate::error::Result;
use crate::graph::Trained;
use crate::loader::Column;
use crate::memory;

/// First come the shared weights, led by those that series depart from. Then come each series'
/// departures, in the same order. A departure has the same design column as its shared weight, on
/// its own series' rows, so the design holds shared columns only.
#[derive(Clone)]
pub(super) struct Unknowns {
    parameters: Vec<Trained>,
    pub(super) shared: usize,
    /// Departures in each series.
    pub(super) local: usize,
    /// Series with departures.
    pub(super) series: usize,
    /// Says which series a row belongs to, if there are departures.
    pub(super) codes: Option<Column>,
}

impl Unknowns {
    pub(super) fn new(mut parameters: Vec<Trained>) -> Self {
        parameters.sort_by_key(|parameter| parameter.departures.is_none());
        let shared = parameters.iter().map(|parameter| parameter.cells.len()).sum();
        let departed = parameters.iter().filter(|parameter| parameter.departures.is_some());
        let local = departed.map(|parameter| parameter.cells.len()).sum();
        let first = parameters.first().and_then(|first| Some((first.departures.clone()?, first.cells.len())));
        let (codes, series) = first.map_or((None, 0), |((codes, table), cols)| (Some(codes), table.len() / cols));
        Self { parameters, shared, local, series, codes }
    }

    pub(super) fn len(&self) -> usize {
        self.shared + self.series * self.local
    }

    /// The places of one series' departures among the unknowns.
    pub(super) fn departures(&self, series: usize) -> Range<usize> {
        let start = self.shared + series * self.local;
        start..start + self.local
    }

    /// Each unknown's place in the flat buffer of weights.
    pub(super) fn cells(&self) -> Result<Vec<usize>> {
        let mut cells = memory::reserved(self.len(), "the direct solver")?;
        cells.extend(self.parameters.iter().flat_map(|parameter| parameter.cells.clone()));
        for series in 0..self.series {
            for Trained { cells: shared, departures } in &self.parameters {
                let row = departures.iter().flat_map(|(_, table)| table.clone().skip(series * shared.len()));
                cells.extend(row.take(shared.len()));
            }
        }
        Ok(cells)
    }
}
