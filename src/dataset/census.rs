//! The warnings about a dataset as a whole: what it lacks, and doubtful keys. An append looks again.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::FixedState;

use super::columns::counted;
use super::keys::Keys;
use super::schema::{Covariate, Role, Schema};
use super::spellings::plain_part;
use super::{Contents, Series};
use crate::error::{Warning, listing};

pub(super) const CODES: [&str; 5] =
    ["missing_values", "missing_keys", "similar_keys", "missing_covariates", "empty_series"];

/// `missing` includes the `gaps`, and both count every target.
pub(super) fn missing_values(schema: &Schema, missing: usize, gaps: usize) -> Option<Warning> {
    (missing > 0).then(|| {
        let message = format!(
            "{} in {} masked: {} without a row, and {} without a value",
            counted(missing, "missing value"),
            listing(schema.targets.iter().map(|name| format!("`{name}`"))),
            counted(gaps, "step"),
            missing.saturating_sub(gaps)
        );
        Warning::new("missing_values", message)
    })
}

pub(super) fn missing_keys(keys: &Keys, count: usize) -> Option<Warning> {
    let at = (0..count).find(|&at| keys.of(at).any(|label| label.is_none()))?;
    let message = format!("rows with a blank key form a series of their own, such as `{}`", keys.label(at));
    Some(Warning::new("missing_keys", message))
}

/// For two series whose keys look like one key, typed in two ways.
pub(super) fn similar_keys(keys: &Keys, count: usize) -> Option<Warning> {
    if count < 2 {
        return None;
    }
    let letters = |at| {
        keys.of(at).flat_map(|label| {
            let is_blank = |letter: char| letter.is_whitespace() || letter.is_control();
            let label =
                plain_part(label.unwrap_or_default()).trim_end_matches(move |letter| letter == '.' || is_blank(letter));
            label.chars().filter(move |&letter| !is_blank(letter)).flat_map(char::to_lowercase).chain(['\0'])
        })
    };
    let hash = |at| {
        let mut hasher = FixedState::default().build_hasher();
        letters(at).for_each(|letter| letter.hash(&mut hasher));
        hasher.finish()
    };
    let mut hashes: Vec<_> = (0..count).map(|at| (hash(at), at)).collect();
    hashes.sort_unstable();
    let alike = hashes.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| (pair[0].1, pair[1].1));
    let (first, second) = alike.filter(|&(first, second)| letters(first).eq(letters(second))).min()?;
    let [first, second] = [first, second].map(|at| keys.label(at).replace(char::is_control, "\u{fffd}"));
    let message =
        format!("`{first}` and `{second}` are two series, whose keys may be one key that is written in two ways");
    Some(Warning::new("similar_keys", message))
}

/// For a covariate that is missing on rows that exist. `missing` includes the `gaps`, unless it is static.
pub(super) fn missing_covariate(covariate: &Covariate, missing: usize, gaps: usize) -> Option<Warning> {
    let count = missing.saturating_sub(if covariate.role == Role::Static { 0 } else { gaps });
    let message = || format!("{} in covariate `{}` masked", counted(count, "missing value"), covariate.name);
    (count > 0).then(|| Warning::new("missing_covariates", message()))
}

pub(super) fn empty_series(contents: &Contents) -> Option<Warning> {
    let all = (0..contents.series_count()).map(|index| Series::whole(contents, index));
    let mut empty = all.filter(|series| series.is_empty()).peekable();
    (empty.peek().is_some() && contents.series_count() > 1).then(|| {
        let names = listing(empty.map(|series| format!("`{}`", series.label())));
        Warning::new("empty_series", format!("every value is missing in series {names}"))
    })
}
