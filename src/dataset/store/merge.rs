//! The keys, categories and static covariates of new rows, merged with those that a dataset has.

use std::cell::LazyCell;
use std::cmp::Ordering;

use foldhash::HashMap;

use super::arrival::Arrival;
use super::manifest::Vocabulary;
use crate::dataset::keys::Keys;
use crate::dataset::schema::Role;
use crate::dataset::{Contents, CovariateValues, Spellings};
use crate::error::{Error, Result};
use crate::memory;
use crate::table::Column;

const ABSENT: u32 = u32::MAX;

/// One key's number in the old dataset and in the arrival. It has at least one.
#[derive(Clone, Copy)]
pub(super) struct Pair([u32; 2]);

impl Pair {
    pub(super) fn new(old: Option<usize>, arrived: Option<usize>) -> Self {
        Self([old, arrived].map(|key| key.map_or(ABSENT, |key| key as u32)))
    }

    pub(super) fn old(self) -> Option<usize> {
        (self.0[0] != ABSENT).then_some(self.0[0] as usize)
    }

    pub(super) fn arrived(self) -> Option<usize> {
        (self.0[1] != ABSENT).then_some(self.0[1] as usize)
    }
}

/// Merges two lists of keys, each in order.
pub(super) fn pair(old: &Keys, old_count: usize, new: &Keys, new_count: usize) -> Result<Vec<Pair>> {
    let mut pairs = memory::reserved(old_count + new_count, "the series")?;
    let (mut a, mut b) = (0, 0);
    while a < old_count || b < new_count {
        let ordering = match (a < old_count, b < new_count) {
            (true, true) => old.compare(a, new, b),
            (true, false) => Ordering::Less,
            (false, _) => Ordering::Greater,
        };
        pairs.push(Pair::new(ordering.is_le().then_some(a), ordering.is_ge().then_some(b)));
        (a, b) = (a + usize::from(ordering.is_le()), b + usize::from(ordering.is_ge()));
    }
    Ok(pairs)
}

pub(super) fn keys(old: Option<&Contents>, arrival: &Arrival) -> Result<(Keys, Vec<Column>)> {
    let new = &arrival.contents;
    let Some(old) = old else { return Ok((new.keys.clone(), new.key_columns.clone())) };
    let added: Vec<usize> =
        arrival.pairs.iter().filter(|pair| pair.old().is_none()).flat_map(|pair| pair.arrived()).collect();
    if added.is_empty() {
        return Ok((old.keys.clone(), old.key_columns.clone()));
    }
    let mut next = old.spans.len()..;
    let order: Vec<usize> = arrival.pairs.iter().flat_map(|pair| pair.old().or_else(|| next.next())).collect();
    let merged = |(old, new): (&Column, &Column)| Column::concat(&[old.clone(), new.take(&added)?])?.take(&order);
    let columns: Vec<Column> = old.key_columns.iter().zip(&new.key_columns).map(merged).collect::<Result<_>>()?;
    let keys = Keys::new(&columns.iter().collect::<Vec<_>>())?;
    // Series were paired by their labels. A common type that spells them otherwise would split or rename some.
    for (key, pair) in arrival.pairs.iter().enumerate() {
        let (side, at) = pair.old().map_or((&new.keys, pair.arrived().unwrap_or(0)), |at| (&old.keys, at));
        if keys.compare(key, side, at).is_ne() {
            return Err(Error::data(format!(
                "the new rows' keys are of another type or spelling than the dataset's, so that `{}` would become \
                 `{}`; give them as the dataset has them, or prepare it again from all the rows",
                side.label(at),
                keys.label(key)
            )));
        }
    }
    Ok((keys, columns))
}

/// What the manifest is to have of each covariate, and the code there for each of the arrival's codes.
pub(super) fn covariates(old: Option<&Contents>, arrival: &Arrival) -> Result<(Vec<Vocabulary>, Vec<Vec<f64>>)> {
    let new = &arrival.contents;
    let merged = |c: usize| {
        let (earlier, later) = (old.map(|old| &old.covariates[c]), &new.covariates[c]);
        let (categories, codes) = categories(earlier, later);
        let mut constants = Vec::new();
        if new.schema.covariates[c].role == Role::Static {
            constants = memory::reserved(arrival.pairs.len(), "a static covariate")?;
            for pair in &arrival.pairs {
                let was = earlier.zip(pair.old()).map_or(f64::NAN, |(earlier, key)| earlier.values.cells[key]);
                let is = pair.arrived().map_or(f64::NAN, |key| recode(&codes, later.values.cells[key]));
                if let Some(key) = pair.arrived().filter(|_| !was.is_nan() && !is.is_nan() && was != is) {
                    return Err(Error::data(format!(
                        "column `{}`{} is in data.static, but the new rows differ from the dataset; if it changes \
                         over time, prepare the dataset again with it in data.past or data.future",
                        new.schema.covariates[c].name,
                        arrival.rows.of_series(arrival.grid.key_rows[key])
                    )));
                }
                constants.push(if was.is_nan() { is } else { was });
            }
        }
        Ok((Vocabulary { categories: categories.into(), constants }, codes))
    };
    (0..new.covariates.len()).map(merged).collect()
}

/// New categories follow the old ones, so that no code on disk changes.
fn categories(old: Option<&CovariateValues>, new: &CovariateValues) -> (Vec<String>, Vec<f64>) {
    let known = old.map_or(&[][..], |old| &old.categories);
    let codes: HashMap<&String, usize> = known.iter().zip(0..).collect();
    let spellings = LazyCell::new(|| Spellings::of(known.iter().zip(0..)));
    let mut all = known.to_vec();
    let recoded = new.categories.iter().map(|label| {
        let code = codes.get(label).copied().or_else(|| spellings.find(label)).unwrap_or(all.len());
        all.extend((code == all.len()).then(|| label.clone()));
        code as f64
    });
    let recoded = recoded.collect();
    (all, recoded)
}

/// A value of the arrival as the dataset is to have it. Numbers have no `codes`.
#[inline]
pub(super) fn recode(codes: &[f64], value: f64) -> f64 {
    if codes.is_empty() || value.is_nan() { value } else { codes[value as usize] }
}
