//! The warnings that count what a dataset lacks. An append counts again.

use super::columns::counted;
use super::keys::Keys;
use super::schema::{Covariate, Role, Schema};
use super::{Contents, Series};
use crate::error::{Warning, listing};

pub(super) const CODES: [&str; 4] = ["missing_values", "missing_keys", "missing_covariates", "empty_series"];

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
