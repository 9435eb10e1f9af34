//! Numbers the windows of a dataset. It stores two numbers for each series, and none for a window.

use std::ops::Range;

use crate::config::{Split, WindowOptions};
use crate::dataset::Dataset;
use crate::error::{Error, Result};

/// One window. Rows count from its series' first.
pub(super) struct Window {
    pub(super) series: usize,
    pub(super) origin: usize,
    /// The rows that it may read.
    pub(super) visible: Range<usize>,
}

#[derive(Clone)]
pub(super) struct Origins {
    /// The number of each series' first window, and then the number of windows.
    pub(super) starts: Vec<usize>,
    /// The rows of each series, without those that are held out.
    ends: Vec<usize>,
    min_horizon: usize,
    stride: usize,
}

impl Origins {
    pub(super) fn new(dataset: &Dataset, options: &WindowOptions) -> Result<Self> {
        let WindowOptions { stride, holdout, split, .. } = *options;
        let min_lags = options.min_lags.unwrap_or(options.lags);
        let min_horizon = options.min_horizon.unwrap_or(options.horizon);
        if split == Split::Holdout && holdout < min_horizon {
            return Err(Error::config(format!("holdout is {holdout}, too short for a horizon of {min_horizon}")));
        }
        let (mut starts, mut ends, mut windows, mut longest) = (vec![0], Vec::new(), 0, 0);
        for len in (0..dataset.series_count()).map(|series| dataset.series(series).target().len()) {
            let cut = len.saturating_sub(holdout);
            let (first, end) = if split == Split::Train { (min_lags, cut) } else { (min_lags.max(cut), len) };
            windows += end.checked_sub(first + min_horizon).filter(|_| end > 0).map_or(0, |room| room / stride + 1);
            longest = longest.max(end);
            starts.push(windows);
            ends.push(end);
        }
        if windows == 0 {
            return Err(Error::data(format!(
                "there is no window: the longest series has {longest} steps{}, but a window needs {min_lags} before \
                 its origin and {min_horizon} from it on; lower lags or min_lags",
                if split == Split::Train && holdout > 0 { " before the holdout" } else { "" }
            )));
        }
        Ok(Self { starts, ends, min_horizon, stride })
    }

    pub(super) fn window(&self, item: usize) -> Window {
        let series = self.starts.partition_point(|&start| start <= item) - 1;
        let (end, later) = (self.ends[series], self.starts[series + 1] - 1 - item);
        Window { series, origin: end - self.min_horizon - later * self.stride, visible: 0..end }
    }
}
