//! The built-in holidays.

use super::error::ferrocast_error;
use super::ffi::{CText, give};
use super::table::ferrocast_table;
use crate::Error;

/// The public holidays of a region such as "US" or "DE-BY": `date` and `holiday`. Both years 0 mean every year that
/// is covered.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_holidays(
    region: CText,
    first_year: i64,
    last_year: i64,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || {
        let year = |year: i64| i16::try_from(year).map_err(|_| Error::argument(format!("{year} is not a year")));
        let years = Some(year(first_year)?..=year(last_year)?).filter(|years| *years != (0..=0));
        crate::holidays(region.required("region")?, years)
    })
}

/// Every region whose holidays are known: `region`, `country`, `first_year` and `last_year`.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_holiday_regions(out: Option<&mut *mut ferrocast_table>) -> *mut ferrocast_error {
    give(out, crate::holiday_regions)
}
