//! The time of a trend: elapsed time, on a scale from 0 to 1 over the training rows.

use serde::{Deserialize, Serialize};

use super::{Encoding, Identity};
use crate::calendar::Calendar;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Axis {
    /// From the panel's first observation to its last.
    Panel,
    /// From each series' own first observation to its last.
    Series,
    /// Ends at each series' own last observation, and is as long as the longest series. So series
    /// of different eras line up, and a short one does not extrapolate wildly.
    Ends,
}

/// An axis as it lies on the calendar for one series, in the calendar's positions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ruler {
    end: i128,
    pub(crate) length: f64,
}

impl Axis {
    /// Without an identity, the ruler of a series that spans the whole panel.
    pub(crate) fn ruler(self, calendar: &Calendar, encoding: &Encoding, identity: Option<&Identity>) -> Ruler {
        let panel = (encoding.steps.start, encoding.steps.end - 1);
        let own = identity.map_or(panel, |identity| (identity.first, identity.last));
        let (first, last) = match self {
            Self::Panel => panel,
            Self::Series => own,
            Self::Ends => (own.1 - (encoding.longest as i64 - 1), own.1),
        };
        let end = calendar.position(last);
        Ruler { end, length: (end - calendar.position(first.min(last - 1))) as f64 }
    }

    /// The time from one row to the next, if that is the same everywhere.
    pub(crate) fn pace(self, calendar: &Calendar, encoding: &Encoding) -> Option<f64> {
        let even = calendar.is_even() && (self != Self::Series || encoding.is_aligned());
        even.then(|| calendar.mean_step() / self.ruler(calendar, encoding, None).length)
    }
}

impl Ruler {
    #[inline]
    pub(crate) fn time(self, position: i128) -> f64 {
        // The narrower conversion is many times quicker.
        let distance =
            i64::try_from(position - self.end).map_or_else(|_| (position - self.end) as f64, |near| near as f64);
        1.0 + distance / self.length
    }

    /// The inverse of [`Self::time`].
    pub(crate) fn position(self, time: f64) -> i128 {
        self.end + ((time - 1.0) * self.length) as i128
    }
}
