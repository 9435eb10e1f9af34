//! Numbers with either decimal mark, thousands marks, currency signs and accountants' minus signs.

use std::hash::Hash;

use super::{Doubt, Misread, is_missing, quoted};

/// The decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::table) enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub(in crate::table) fn new(mark: char) -> Self {
        if mark == ',' { Self::Comma } else { Self::Point }
    }

    pub(in crate::table) fn char(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    pub(in crate::table) fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

/// What the rest of a table says about a column whose own values fit both marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::table) enum Habit {
    /// Other columns prove this mark.
    Proven(Mark),
    /// Commas separate the fields, so they are hardly the decimal mark too.
    CommaSeparated,
    /// Nothing speaks of decimal commas: `1.234` is what it is to any program, but `1,234` is open.
    Plain,
    /// Semicolons or dotted dates, which go with decimal commas but do not prove them.
    Open,
}

#[derive(Debug)]
pub(in crate::table) struct Numbers {
    pub(in crate::table) values: Vec<f64>,
    /// The mark, if only one fits.
    pub(in crate::table) proven: Option<Mark>,
    pub(in crate::table) doubt: Option<Doubt>,
}

/// Reads the distinct values of one column with the one decimal mark that fits them all.
pub(in crate::table) fn read_numbers(labels: &[&str], given: Option<Mark>, habit: Habit) -> Result<Numbers, Misread> {
    let numbers = |values, proven, doubt| Ok(Numbers { values, proven, doubt });
    if let Some(mark) = given {
        return numbers(read_all(labels, mark, true)?, given, None);
    }
    let (point, comma) = match (read_all(labels, Mark::Point, false), read_all(labels, Mark::Comma, false)) {
        (Ok(point), Ok(comma)) => (point, comma),
        (Ok(point), Err(_)) => return numbers(point, Some(Mark::Point), None),
        (Err(_), Ok(comma)) => return numbers(comma, Some(Mark::Comma), None),
        (Err(point), Err(comma)) => {
            let fits = |mark| labels.iter().filter(|label| read_number(label, mark).is_some()).count();
            return Err(if fits(Mark::Comma) > fits(Mark::Point) { comma } else { point });
        }
    };
    let Some(index) = point.iter().zip(&comma).position(|(a, b)| a.to_bits() != b.to_bits()) else {
        return numbers(point, None, None);
    };
    let (as_point, as_comma) = (point[index], comma[index]);
    let doubt = Doubt {
        code: "decimal_mark",
        message: format!(
            "has {}, which is read as {as_point}; if it means {as_comma}, set data.decimal to `,`",
            quoted(labels[index])
        ),
    };
    match (habit, labels[index].contains(',')) {
        (Habit::Proven(Mark::Comma), _) => numbers(comma, None, None),
        (Habit::Proven(Mark::Point), _) | (Habit::CommaSeparated, false) => numbers(point, None, None),
        (Habit::CommaSeparated, true) | (Habit::Plain, false) => numbers(point, None, Some(doubt)),
        (Habit::Plain, true) | (Habit::Open, _) => Err(Misread::new(
            index,
            format!(
                "could be {as_point} or {as_comma}, and no other value settles it; \
                 set data.decimal to `.` for the first or to `,` for the second"
            ),
        )),
    }
}

fn read_all(labels: &[&str], mark: Mark, given: bool) -> Result<Vec<f64>, Misread> {
    let mut values = Vec::new();
    let mut first: Option<(usize, Option<char>)> = None;
    for (index, label) in labels.iter().enumerate() {
        let Some((value, unit)) = read_number(label, mark) else {
            if is_missing(label) {
                values.push(f64::NAN);
                continue;
            }
            let (mark, fits_other) = (mark.char(), read_number(label, mark.other()).is_some());
            return Err(Misread::new(
                index,
                match (fits_other, given) {
                    (false, _) => "is not a number; correct it, or leave the cell empty".into(),
                    (true, true) => format!("is not a number when data.decimal is `{mark}`"),
                    (true, false) => format!("does not have the decimal mark `{mark}` of other rows; spell them alike"),
                },
            ));
        };
        // A currency sign is often typed on some rows only. Without its percent sign, a value is another one.
        match first {
            _ if value == 0.0 => {}
            Some((other, known)) if known != unit => {
                if known.and(unit).is_some() || known.or(unit) == Some('%') {
                    let reason = format!("is not in the same unit as {}; spell them alike", quoted(labels[other]));
                    return Err(Misread::new(index, reason));
                }
                first = first.filter(|_| known.is_some()).or(Some((index, unit)));
            }
            _ => first = first.or(Some((index, unit))),
        }
        values.push(value);
    }
    Ok(values)
}

/// Whether this is a number with either mark.
pub(in crate::table) fn is_number(text: &str) -> bool {
    read_number(text, Mark::Point).or_else(|| read_number(text, Mark::Comma)).is_some()
}

/// All that one value can change about how its column is read as numbers.
pub(in crate::table) fn number_traits(text: &str) -> impl Hash + use<> {
    let [point, comma] = [Mark::Point, Mark::Comma].map(|mark| read_number(text, mark));
    let unit = |number: Option<(f64, Option<char>)>| number.map(|(value, unit)| (value == 0.0, unit));
    let kind = (is_missing(text), read_boolean(text).is_some(), is_code(text));
    (unit(point), unit(comma), point == comma, text.contains(','), kind)
}

/// Whether this would lose digits as a number.
pub(in crate::table) fn is_code(text: &str) -> bool {
    is_padded(text.as_bytes()) || (text.len() > 15 && text.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether this starts like `007`, and so is more likely a code than an amount.
pub(in crate::table) fn is_padded(text: &[u8]) -> bool {
    matches!(text, [b'0', b'0'..=b'9', ..])
}

pub(in crate::table) fn read_boolean(text: &str) -> Option<bool> {
    let text = text.trim();
    [("true", true), ("false", false)].iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map(|(_, value)| *value)
}

/// A whole number, spelled exactly as we would write it.
pub(in crate::table) fn read_integer(text: &[u8]) -> Option<i64> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if digits.is_empty() || digits.len() > 19 || is_padded(digits) || text == b"-0" {
        return None;
    }
    let size = digits
        .iter()
        .try_fold(0u64, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + u64::from(digit - b'0')))?;
    let size = i64::try_from(size).ok()?;
    Some(if digits.len() < text.len() { -size } else { size })
}

/// A number and its currency or percent sign.
fn read_number(text: &str, mark: Mark) -> Option<(f64, Option<char>)> {
    if let Some(value) = read_digits(text.as_bytes(), mark) {
        return Some((value, None));
    }
    if let Some(value) = read_boolean(text) {
        return Some((value.into(), None));
    }
    if text.len() > 128 {
        return None;
    }
    let plain: String = text.chars().map(plain_form).collect();
    let mut rest = plain.trim();
    let (mut negative, mut unit) = (false, None);
    let is_unit = |c: char| matches!(c, '$' | '£' | '¥' | '%' | '\u{20a0}'..='\u{20c0}');
    // Signs nest in any order: -$5, $-5, ($5), $(5), 5 €-.
    while let (Some(first), Some(last)) = (rest.chars().next(), rest.chars().next_back()) {
        let (from, to) = match (first, last) {
            ('(', ')') if !negative => (1, 1),
            ('-', _) if !negative => (1, 0),
            (_, '-') if !negative => (0, 1),
            _ if unit.is_none() && is_unit(first) => (first.len_utf8(), 0),
            _ if unit.is_none() && is_unit(last) => (0, last.len_utf8()),
            _ => break,
        };
        let sign = if from > 0 { first } else { last };
        if is_unit(sign) {
            unit = Some(sign);
        } else {
            negative = true;
        }
        rest = rest[from..rest.len() - to].trim();
    }
    let size = read_digits(rest.as_bytes(), mark).filter(|_| !rest.starts_with('-'))?;
    // Dividing by 100 would round twice, and 1.1% would not be 0.011.
    let size = if unit == Some('%') { format!("{size}e-2").parse().ok()? } else { size };
    Some((if negative { -size } else { size }, unit))
}

fn plain_form(c: char) -> char {
    match c {
        '\u{2212}' | '\u{2013}' => '-',
        '\u{2019}' => '\'',
        // The full-width forms of East Asian keyboards.
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(c) - 0xfee0) as u8),
        _ if c.is_whitespace() => ' ',
        _ => c,
    }
}

/// A sign, digits that may be grouped, a fraction and an exponent. Never NaN.
#[inline]
pub(in crate::table) fn read_digits(text: &[u8], mark: Mark) -> Option<f64> {
    let plain = if mark == Mark::Point { fast_float2::parse::<f64, _>(text).ok() } else { None };
    plain.or_else(|| read_grouped(text, mark)).filter(|value| !value.is_nan())
}

fn read_grouped(text: &[u8], mark: Mark) -> Option<f64> {
    let (decimal, thousands) = (mark.char() as u8, mark.other().char() as u8);
    let is_grouping = |byte: u8| byte == thousands || byte == b' ' || byte == b'\'';
    let start = usize::from(matches!(text.first()?, b'-' | b'+'));
    let length = text[start..].iter().take_while(|&&byte| byte.is_ascii_digit() || is_grouping(byte)).count();
    let (whole, fraction) = text[start..].split_at(length);
    if let Some(&grouping) = whole.iter().find(|byte| !byte.is_ascii_digit()) {
        let mut groups = whole.split(|&byte| byte == grouping);
        let (first, last) = (groups.next()?, groups.next_back()?);
        // India groups all but the last three digits in pairs: 12,34,567.
        let middle = |size| groups.clone().all(|group| group.len() == size);
        let regular = middle(3) || (grouping == b',' && first.len() < 3 && middle(2));
        let alike = whole.iter().all(|&byte| byte.is_ascii_digit() || byte == grouping);
        if !(regular && alike && (1..=3).contains(&first.len()) && first[0] != b'0' && last.len() == 3) {
            return None;
        }
    }
    if fraction.contains(&thousands) {
        return None;
    }
    let mut plain = [0; 64];
    let mut length = 0;
    for &byte in text[..start].iter().chain(whole.iter().filter(|byte| byte.is_ascii_digit())).chain(fraction) {
        *plain.get_mut(length)? = if byte == decimal { b'.' } else { byte };
        length += 1;
    }
    fast_float2::parse(&plain[..length]).ok()
}
