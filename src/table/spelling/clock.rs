//! The time of day, with its offset from UTC.

use crate::calendar::parse_offset;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Clock {
    /// Since midnight, up to a whole day for 24:00.
    pub(super) seconds: u32,
    pub(super) nanos: u32,
    pub(super) offset: Option<i32>,
}

/// Zone abbreviations that mean one thing, unlike CST, IST and BST.
const ABBREVIATIONS: [(&str, i32); 13] = [
    ("utc", 0),
    ("gmt", 0),
    ("cet", 1),
    ("cest", 2),
    ("eet", 2),
    ("eest", 3),
    ("jst", 9),
    ("est", -5),
    ("edt", -4),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
];

/// Reads `9:30`, `09:30:15.25+01:00`, `9:30 PM`, `9 PM` and `093015Z`.
pub(super) fn read(mut text: &[u8]) -> Option<Clock> {
    let length = text.len();
    let (mut hour, minute, second) = match digits(&mut text) {
        hour @ ([_] | [_, _]) => {
            let mut part = || match text {
                [b':', a @ b'0'..=b'9', b @ b'0'..=b'9', rest @ ..] => {
                    text = rest;
                    value(&[*a, *b])
                }
                _ => 0,
            };
            (value(hour), part(), part())
        }
        all @ ([_, _, _, _] | [_, _, _, _, _, _]) => (value(&all[..2]), value(&all[2..4]), value(&all[4..])),
        _ => return None,
    };
    let mut nanos = 0;
    // Only seconds have a fraction: 9.30 is not a moment after nine.
    if let ([b'.' | b',', rest @ ..], 6..) = (text, length - text.len()) {
        text = rest;
        let fraction = digits(&mut text);
        let fraction = &fraction[..fraction.len().min(9)];
        nanos = value(fraction) * 10u32.pow(9 - fraction.len() as u32);
    }
    let mut offset = None;
    if !text.is_empty() {
        for (word, shift) in [("am", 0), ("a.m.", 0), ("pm", 12), ("p.m.", 12)] {
            if skip(&mut text, word) {
                hour = (1..=12).contains(&hour).then_some(hour % 12 + shift)?;
                break;
            }
        }
        offset = read_zone(text)?;
    }
    let seconds = hour * 3600 + minute * 60 + second;
    (minute < 60 && second < 60 && (seconds, nanos) <= (86_400, 0)).then_some(Clock { seconds, nanos, offset })
}

/// The offset that ends a time: `Some(None)` if there is nothing, `None` if there is something else.
fn read_zone(text: &[u8]) -> Option<Option<i32>> {
    let mut text = text.trim_ascii();
    if let Some(offset) = parse_offset(text) {
        return Some(Some(offset));
    }
    let named = ABBREVIATIONS.iter().find(|(name, _)| skip(&mut text, name)).map(|(_, hours)| hours * 3600);
    if text.is_empty() {
        return Some(named);
    }
    // A name may follow the offset, which says it all: +01:00[Europe/Berlin], +0100 CET.
    let offset = text.split(|byte| matches!(byte, b'[' | b' ')).next()?;
    parse_offset(offset).filter(|_| named.unwrap_or(0) == 0).map(Some)
}

fn skip(text: &mut &[u8], word: &str) -> bool {
    let split = text.trim_ascii_start().split_at_checked(word.len());
    split.filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes())).map(|(_, rest)| *text = rest).is_some()
}

fn digits<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest;
    digits
}

/// The value of at most nine digits.
pub(super) fn value(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0'))
}
