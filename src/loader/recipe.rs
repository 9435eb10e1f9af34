//! What a model asks of the data, and the frame that answers it.

use std::f64::consts::PI;
use std::ops::Range;

use super::encoding::observed_rows;
use super::layout::Extent;
use super::seasons::{Phases, Season};
use super::{
    Axis, Coding, Column, Encoding, EventTable, EventsId, Frame, Identity, Layout, Reach, Recoding, TableId, Timetable,
};
use crate::calendar::Calendar;
use crate::config::TimeFeature;
use crate::dataset::{Dataset, Role};
use crate::error::Result;
use crate::random::Random;

/// A larger input would drown all others.
const MAX_LOG: f64 = 30.0;

/// What a column of the frame holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    Target,
    /// The last observed target, on the rows that end at least `age` missing ones.
    Stale {
        age: usize,
    },
    /// The row's weight in the loss, 0 where the target is missing. It rises along half a cosine
    /// to 1, from `1 / recent` over the share `start` of the series.
    Weight {
        recent: f64,
        start: f64,
    },
    SeriesCode,
    /// What lifts a scaled target so that 0 means none of it: its scale's shift over its width.
    Lift,
    Covariate(usize),
    /// A covariate from 0 to 1, unscaled.
    Condition(usize),
    Time(Axis),
    /// The logarithm of the width of the target's scale, or of that over the typical series'.
    LogWidth {
        relative: bool,
    },
    /// 1 from the series' first observation on.
    Present,
    /// A place in the calendar, from the series' first row on. Plain integers have none.
    Clock(TimeFeature),
    /// The same, of the period that the step stands for.
    Period(TimeFeature),
    /// How many rows of the same series the frame has before this one.
    Age,
    /// A whole number that follows from the series' name and the row's time, to seed random draws.
    Key,
}

/// The rows to put in a frame.
pub(crate) struct Rows<'a> {
    pub(crate) dataset: &'a Dataset,
    pub(crate) encoding: &'a Encoding,
    /// One for each series of the dataset.
    pub(crate) identities: &'a [Identity],
    pub(crate) layout: &'a Layout,
    /// The rows that are trained on. A frame for forecasting has none, and needs no weights.
    pub(crate) trained: Option<&'a Dataset>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    columns: Vec<Source>,
    tables: Vec<Vec<Season>>,
    events: Vec<Timetable>,
    /// The most rows that are read before a series' first, if that is fewer than a window has.
    pub(crate) padding: Option<usize>,
    /// Where many frames share it.
    survey: Option<Survey>,
}

/// What a frame's weights need to know of all the training rows.
#[derive(Clone, Debug)]
struct Survey {
    mean_weights: Vec<f64>,
    /// Each series' rows from its first observation to its last.
    observed: Vec<Option<Range<usize>>>,
}

impl Survey {
    fn of(trained: &Dataset) -> Result<Self> {
        Ok(Self { mean_weights: mean_weights(trained)?, observed: trained.all_series().map(observed_rows).collect() })
    }
}

/// The number of `item` in `items`, where it is added if it is new.
fn number<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

impl Recipe {
    pub(crate) fn column(&mut self, source: Source) -> Column {
        Column(number(&mut self.columns, source))
    }

    /// The Fourier terms of `seasons`, whose periods all divide the first one's.
    pub(crate) fn fourier(&mut self, seasons: Vec<Season>) -> TableId {
        TableId(number(&mut self.tables, seasons))
    }

    pub(crate) fn events(&mut self, timetable: Timetable) -> EventsId {
        EventsId(number(&mut self.events, timetable))
    }

    pub(crate) fn seasons(&self) -> impl Iterator<Item = &Season> {
        self.tables.iter().flatten()
    }

    /// Room for the windows of `reach` at each series' `origins`.
    pub(crate) fn layout(
        &self,
        reach: Reach,
        origins: impl IntoIterator<Item = (usize, Range<usize>)>,
    ) -> Result<Layout> {
        Layout::padded(reach, self.padding.unwrap_or(reach.lags), origins)
    }

    /// The same recipe, for frames of parts of `trained`.
    pub(crate) fn for_parts_of(&self, trained: &Dataset) -> Result<Self> {
        Ok(Self { survey: Some(Survey::of(trained)?), ..self.clone() })
    }

    /// About the most memory that a frame of so many rows takes, also while it is made.
    pub(crate) fn bytes(&self, rows: usize, calendar: &Calendar) -> usize {
        let step = Season::new(calendar.mean_step_days(), 0, calendar).period;
        let table = |seasons: &Vec<Season>| {
            // A year's phases repeat after four.
            let entries = rows.min((seasons[0].period / step).saturating_mul(4) as usize);
            entries * (32 + 8 * seasons.iter().map(|season| season.harmonics).sum::<usize>())
        };
        // As if an event fell on every third row.
        let events: usize = self.events.iter().map(|timetable| 1 + timetable.window()).sum();
        4 * rows * (self.columns.len() + self.tables.len() + events) + self.tables.iter().map(table).sum::<usize>()
    }

    pub(crate) fn frame(&self, rows: &Rows) -> Result<Frame> {
        let mut frame = Frame::default();
        for source in &self.columns {
            frame.push(rows.column(source, self.survey.as_ref())?);
        }
        let Layout { extents, reach, rows: count } = rows.layout;
        let run = reach.lags.max(reach.horizon);
        let mut phases: Vec<Phases> =
            self.tables.iter().map(|seasons| Phases::new(seasons, run, *count)).collect::<Result<_>>()?;
        let (mut steps, mut times) = (0..0, Vec::new());
        for extent in extents.iter().filter(|_| !self.tables.is_empty()) {
            let start = rows.dataset.series(extent.series).start();
            let wanted = start + extent.rows.start..start + extent.rows.end;
            if std::mem::replace(&mut steps, wanted.clone()) == wanted {
                phases.iter_mut().for_each(|phases| phases.repeat_series(extent.len()));
            } else {
                times.clear();
                Season::times(&rows.dataset.schema().calendar, wanted, &mut times);
                phases.iter_mut().for_each(|phases| phases.add_series(&times));
            }
        }
        frame.tables = phases.into_iter().map(Phases::into_table).collect::<Result<_>>()?;
        frame.events = self.event_tables(rows)?;
        Ok(frame)
    }

    pub(crate) fn event_tables(&self, rows: &Rows) -> Result<Vec<EventTable>> {
        self.events.iter().map(|timetable| timetable.table(rows)).collect()
    }
}

/// Only the ratios of a weight column matter, so its positive values are divided by their mean. Each table of a corpus
/// has a column of its own.
fn mean_weights(trained: &Dataset) -> Result<Vec<f64>> {
    fn mean(parts: impl Iterator<Item = (f64, usize)>) -> (f64, usize) {
        parts.filter(|&(_, count)| count > 0).fold((0.0, 0), |(mean, before), (own, count)| {
            (mean + (own - mean) * (count as f64 / (before + count) as f64), before + count)
        })
    }
    let given = |series| trained.series(series).weight().unwrap_or_default().iter();
    let means = trained.census(|series| Ok(mean(given(series).map(|&weight| (weight, usize::from(weight > 0.0))))))?;
    let of = |means: &[(f64, usize)]| Some(mean(means.iter().copied()).0).filter(|&mean| mean > 0.0).unwrap_or(1.0);
    Ok(match trained.parts() {
        [] => vec![of(&means)],
        parts => parts.iter().map(|part| of(&means[part.series.clone()])).collect(),
    })
}

impl Rows<'_> {
    fn column(&self, source: &Source, survey: Option<&Survey>) -> Result<Vec<f32>> {
        let Self { dataset, encoding, identities, layout, trained } = *self;
        match source {
            Source::Target => layout.column(|extent, out| {
                let scale = identities[extent.series].scale;
                extent.copy(dataset.series(extent.series).target(), out, |value| encoding.scaling.apply(scale, value));
            }),
            Source::Stale { age } => layout.column(|extent, out| {
                let (target, first) = (dataset.series(extent.series).target(), extent.rows.start.max(0) as usize);
                let mut last = target[..first.min(target.len())].iter().rposition(|value| !value.is_nan());
                for (row, out) in (first..target.len()).zip(&mut out[(first as i64 - extent.rows.start) as usize..]) {
                    last = if target[row].is_nan() { last } else { Some(row) };
                    if let Some(last) = last.filter(|last| row - last >= *age) {
                        *out = encoding.scaling.apply(identities[extent.series].scale, target[last]);
                    }
                }
            }),
            Source::Weight { recent, start } => match (trained, survey) {
                (None, _) => Ok(Vec::new()),
                (Some(_), Some(survey)) => self.weights(survey, *recent, *start),
                (Some(trained), None) => self.weights(&Survey::of(trained)?, *recent, *start),
            },
            Source::SeriesCode => layout
                .column(|extent, out| out.fill(identities[extent.series].code.map_or(f32::NAN, |code| code as f32))),
            Source::Lift => layout.column(|extent, out| out.fill(identities[extent.series].scale.lift())),
            Source::Condition(index) => self.covariate(*index, |_| |value: f64| value.clamp(0.0, 1.0) as f32),
            Source::Covariate(index) => match &encoding.covariates[*index] {
                Coding::Scaled(shared) => self.covariate(*index, |identity| {
                    let scale = encoding.local_scale(identity, *index).unwrap_or(*shared);
                    let kind = encoding.scaling.covariate(*index);
                    move |value| scale.apply(kind, value)
                }),
                Coding::Levels(levels) => {
                    let codes = Recoding::new(levels, dataset, *index);
                    self.covariate(*index, |_| |value: f64| codes.code(value))
                }
            },
            Source::LogWidth { relative } => {
                let log = |width: f64| if width > 0.0 { width.ln() } else { 0.0 };
                let unit = if *relative { log(encoding.typical.width) } else { 0.0 };
                layout.column(|extent, out| {
                    out.fill((log(identities[extent.series].scale.width) - unit).clamp(-MAX_LOG, MAX_LOG) as f32)
                })
            }
            Source::Present => layout.column(|extent, out| {
                let known = survey.and_then(|survey| survey.observed[extent.series].clone());
                let Some(observed) = known.or_else(|| observed_rows(dataset.series(extent.series))) else { return };
                let absent = (observed.start as i64 - extent.rows.start).clamp(0, out.len() as i64);
                out[absent as usize..].fill(1.0);
            }),
            Source::Age => layout.column(|extent, out| {
                let first = extent.rows.start.max(0);
                extent.rows.clone().zip(out).for_each(|(row, out)| *out = (row - first).max(0) as f32);
            }),
            Source::Clock(feature) | Source::Period(feature) => {
                let push = if let Source::Clock(_) = source {
                    Calendar::push_features
                } else {
                    Calendar::push_period_features
                };
                let mut values = Vec::new();
                layout.column(|extent, out| {
                    let series = dataset.series(extent.series);
                    let steps = series.start() + extent.rows.start.max(0)..series.start() + extent.rows.end;
                    values.clear();
                    push(series.calendar(), &[*feature], steps, &mut values);
                    let padding = out.len() - values.len();
                    out[padding..].copy_from_slice(&values);
                })
            }
            Source::Key => layout.column(|extent, out| {
                let series = dataset.series(extent.series);
                let name = crc32fast::hash(series.id().as_bytes()).into();
                for (step, out) in (series.start() + extent.rows.start..).zip(out) {
                    *out = (Random::new(name, step as u64).bits() >> (64 - f32::MANTISSA_DIGITS)) as f32;
                }
            }),
            Source::Time(axis) => layout.column(|extent, out| {
                let calendar = &dataset.schema().calendar;
                let ruler = axis.ruler(calendar, encoding, Some(&identities[extent.series]));
                for (step, out) in (dataset.series(extent.series).start() + extent.rows.start..).zip(out) {
                    *out = ruler.time(calendar.position(step)) as f32;
                }
            }),
        }
    }

    /// `encoder` gives each series its way to encode a value.
    fn covariate<E: Fn(f64) -> f32>(&self, index: usize, encoder: impl Fn(&Identity) -> E) -> Result<Vec<f32>> {
        let constant = self.dataset.schema().covariates[index].role == Role::Static;
        self.layout.column(|extent, out| {
            let encode = encoder(&self.identities[extent.series]);
            match self.dataset.series(extent.series).covariate(index) {
                [value] if constant => out.fill(encode(*value)),
                values => extent.copy(values, out, encode),
            }
        })
    }

    fn weights(&self, survey: &Survey, recent: f64, start: f64) -> Result<Vec<f32>> {
        self.layout.column(|extent: &Extent, out| {
            let mean =
                survey.mean_weights[self.dataset.parts().partition_point(|part| part.series.end <= extent.series)];
            let series = self.dataset.series(extent.series);
            let span = survey.observed[extent.series].clone().unwrap_or(0..1);
            let pace = PI / ((span.len() - 1).max(1) as f64 * (1.0 - start));
            for (row, out) in extent.rows.clone().zip(out) {
                let observed = usize::try_from(row)
                    .ok()
                    .filter(|&row| series.target().get(row).is_some_and(|value| !value.is_nan()));
                *out = observed.map_or(0.0, |row| {
                    let age = ((span.end - 1).saturating_sub(row) as f64 * pace).min(PI) as f32;
                    let recency = (1.0 + (recent - 1.0) * f64::from(0.5 + 0.5 * age.cos())) / recent;
                    (recency * series.weight().map_or(1.0, |weights| weights[row] / mean)) as f32
                });
            }
        })
    }
}
