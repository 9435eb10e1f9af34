//! How a resumed fit knows that its data is the same.

use serde::{Deserialize, Serialize};

use crate::dataset::Dataset;

/// Enough about a dataset to tell it from another, and to say how they differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    series: usize,
    rows: usize,
    keys_and_times: u32,
    targets: u32,
    covariates_and_weights: u32,
}

impl Fingerprint {
    pub(super) fn of(dataset: &Dataset) -> Self {
        let [mut keys, mut targets, mut rest] = [(); 3].map(|()| crc32fast::Hasher::new());
        let covariates = dataset.schema().covariates.len();
        let mut rows = 0;
        for series in dataset.all_series() {
            let len = series.target().len();
            rows += len;
            keys.update(format!("{} {} {len}\n", series.id(), series.start()).as_bytes());
            hash(&mut targets, series.target());
            hash(&mut rest, series.weight().unwrap_or_default());
            (0..covariates)
                .map(|index| series.covariate(index))
                .for_each(|values| hash(&mut rest, &values[..len.min(values.len())]));
        }
        (0..covariates).for_each(|index| rest.update(format!("{:?}", dataset.categories(index)).as_bytes()));
        for part in dataset.parts() {
            keys.update(
                format!("{:?} {:?}", part.series, serde_json::to_string(&part.dataset.schema().calendar).ok())
                    .as_bytes(),
            );
            hash(&mut rest, &[part.share]);
        }
        let series = dataset.series_count();
        Self {
            series,
            rows,
            keys_and_times: keys.finalize(),
            targets: targets.finalize(),
            covariates_and_weights: rest.finalize(),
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

fn hash(hasher: &mut crc32fast::Hasher, values: &[f64]) {
    for values in values.chunks(512) {
        let mut bytes = [[0; 8]; 512];
        for (bytes, value) in bytes.iter_mut().zip(values) {
            // NaN has many spellings.
            *bytes = if value.is_nan() { [0xff; 8] } else { value.to_le_bytes() };
        }
        hasher.update(bytes[..values.len()].as_flattened());
    }
}
