//! The built-in holidays, as tables for users to read.

use std::iter;
use std::ops::RangeInclusive;

use super::{Column, Table, TimeUnit};
use crate::calendar::{days_since_1970, holidays};
use crate::error::{Error, Result};

/// The public holidays of a region such as `US` or `DE-BY`: columns `date` and `holiday`, in order of date. Without
/// `years`, those of every year that is covered.
pub fn holidays(region: &str, years: Option<RangeInclusive<i16>>) -> Result<Table> {
    let years = years.map_or_else(|| holidays::years(region), Ok)?;
    if years.is_empty() {
        return Err(Error::argument(format!("the first year, {}, is after the last, {}", years.start(), years.end())));
    }
    let found = holidays::between(region, years)?;
    let days = found.iter().map(|(day, _)| days_since_1970(*day)).collect();
    let names = Column::text("holiday", found.iter().map(|(_, name)| name.as_str()));
    Table::new(vec![Column::times("date", days, TimeUnit::Days, None)?, names])
}

/// Every region whose holidays are known: columns `region`, `country`, `first_year` and `last_year`.
pub fn holiday_regions() -> Result<Table> {
    let (mut regions, mut names, mut firsts, mut lasts) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for country in holidays::countries() {
        let subdivisions = country.subdivisions().map(|code| format!("{}-{code}", country.code));
        for region in iter::once(country.code.to_owned()).chain(subdivisions) {
            regions.push(region);
            names.push(country.name());
            firsts.push(i64::from(*country.years.start()));
            lasts.push(i64::from(*country.years.end()));
        }
    }
    Table::new(vec![
        Column::text("region", regions.iter().map(String::as_str)),
        Column::text("country", names),
        Column::integers("first_year", firsts),
        Column::integers("last_year", lasts),
    ])
}
