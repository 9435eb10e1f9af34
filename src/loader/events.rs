//! The rows that events and holidays fall on. They are few, so only they are stored.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Rows;
use crate::calendar::{Calendar, Moment, holidays};
use crate::error::{Error, Result};
use crate::memory;

/// One or more events, each with a feature for every step of its window, earliest first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Timetable {
    pub(crate) occasions: Occasions,
    pub(crate) before: usize,
    pub(crate) after: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Occasions {
    /// One event, whose strength on each row is this covariate.
    Covariate(usize),
    /// One event at these times.
    Times(Vec<String>),
    /// An event for each of `names`, which are sorted. The regions' other holidays have none.
    Holidays { regions: Vec<String>, names: Vec<String> },
}

/// A feature that is not zero on a row of the frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mark {
    pub(crate) row: u32,
    pub(crate) feature: u32,
    pub(crate) value: f32,
}

#[derive(Debug)]
pub(crate) struct EventTable {
    marks: Vec<Mark>,
    /// For each row, and one past the last: how many marks lie before it.
    before: Vec<u32>,
}

/// How often and how strongly each feature of an event table is marked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) rows: usize,
    /// The number of marks and the sum of their squares, up to the last feature that has any.
    pub(crate) features: Vec<(f64, f64)>,
}

impl Tally {
    pub(crate) fn add(&mut self, other: &Self) {
        self.rows += other.rows;
        other.features.iter().enumerate().for_each(|(feature, &sums)| self.count(feature, sums));
    }

    fn count(&mut self, feature: usize, (marks, squares): (f64, f64)) {
        self.features.resize(self.features.len().max(feature + 1), (0.0, 0.0));
        let sums = &mut self.features[feature];
        *sums = (sums.0 + marks, sums.1 + squares);
    }
}

impl EventTable {
    pub(crate) fn tally(&self) -> Tally {
        let mut tally = Tally { rows: self.rows(), features: Vec::new() };
        self.marks.iter().for_each(|mark| tally.count(mark.feature as usize, (1.0, f64::from(mark.value).powi(2))));
        tally
    }

    /// A feature counts once on a row, however often it is marked there.
    pub(crate) fn new(mut marks: Vec<Mark>, rows: usize) -> Result<Self> {
        marks.sort_unstable_by_key(|mark| (mark.row, mark.feature));
        marks.dedup_by_key(|mark| (mark.row, mark.feature));
        let mut before = memory::reserved(rows + 1, "the events")?;
        for (count, mark) in marks.iter().enumerate() {
            before.resize(mark.row as usize + 1, count as u32);
        }
        before.resize(rows + 1, marks.len() as u32);
        Ok(Self { marks, before })
    }

    pub(crate) fn rows(&self) -> usize {
        self.before.len() - 1
    }

    #[inline(always)]
    pub(crate) fn marks(&self, rows: Range<usize>) -> &[Mark] {
        &self.marks[self.before[rows.start] as usize..self.before[rows.end] as usize]
    }
}

impl Timetable {
    /// The features of each event.
    pub(crate) fn window(&self) -> usize {
        self.before + 1 + self.after
    }

    /// Each feature of an event, and how far it lies from the event.
    fn offsets(&self) -> impl Iterator<Item = (usize, i64)> + use<> {
        (-(self.before as i64)..=self.after as i64).enumerate()
    }

    /// The calendar steps of each dated feature: all that lie within `steps`, and perhaps more.
    pub(crate) fn dated(&self, calendar: &Calendar, steps: &Range<i64>) -> Result<Vec<(usize, Range<i64>)>> {
        let moments: Vec<(usize, Moment)> = match &self.occasions {
            Occasions::Covariate(_) => Vec::new(),
            Occasions::Times(times) => {
                let moments = calendar.moments(times.iter().map(String::as_str));
                moments.map_err(|error| error.at("model.events"))?.into_iter().map(|moment| (0, moment)).collect()
            }
            Occasions::Holidays { regions, names } => {
                // A holiday of a neighbouring year may reach these steps with its window.
                let margin = 1 + (self.window() as f64 * calendar.mean_step_days().max(1.0) / 365.0) as i64;
                let near = holidays_near(regions, calendar, steps, margin.min(1000) as i16)?.into_iter();
                near.filter_map(|(moment, name)| Some((names.binary_search(&name).ok()?, moment))).collect()
            }
        };
        let mut features = memory::reserved(moments.len() * self.window(), "the events")?;
        for (event, moment) in moments {
            let covered = |(place, offset)| (event * self.window() + place, calendar.steps_of(moment, offset));
            features.extend(self.offsets().map(covered));
        }
        Ok(features)
    }

    pub(super) fn table(&self, rows: &Rows) -> Result<EventTable> {
        let (dataset, extents) = (rows.dataset, &rows.layout.extents);
        // Rows that pad the start of a series are masked, and need no holidays.
        let steps = |series: usize, rows: &Range<i64>| {
            dataset.series(series).start() + rows.start.max(0)..dataset.series(series).start() + rows.end
        };
        let all = extents.iter().map(|extent| steps(extent.series, &extent.rows));
        let all = all.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end));
        let dated = all.map_or(Ok(Vec::new()), |all| self.dated(&dataset.schema().calendar, &all))?;

        let mut marks = Vec::new();
        for extent in extents {
            let (series, own) = (dataset.series(extent.series), steps(extent.series, &extent.rows));
            let mut mark = |feature: usize, steps: Range<i64>, value: f32| {
                let steps = steps.start.max(own.start)..steps.end.min(own.end);
                let count = steps.clone().count();
                if marks.len() + count > u32::MAX as usize || marks.try_reserve(count).is_err() {
                    return Err(Error::limit("out of memory: the events' windows cover too many rows"));
                }
                let rows = steps.map(|step| extent.frame_row((step - series.start()) as usize));
                marks.extend(rows.map(|row| Mark { row, feature: feature as u32, value }));
                Ok(())
            };
            dated.iter().try_for_each(|(feature, steps)| mark(*feature, steps.clone(), 1.0))?;
            let Occasions::Covariate(index) = self.occasions else { continue };
            let near = (extent.rows.start - self.after as i64).max(0)..extent.rows.end + self.before as i64;
            let values = series.covariate(index).iter().take(near.end as usize).skip(near.start as usize);
            for (step, &value) in (series.start() + near.start..).zip(values).filter(|(_, value)| value.abs() > 0.0) {
                let value = value.clamp(-1e6, 1e6) as f32;
                self.offsets().try_for_each(|(place, offset)| mark(place, step + offset..step + offset + 1, value))?;
            }
        }
        EventTable::new(marks, rows.layout.rows)
    }
}

/// The regions' holidays in the years of `steps`, which must be covered, and in up to `margin`
/// years on either side.
pub(crate) fn holidays_near(
    regions: &[String],
    calendar: &Calendar,
    steps: &Range<i64>,
    margin: i16,
) -> Result<Vec<(Moment, String)>> {
    let (first, last) = calendar.years(steps).into_inner();
    let of_region = |region: &str| {
        let covered = holidays::years(region)?;
        holidays::between(
            region,
            first.min(*covered.start().max(&(first - margin)))..=last.max(*covered.end().min(&(last + margin))),
        )
    };
    let mut all = Vec::new();
    for region in regions {
        let own = of_region(region).map_err(|error| error.at("model.holidays"))?;
        all.extend(own.into_iter().map(|(date, name)| (date.into(), name)));
    }
    Ok(all)
}
