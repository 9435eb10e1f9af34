//! Fourier terms of the calendar, stored once for each run of phases that differs.
//!
//! Three years of hours need one week of weekly terms. Series on one grid share theirs, and a
//! change of the clocks adds only the few windows that straddle it.

use std::f64::consts::TAU;
use std::ops::Range;

use foldhash::HashMap;

use super::FeatureTable;
use crate::calendar::Calendar;
use crate::error::Result;
use crate::memory;

/// From this length of span on, vectors run along time rather than along the features.
const LONG_RUN: usize = 6;

const BILLION: i128 = 1_000_000_000;

/// A sine and a cosine for each of the first `harmonics` multiples of a period's frequency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Season {
    /// In nanoseconds, or in billionths where times are plain numbers.
    pub(crate) period: i64,
    pub(crate) harmonics: usize,
}

impl Season {
    /// `period` is in days, or in the times' own unit.
    pub(crate) fn new(period: f64, harmonics: usize, calendar: &Calendar) -> Self {
        let ticks = period * if calendar.is_integers() { BILLION as f64 } else { calendar.day_length() };
        Self { period: (ticks.round() as i64).max(1), harmonics }
    }

    /// Appends the times of `steps` in the unit of periods.
    pub(super) fn times(calendar: &Calendar, steps: Range<i64>, out: &mut Vec<i128>) {
        if !calendar.local_nanos(steps.clone(), out) {
            out.extend(steps.map(|step| calendar.position(step) * BILLION));
        }
    }
}

/// A growing sequence of phases in which every window's own can be found side by side.
pub(super) struct Phases<'a> {
    seasons: &'a [Season],
    /// The longest span that an op reads.
    run: usize,
    entries: Vec<i64>,
    first_entry: HashMap<i64, u32>,
    slots: Vec<u32>,
}

impl<'a> Phases<'a> {
    pub(super) fn new(seasons: &'a [Season], run: usize, rows: usize) -> Result<Self> {
        let slots = memory::reserved(rows, "the seasonal features")?;
        Ok(Self { seasons, run, entries: Vec::new(), first_entry: HashMap::default(), slots })
    }

    /// Adds a series with the same `rows` times as the one before it.
    pub(super) fn repeat_series(&mut self, rows: usize) {
        self.slots.extend_from_within(self.slots.len() - rows..);
    }

    /// Adds a series, given its [`Season::times`].
    pub(super) fn add_series(&mut self, times: &[i128]) {
        let period = self.seasons[0].period;
        let phase = |&time: &i128| {
            i64::try_from(time).map_or_else(|_| time.rem_euclid(period.into()) as i64, |time| time.rem_euclid(period))
        };
        let phases: Vec<i64> = times.iter().map(phase).collect();
        let mut next: Option<usize> = None;
        // After a whole run is appended, as many rows must pass before the next. That keeps the
        // table within a small multiple of the rows, however irregular the calendar.
        let mut owed = 0;
        for row in 0..phases.len() {
            let wanted = &phases[row..phases.len().min(row + self.run)];
            let newest = wanted[wanted.len() - 1];
            // The previous row's slot matched, so all but the newest phase are known to follow it.
            let following = next.map(|slot| (slot, self.entries.get(slot + wanted.len() - 1).copied()));
            let slot = match following {
                Some((slot, Some(phase))) if phase == newest => slot,
                Some((slot, None)) if owed > 0 => self.append(&[newest], slot),
                _ => self.find(wanted).unwrap_or_else(|| match following {
                    Some((slot, None)) => self.append(&[newest], slot),
                    _ => {
                        owed = self.run;
                        self.append(wanted, self.entries.len())
                    }
                }),
            };
            self.slots.push(slot as u32);
            (next, owed) = (Some(slot + 1), owed.saturating_sub(1));
        }
    }

    fn find(&self, wanted: &[i64]) -> Option<usize> {
        let slot = *self.first_entry.get(&wanted[0])? as usize;
        self.entries[slot..].starts_with(wanted).then_some(slot)
    }

    /// Returns `slot`, where the window that these phases complete starts.
    fn append(&mut self, phases: &[i64], slot: usize) -> usize {
        for &phase in phases {
            self.first_entry.entry(phase).or_insert(self.entries.len() as u32);
            self.entries.push(phase);
        }
        slot
    }

    pub(super) fn into_table(self) -> Result<FeatureTable> {
        let (entries, width) =
            (self.entries.len(), self.seasons.iter().map(|season| 2 * season.harmonics).sum::<usize>());
        let values = memory::filled(entries.saturating_mul(width), 0.0, "the seasonal features")?;
        let mut table = FeatureTable { slots: self.slots, entries, width, by_feature: self.run >= LONG_RUN, values };
        for (entry, phase) in self.entries.into_iter().enumerate() {
            let mut feature = 0;
            for season in self.seasons {
                let period = season.period;
                let base = (TAU * (phase % period) as f64 / period as f64).sin_cos();
                let (mut sin, mut cos) = base;
                for _ in 0..season.harmonics {
                    let (sin_at, cos_at) = (table.index(entry, feature), table.index(entry, feature + 1));
                    (table.values[sin_at], table.values[cos_at]) = (sin as f32, cos as f32);
                    (sin, cos, feature) = (sin * base.1 + cos * base.0, cos * base.1 - sin * base.0, feature + 2);
                }
            }
        }
        Ok(table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    const HOUR: i128 = 3_600_000_000_000;
    const SEASONS: [Season; 2] =
        [Season { period: 168 * HOUR as i64, harmonics: 3 }, Season { period: 24 * HOUR as i64, harmonics: 2 }];

    fn table(series: &[Vec<i128>], run: usize) -> FeatureTable {
        let mut phases = Phases::new(&SEASONS, run, 0).unwrap();
        series.iter().for_each(|times| phases.add_series(times));
        phases.into_table().unwrap()
    }

    #[test]
    fn a_regular_grid_stores_one_period() {
        let hours = |from: i128| (from..from + 5000).map(|hour| hour * HOUR).collect();
        assert_eq!(table(&[hours(-100), hours(77)], 1).entries, 168);
        assert_eq!(table(&[hours(-100), hours(77)], 24).entries, 168 + 23);
    }

    #[test]
    fn every_window_finds_its_own_terms_however_the_clock_jumps() {
        let mut random = Random::new(0, 0);
        for (run, jump_every) in [(1, 50), (5, 3), (24, 400), (30, 20), (200, 90)] {
            let mut clock = -40;
            let mut tick = |_| {
                clock += if random.below(jump_every) == 0 { random.below(3) as i128 } else { 1 };
                clock * HOUR
            };
            let series: Vec<Vec<i128>> = [900, 250, 600].map(|rows| (0..rows).map(&mut tick).collect()).into();
            let table = table(&series, run);
            assert!(table.entries <= 3 * 1750, "{} entries", table.entries);
            let mut slots = table.slots.iter();
            for times in &series {
                for (row, &slot) in (0..times.len()).zip(&mut slots) {
                    for (step, time) in times[row..].iter().take(run).enumerate() {
                        let hours = (time / HOUR) as f64;
                        let (third_weekly_sine, second_daily_cosine) =
                            ((TAU * 3.0 * hours / 168.0).sin(), (TAU * 2.0 * hours / 24.0).cos());
                        assert!((f64::from(table.value(slot as usize + step, 4)) - third_weekly_sine).abs() < 1e-6);
                        assert!((f64::from(table.value(slot as usize + step, 9)) - second_daily_cosine).abs() < 1e-6);
                    }
                }
            }
        }
    }
}
