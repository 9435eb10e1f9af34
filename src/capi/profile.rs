//! Profiles, which cross the ABI as JSON.

use std::ffi::c_char;

use super::error::ferrocast_error;
use super::ffi::{CText, give_text, json, required};
use crate::{Comparison, Profile, Result};

fn parse(profile: &CText, name: &str) -> Result<Profile> {
    Profile::from_json(profile.required(name)?).map_err(|error| error.at(format_args!("`{name}`")))
}

fn compare(before: &CText, after: &CText) -> Result<Comparison> {
    Ok(parse(before, "before")?.compare(&parse(after, "after")?))
}

/// The JSON of a profile as tables for people.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_profile_text(profile: CText, out: Option<&mut *mut c_char>) -> *mut ferrocast_error {
    give_text(out, || Ok(parse(&profile, "profile")?.to_string()))
}

/// Where the time of two profiles differs, largest first, as JSON. `*slowdown` is the relative change of wall
/// time: 0.25 if `after` took a quarter longer.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_profile_compare(
    before: CText,
    after: CText,
    slowdown: Option<&mut f64>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || {
        let comparison = compare(&before, &after)?;
        *required(slowdown, "slowdown")? = comparison.slowdown();
        Ok(json(comparison.summary()))
    })
}

/// The same comparison as tables for people.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_profile_compare_text(
    before: CText,
    after: CText,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || Ok(compare(&before, &after)?.to_string()))
}
