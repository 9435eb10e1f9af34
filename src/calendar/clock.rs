//! How the numbers in a time column are to be read.

use std::ops::RangeInclusive;

use super::civil::{self, DAY, SECOND, SPELLABLE_DAYS};
use super::zone::{Offsets, Zone};

/// How the numbers in a time column, its ticks, are to be read.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Clock {
    /// Nanoseconds in a tick: a day, a second or a whole fraction of one. `None` for plain integers.
    pub(crate) tick_nanos: Option<i64>,
    /// With a zone, ticks count from 1970-01-01 in UTC. Without one they count on the wall clock.
    pub(crate) zone: Option<Zone>,
}

impl Clock {
    pub(super) fn tick(&self) -> i64 {
        self.tick_nanos.unwrap_or(1)
    }

    /// Whether it shows another local time at `tick` than `zone` does. UTC is taken to show none.
    pub(crate) fn departs_from(&self, zone: &Zone, tick: i64) -> bool {
        let offset = |zone| self.offsets(Some(zone), &(tick..=tick)).at(self.seconds(tick).0);
        self.zone.as_ref().is_some_and(|own| !own.is_utc() && offset(own) != offset(zone))
    }

    /// The ticks that are times at all: the years 1 to 9999, or integers that leave room to count on.
    pub(crate) fn range(&self) -> RangeInclusive<i64> {
        let Some(tick) = self.tick_nanos else { return -(1 << 62)..=1 << 62 };
        let midnight = |day: i64| day.saturating_mul(DAY / tick);
        midnight(*SPELLABLE_DAYS.start()).max(i64::MIN + 1)..=midnight(SPELLABLE_DAYS.end() + 1) - 1
    }

    /// Whole seconds since 1970, and the nanoseconds left over.
    #[inline]
    pub(crate) fn seconds(&self, tick: i64) -> (i64, i64) {
        let split = |per_second: i64| (tick.div_euclid(per_second), tick.rem_euclid(per_second) * self.tick());
        // Constant divisors compile to multiplications.
        match self.tick() {
            1 => split(SECOND),
            1_000 => split(1_000_000),
            1_000_000 => split(1_000),
            nanos => (tick * (nanos / SECOND), 0),
        }
    }

    /// The offsets of `zone` over these ticks.
    pub(crate) fn offsets(&self, zone: Option<&Zone>, ticks: &RangeInclusive<i64>) -> Offsets {
        Offsets::new(zone, self.seconds(*ticks.start()).0, self.seconds(*ticks.end()).0)
    }

    /// A tick within [`Self::range`], for a message.
    pub(crate) fn describe(&self, tick: i64) -> String {
        let Some(nanos) = self.tick_nanos else { return tick.to_string() };
        let offset = self.offsets(self.zone.as_ref(), &(tick..=tick)).at(self.seconds(tick).0);
        let local = i128::from(tick) * i128::from(nanos) + i128::from(offset) * i128::from(SECOND);
        civil::spell(local, self.zone.as_ref().map(|_| offset), self.zone.is_none())
    }
}
