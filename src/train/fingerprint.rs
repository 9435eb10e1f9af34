//! How a resumed fit knows that its data is the same.

use serde::{Deserialize, Serialize};

use crate::dataset::{Dataset, Part, Series};
use crate::error::{Error, Result};
use crate::group::Group;

/// Enough about a dataset to tell it from another, and to say how they differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    series: usize,
    rows: usize,
    keys_and_times: u32,
    targets: u32,
    covariates_and_weights: u32,
}

impl Fingerprint {
    /// It adds up over series, and goes by categories' labels, so it does not depend on how they are held.
    pub(super) fn of(dataset: &Dataset) -> Self {
        let covariates = 0..dataset.schema().covariates.len();
        let code = |label: &String| f64::from(crc32fast::hash(label.as_bytes()));
        let labels: Vec<Vec<f64>> =
            covariates.map(|index| dataset.categories(index).iter().map(code).collect()).collect();
        let of_series = |series: Series| {
            let len = series.target().len();
            let mut keys = crc32fast::Hasher::new();
            keys.update(format!("{} {} {len}\n", series.id(), series.start()).as_bytes());
            let [mut targets, mut rest] = [keys.clone(), keys.clone()];
            hash(&mut targets, series.target(), &[]);
            hash(&mut rest, series.weight().unwrap_or_default(), &[]);
            for (index, labels) in labels.iter().enumerate() {
                let values = series.covariate(index);
                hash(&mut rest, &values[..len.min(values.len())], labels);
            }
            Self::new(1, len, [keys, targets, rest])
        };
        let of_part = |part: &Part| {
            let [mut keys, targets, mut rest] = [(); 3].map(|()| crc32fast::Hasher::new());
            let calendar = serde_json::to_string(&part.dataset.schema().calendar).unwrap_or_default();
            keys.update(format!("{:?} {calendar}", part.series).as_bytes());
            rest.update(format!("{:?} {}", part.series, part.share).as_bytes());
            Self::new(0, 0, [keys, targets, rest])
        };
        dataset.all_series().map(of_series).chain(dataset.parts().iter().map(of_part)).fold(Self::default(), Self::plus)
    }

    /// That of all the shards, or of the one dataset that every rank must hold.
    pub(super) fn of_group(dataset: &Dataset, group: &Group) -> Result<Self> {
        let ranks = group.gather(&Self::of(dataset))?;
        if dataset.is_shard() {
            return Ok(ranks.into_iter().fold(Self::default(), Self::plus));
        }
        match ranks.iter().enumerate().find_map(|(rank, other)| Some((rank, other.change_from(&ranks[0])?))) {
            Some((rank, change)) => {
                Err(Error::data(format!("ranks 0 and {rank} hold the same series, but not the same rows: {change}")))
            }
            None => Ok(ranks[0]),
        }
    }

    fn new(series: usize, rows: usize, hashers: [crc32fast::Hasher; 3]) -> Self {
        let [keys_and_times, targets, covariates_and_weights] = hashers.map(crc32fast::Hasher::finalize);
        Self { series, rows, keys_and_times, targets, covariates_and_weights }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            series: self.series + other.series,
            rows: self.rows + other.rows,
            keys_and_times: self.keys_and_times.wrapping_add(other.keys_and_times),
            targets: self.targets.wrapping_add(other.targets),
            covariates_and_weights: self.covariates_and_weights.wrapping_add(other.covariates_and_weights),
        }
    }

    pub(super) fn change_from(&self, old: &Self) -> Option<String> {
        [
            (self.series != old.series, format!("it had {} series and there are now {}", old.series, self.series)),
            (self.rows != old.rows, format!("it had {} rows and there are now {}", old.rows, self.rows)),
            (self.keys_and_times != old.keys_and_times, "the series' keys or times differ".into()),
            (self.targets != old.targets, "the target's values differ".into()),
            (
                self.covariates_and_weights != old.covariates_and_weights,
                "the covariates' or weights' values differ".into(),
            ),
        ]
        .into_iter()
        .find_map(|(differs, how)| differs.then_some(how))
    }
}

/// Where there are `labels`, the values are their codes.
fn hash(hasher: &mut crc32fast::Hasher, values: &[f64], labels: &[f64]) {
    for values in values.chunks(512) {
        let mut bytes = [[0; 8]; 512];
        for (bytes, value) in bytes.iter_mut().zip(values) {
            // NaN has many spellings.
            *bytes =
                if value.is_nan() { [0xff; 8] } else { labels.get(*value as usize).unwrap_or(value).to_le_bytes() };
        }
        hasher.update(bytes[..values.len()].as_flattened());
    }
}
