//! A dataset in a group: one rank's shard of the series, or every rank's copy of them all.
//!
//! A fit asks its questions of the whole through [`Dataset::census`] and [`Dataset::gather`], which give the answers of
//! one process that held every series.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::keys::Keys;
use super::{Dataset, Schema, Series};
use crate::error::{Error, ErrorKind, Result};
use crate::group::Group;
use crate::table::Column;

#[derive(Clone, Debug)]
pub(super) struct Member {
    group: Group,
    /// Every shard's series, in the order of their keys. Copies of one dataset have none.
    roster: Option<Arc<[Seat]>>,
    /// Only a fit talks to the other ranks. To a loader or a predictor it is a dataset like any other.
    is_fitting: bool,
}

#[derive(Clone, Copy, Debug)]
struct Seat {
    rank: usize,
    /// Its number on that rank.
    series: usize,
    len: usize,
}

/// What a rank says of its dataset first. Copies need say no more.
#[derive(Serialize, Deserialize)]
struct Outline {
    schema: Schema,
    is_corpus: bool,
    /// The number of its series, and a checksum of their entries.
    series: (usize, u32),
}

/// A series' labels and length.
type Entry = (Vec<Option<String>>, usize);

impl Dataset {
    /// This dataset as one rank's part in a fit. Each rank holds either whole series of its own, or the same dataset
    /// as all the others. Every rank must call this, and then make and advance its [`Trainer`](crate::Trainer).
    pub fn in_group(&self, group: &Group) -> Result<Self> {
        let roster = group.together(|| {
            let are_copies = are_copies(&group.gather(&self.outline())?)?;
            (!are_copies).then(|| roster(&group.gather(&self.entries().collect::<Vec<_>>())?)).transpose()
        })?;
        Ok(Self { member: Some(Member { group: group.clone(), roster, is_fitting: false }), ..self.clone() })
    }

    fn outline(&self) -> Outline {
        let mut hasher = crc32fast::Hasher::new();
        self.entries().for_each(|entry| hasher.update(format!("{entry:?}").as_bytes()));
        let series = (self.series_count(), hasher.finalize());
        Outline { schema: self.schema().clone(), is_corpus: self.is_corpus(), series }
    }

    fn entries(&self) -> impl Iterator<Item = Entry> {
        let entry = |series: Series| {
            let target = (series.contents.targets.len() > 1).then(|| Some(series.target.to_string()));
            let labels = series.contents.keys.of(series.key).map(|label| label.map(str::to_owned));
            (labels.chain(target).collect(), series.len)
        };
        self.all_series().map(entry)
    }

    pub(crate) fn group(&self) -> Option<&Group> {
        self.member.as_ref().map(|member| &member.group)
    }

    /// `what` runs in one process.
    pub(crate) fn refuse_group(&self, what: &str) -> Result<()> {
        self.group().map_or(Ok(()), |_| Err(Error::config(format!("{what} cannot run in a group of ranks"))))
    }

    /// Does `work`, which fails on every rank of the group or on none.
    pub(crate) fn together<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        match self.group() {
            Some(group) => group.together(work),
            None => work(),
        }
    }

    /// The view that a fit works on, whose questions reach the other shards.
    pub(crate) fn for_fitting(&self) -> Self {
        Self { member: self.member.clone().map(|member| Member { is_fitting: true, ..member }), ..self.clone() }
    }

    fn shards(&self) -> Option<(&Group, &[Seat])> {
        let member = self.member.as_ref().filter(|member| member.is_fitting)?;
        Some((&member.group, member.roster.as_deref()?))
    }

    /// Whether other ranks hold other series of the fit.
    pub(crate) fn is_shard(&self) -> bool {
        self.shards().is_some()
    }

    /// For each series of the whole: its number here, if it is here.
    pub(crate) fn places(&self) -> Vec<Option<usize>> {
        match self.shards() {
            Some((group, seats)) => {
                seats.iter().map(|seat| (seat.rank == group.rank()).then_some(seat.series)).collect()
            }
            None => (0..self.series_count()).map(Some).collect(),
        }
    }

    /// The length of each series of the whole. A shard's are those before any truncation.
    pub(crate) fn whole_lengths(&self) -> Vec<usize> {
        match self.shards() {
            Some((_, seats)) => seats.iter().map(|seat| seat.len).collect(),
            None => self.all_series().map(|series| series.len).collect(),
        }
    }

    /// Each shard's `value`.
    pub(crate) fn gather<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<Vec<T>> {
        match self.shards() {
            Some((group, _)) => group.gather(&value),
            None => Ok(vec![value]),
        }
    }

    /// Whether something holds on any shard.
    pub(crate) fn anywhere(&self, holds: bool) -> Result<bool> {
        Ok(self.gather(holds)?.contains(&true))
    }

    /// The `answer` for each series of the whole, in order. It is asked about those that are here, by their numbers.
    pub(crate) fn census<T: Serialize + DeserializeOwned>(
        &self,
        answer: impl FnMut(usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        let own: Vec<T> = (0..self.series_count()).map(answer).collect::<Result<_>>()?;
        let Some((group, seats)) = self.shards() else { return Ok(own) };
        let held = |answers: Vec<T>| answers.into_iter().map(Some).collect();
        let mut answers: Vec<Vec<Option<T>>> = group.gather(&own)?.into_iter().map(held).collect();
        let all: Option<_> = seats.iter().map(|seat| answers[seat.rank].get_mut(seat.series)?.take()).collect();
        all.ok_or_else(|| Error::new(ErrorKind::Group, "a rank is fitting another dataset than it joined with"))
    }
}

/// It refuses datasets that can be neither copies nor shards.
fn are_copies(outlines: &[Outline]) -> Result<bool> {
    let first = &outlines[0];
    for (rank, Outline { schema, .. }) in outlines.iter().enumerate() {
        let (own, others) = (&first.schema.calendar, &schema.calendar);
        if own != others {
            let advice = "set data.frequency and data.timezone, and put all series on one grid";
            return Err(Error::data(format!("the calendar is {own} on rank 0 but {others} on rank {rank}; {advice}")));
        }
        if (Schema { style: first.schema.style, ..schema.clone() }) != first.schema {
            let advice = "name them in the data section, and the categorical ones too";
            return Err(Error::data(format!("columns have other roles on rank {rank} than on rank 0; {advice}")));
        }
    }
    let are_copies = outlines.iter().all(|outline| outline.series == first.series);
    if !are_copies && outlines.iter().any(|outline| outline.is_corpus) {
        return Err(Error::data("every rank must hold the same corpus"));
    }
    Ok(are_copies)
}

fn roster(shards: &[Vec<Entry>]) -> Result<Arc<[Seat]>> {
    let mut seats = Vec::new();
    for (rank, entries) in shards.iter().enumerate() {
        seats.extend(entries.iter().enumerate().map(|(series, &(_, len))| Seat { rank, series, len }));
    }
    let labels = |seat: &Seat| &shards[seat.rank][seat.series].0;
    let column =
        |key: usize| Column::text("", seats.iter().map(|seat| labels(seat).get(key).and_then(Option::as_deref)));
    let columns: Vec<Column> = (0..labels(&seats[0]).len()).map(column).collect();
    let keys = Keys::new(&columns.iter().collect::<Vec<_>>())?;
    let order = keys.order(seats.len());
    if let Some(pair) = order.windows(2).find(|pair| labels(&seats[pair[0]]) == labels(&seats[pair[1]])) {
        let series = if keys.is_empty() { "the series".into() } else { format!("series `{}`", keys.label(pair[0])) };
        let [one, other] = [seats[pair[0]].rank, seats[pair[1]].rank];
        return Err(Error::data(format!(
            "{series} is on rank {one} and on rank {other}; give each rank whole series of its own, or all the same dataset"
        )));
    }
    Ok(order.into_iter().map(|at| seats[at]).collect())
}
