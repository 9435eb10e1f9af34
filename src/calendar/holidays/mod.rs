//! Public holidays by country and subdivision, from a table that is part of the library.
//!
//! generate.py writes the table and describes its layout. Each country's dates are compressed apart, so that asking
//! for one opens only that one.

#[cfg(test)]
mod tests;

use std::io::Read;
use std::iter;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use flate2::bufread::ZlibDecoder;
use jiff::SignedDuration;
use jiff::civil::{Date, date};

use crate::error::{Error, Result, listing, nearest};
use crate::threads::try_lock;

const COUNTRIES: &str = include_str!("countries.tsv");
static DATES: &[u8] = include_bytes!("dates.bin");
const INTACT: &str = "the table of holidays is as generate.py wrote it";

/// A line of countries.tsv.
pub(crate) struct Country {
    /// ISO 3166-1 alpha-2.
    pub(crate) code: &'static str,
    names: &'static str,
    pub(crate) years: RangeInclusive<i16>,
    subdivisions: &'static str,
    dates: &'static [u8],
}

/// Every country, in order of code.
pub(crate) fn countries() -> impl Iterator<Item = Country> {
    COUNTRIES.lines().scan(DATES, |rest, line| {
        let mut fields = line.split('\t');
        let [code, names, first, last, subdivisions, length] = std::array::from_fn(|_| fields.next().expect(INTACT));
        let dates = rest.split_off(..length.parse().expect(INTACT)).expect(INTACT);
        let years = first.parse().expect(INTACT)..=last.parse().expect(INTACT);
        Some(Country { code, names, years, subdivisions, dates })
    })
}

impl Country {
    /// The English name, without spaces.
    pub(crate) fn name(&self) -> &'static str {
        self.names.split(' ').next().expect(INTACT)
    }

    /// The codes of the subdivisions.
    pub(crate) fn subdivisions(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.subdivisions.split_terminator(';').map(|names| names.split('=').next().expect(INTACT))
    }

    fn spellings(&self) -> impl Iterator<Item = &'static str> + use<> {
        iter::once(self.code).chain(self.names.split(' '))
    }

    fn find(name: &str) -> Result<Self> {
        let spelled = |name: &str| countries().find(|country| country.spellings().any(|known| alike(known, name)));
        spelled(name).ok_or_else(|| {
            let near = nearest(name, countries().flat_map(|country| country.spellings())).and_then(spelled);
            let hint = near.map(|near| format!(" (did you mean `{}`, {}?)", near.code, near.name()));
            Error::config(format!(
                "no holidays are known for `{name}`{}; {} countries and territories are covered, by ISO code such as \
                 US, or DE-BY for a subdivision",
                hint.unwrap_or_default(),
                countries().count()
            ))
        })
    }

    /// The number that dates.bin knows a subdivision by.
    fn region(&self, subdivision: &str) -> Result<usize> {
        let place = |name: &str| {
            let exact = self.subdivisions().position(|code| alike(code, name));
            let mut all = self.subdivisions.split_terminator(';');
            exact.or_else(|| all.position(|names| names.split('=').any(|known| alike(known, name))))
        };
        place(subdivision).map(|place| place + 1).ok_or_else(|| {
            let code = self.code;
            let near = nearest(subdivision, self.subdivisions.split_terminator([';', '='])).and_then(place);
            let hint = near.and_then(|near| self.subdivisions().nth(near));
            let hint = hint.map(|near| format!(" (did you mean `{code}-{near}`?)")).unwrap_or_default();
            let covered = match self.subdivisions {
                "" => "only the whole country is covered".into(),
                _ => format!("its subdivisions are {}", listing(self.subdivisions())),
            };
            Error::config(format!("no holidays are known for `{subdivision}` in {code}{hint}; {covered}"))
        })
    }
}

/// Whether two names differ only in letter case, spaces and punctuation.
fn alike(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

/// The country of `US` or `DE-BY`, and the region's number in it.
fn locate(region: &str) -> Result<(Country, usize)> {
    // The hyphen of Guinea-Bissau starts no subdivision.
    match region.split_once('-') {
        Some((country, subdivision)) if !countries().any(|country| alike(country.name(), region)) => {
            let country = Country::find(country)?;
            let number = country.region(subdivision)?;
            Ok((country, number))
        }
        _ => Ok((Country::find(region)?, 0)),
    }
}

/// The years for which the holidays of `region` are known.
pub(crate) fn years(region: &str) -> Result<RangeInclusive<i16>> {
    Ok(locate(region)?.0.years)
}

/// The holidays of `region` in `years`, by date and then by name. Two on one day are two items.
pub(crate) fn between(region: &str, years: RangeInclusive<i16>) -> Result<Vec<(Date, String)>> {
    let (country, number) = locate(region)?;
    if let Some(year) = [years.start(), years.end()].into_iter().find(|year| !country.years.contains(year)) {
        let (first, last) = country.years.into_inner();
        return Err(Error::config(format!("the holidays of {region} are known from {first} to {last}, not in {year}")));
    }
    let all = remembered(&country, number);
    let within = all.iter().filter(|(day, _)| years.contains(&day.year()));
    Ok(within.map(|(day, name)| (*day, String::from(&**name))).collect())
}

type Holidays = Arc<[(Date, Arc<str>)]>;

/// A fleet asks for the same regions for every series. Nobody waits for the lock, which a forked child may find held.
fn remembered(country: &Country, region: usize) -> Holidays {
    const KEPT: usize = 32;
    static LATEST: Mutex<Vec<((&str, usize), Holidays)>> = Mutex::new(Vec::new());
    let key = (country.name(), region);
    let known = try_lock(&LATEST).and_then(|latest| Some(latest.iter().find(|(known, _)| *known == key)?.1.clone()));
    known.unwrap_or_else(|| {
        let holidays = unpack(country, region);
        if let Some(mut latest) = try_lock(&LATEST).filter(|latest| latest.iter().all(|(known, _)| *known != key)) {
            latest.truncate(KEPT - 1);
            latest.insert(0, (key, holidays.clone()));
        }
        holidays
    })
}

/// All those of a country's region with this `number`, in order.
fn unpack(country: &Country, number: usize) -> Holidays {
    let mut lines = String::new();
    ZlibDecoder::new(country.dates).read_to_string(&mut lines).expect(INTACT);
    let number = number.to_string();
    let mut holidays = Vec::new();
    for line in lines.lines() {
        let mut fields = line.split('\t');
        let [name, regions, gaps] = std::array::from_fn(|_| fields.next().expect(INTACT));
        if regions.split(' ').any(|region| region == number) {
            let days = gaps.split(' ').scan(date(1970, 1, 1), |day, gap| {
                let gap = SignedDuration::from_hours(24 * gap.parse::<i64>().expect(INTACT));
                *day = day.checked_add(gap).expect(INTACT);
                Some(*day)
            });
            holidays.extend(days.zip(iter::repeat(Arc::from(name))));
        }
    }
    holidays.sort_unstable();
    holidays.into()
}
