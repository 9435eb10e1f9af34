//! What the first lines of a CSV file tell: its separator, which line is the header, and where the rows start.

use super::records::{Fault, Field, Records};
use super::{Problem, SEPARATORS};
use crate::config::DataConfig;
use crate::error::Error;
use crate::table::spelling::{Habit, Stamp, is_date, is_dotted_date, is_missing, is_number};
use crate::table::{limits, same_name};

const SAMPLE_RECORDS: usize = 100;
const MAX_COMMENTS: usize = 1000;
const SAMPLE_COLUMNS: usize = 64;

pub(super) struct Layout {
    pub(super) separator: u8,
    /// Empty for a column without a name.
    pub(super) names: Vec<String>,
    /// Counted from 1, like the line of units.
    pub(super) header_line: Option<u64>,
    pub(super) units_line: Option<u64>,
    /// How many lines come before the rows.
    pub(super) preamble: u64,
    /// What most rows hold in each of the first columns.
    kinds: Vec<Kind>,
    pub(super) habit: Habit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Empty,
    Number,
    Date,
    Text,
}

impl Kind {
    fn of(cell: &str) -> Self {
        match cell {
            _ if is_missing(cell) => Self::Empty,
            _ if Stamp::read_iso(cell.as_bytes()).is_some() => Self::Date,
            _ if is_number(cell) => Self::Number,
            _ if is_date(cell) => Self::Date,
            _ => Self::Text,
        }
    }

    fn is_value(self) -> bool {
        matches!(self, Self::Number | Self::Date)
    }
}

/// A record of the sample that is not blank.
struct Row {
    fields: Vec<Field>,
    kinds: Vec<Kind>,
    /// How many lines end before it, and with it.
    start: u64,
    end: u64,
}

impl Row {
    fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }

    fn values(&self) -> usize {
        self.kinds.iter().filter(|kind| kind.is_value()).count()
    }
}

struct Sample {
    separator: u8,
    rows: Vec<Row>,
    /// How many of the first rows start with `#`. The last of them may be the header.
    comments: usize,
    /// What ended the sample early.
    fault: Option<Problem>,
}

impl Sample {
    fn new(text: &str, separator: u8, skipped_lines: u64) -> Self {
        let mut records = Records::new(text, separator);
        let mut sample = Self { separator, rows: Vec::new(), comments: 0, fault: None };
        let mut fields = Vec::new();
        while sample.rows.len() < SAMPLE_RECORDS + sample.comments {
            let start = records.line;
            fields.clear();
            match records.next(&mut fields) {
                Ok(true) if start < skipped_lines || fields.iter().all(|field| field.is_empty()) => {}
                Ok(true) => {
                    let comment = sample.comments == sample.rows.len() && fields[0].raw(text).starts_with('#');
                    sample.comments += usize::from(comment && sample.comments < MAX_COMMENTS);
                    let kinds = fields.iter().take(SAMPLE_COLUMNS).map(|field| Kind::of(field.raw(text))).collect();
                    sample.rows.push(Row { fields: fields.clone(), kinds, start, end: records.line });
                }
                Ok(false) => break,
                Err(fault) => {
                    sample.fault = Some(Problem::of(fault, start));
                    if matches!(fault, Fault::TooManyFields) {
                        sample.rows.clear();
                    }
                    break;
                }
            }
        }
        sample
    }

    /// The later half, which is past the titles.
    fn body(&self) -> &[Row] {
        let comments = if self.comments < self.rows.len() { self.comments } else { 0 };
        &self.rows[comments.midpoint(self.rows.len())..]
    }

    /// The median over the body.
    fn usual(&self, measure: impl Fn(&Row) -> usize) -> usize {
        let mut sizes: Vec<usize> = self.body().iter().map(measure).collect();
        sizes.sort_unstable();
        sizes.get(sizes.len() / 2).copied().unwrap_or(0)
    }

    /// The right separator sets the most numbers and dates free. In `1.2.2024;3,5` a comma frees only the 5.
    fn merit(&self, text: &str) -> Option<(usize, usize)> {
        let width = self.usual(|row| row.fields.len());
        let even = self.rows.iter().filter(|row| row.fields.len() == width).count();
        let cells = self.rows.iter().flat_map(|row| row.fields.iter().zip(&row.kinds));
        let freed = cells.filter(|(_, kind)| kind.is_value()).map(|(field, _)| field.raw(text).len()).sum();
        (width > 1 && (self.separator != b' ' || even + self.comments >= self.rows.len())).then_some((freed, even))
    }

    fn kinds(&self) -> Vec<Kind> {
        let width = self.body().iter().map(|row| row.kinds.len()).max().unwrap_or(0);
        let commonest = |column: usize| {
            let count = |kind: &Kind| self.body().iter().filter(|row| row.kinds.get(column) == Some(kind)).count();
            [Kind::Text, Kind::Number, Kind::Date].into_iter().filter(|kind| count(kind) > 0).max_by_key(count)
        };
        (0..width).map(|column| commonest(column).unwrap_or(Kind::Empty)).collect()
    }

    /// The index of the header among the rows, if there is one.
    fn header(&self, text: &str, kinds: &[Kind], config: &DataConfig) -> Option<usize> {
        let (width, filled) = (self.usual(|row| row.fields.len()), self.usual(Row::filled));
        let fits = |row: &Row| {
            let mut cells = row.kinds.iter().zip(kinds);
            row.values() > 0 && cells.all(|(cell, column)| *cell != Kind::Text || !column.is_value())
        };
        // One row alone may be a detail of the export, such as "Exported,2024-01-31", and so may two with gaps.
        let is_data = |rows: &[Row]| rows.iter().take(if rows[0].filled() >= filled { 2 } else { 3 }).all(fits);
        let rows = &self.rows;
        let data = (0..rows.len()).find(|&index| is_data(&rows[index..])).unwrap_or(rows.len());
        let expected: Vec<&str> = config.column_names().collect();
        let typed = kinds.iter().any(|kind| kind.is_value());
        let merit = |&index: &usize| {
            let row = &rows[index];
            let cells = || row.fields.iter().take(SAMPLE_COLUMNS).map(|field| field.raw(text));
            let dated = row.kinds.iter().zip(kinds).any(|pair| pair == (&Kind::Date, &Kind::Date));
            let named = cells().filter(|cell| expected.iter().any(|name| same_name(cell, name))).count();
            let names = if row.filled() > width.max(filled) && row.fields.len() != width { 1 } else { row.filled() };
            let words = row.kinds.iter().filter(|kind| **kind == Kind::Text).count();
            let units = cells().any(is_unit);
            // Titles stand above the header. Without numbers or dates, rows of data look no different from it.
            (!dated, named, names, words, !units, if typed { index } else { rows.len() - index })
        };
        let first = rows.first()?;
        match (0..data).max_by_key(merit) {
            Some(index) => Some(index).filter(|index| merit(index).0),
            // In `store,2023,2024` the names look like the numbers below them.
            None => match kinds.iter().position(|kind| *kind == Kind::Date) {
                Some(dates) => first.kinds.get(dates) != Some(&Kind::Date),
                None => first.values() < first.kinds.len().min(width),
            }
            .then_some(0),
        }
    }
}

fn is_unit(cell: &str) -> bool {
    const UNITS: [&str; 18] =
        ["-", "%", "$", "€", "£", "°c", "°f", "eur", "usd", "kg", "kw", "kwh", "mw", "mwh", "mm", "m/s", "pcs", "utc"];
    let cell = cell.to_lowercase();
    cell.starts_with(['(', '[']) || cell.contains("yyyy") || UNITS.contains(&cell.as_str())
}

/// The separator that a first line such as `sep=;` gives to spreadsheets.
fn declared_separator(text: &str) -> Option<u8> {
    let (key, rest) = text.strip_prefix('"').unwrap_or(text).as_bytes().split_at_checked(4)?;
    rest.first().copied().filter(|&byte| key.eq_ignore_ascii_case(b"sep=") && DataConfig::can_separate(byte.into()))
}

impl Layout {
    /// `text` is the start of the file.
    pub(super) fn new(text: &str, config: &DataConfig) -> Result<Self, Error> {
        let declared = declared_separator(text);
        let sample = |separator| Sample::new(text, separator, declared.is_some().into());
        let best = |separators: &[u8]| {
            let present = separators.iter().filter(|&&separator| memchr::memchr(separator, text.as_bytes()).is_some());
            let samples = present.rev().map(|&separator| sample(separator));
            let rated = samples.filter_map(|sample| Some((sample.merit(text)?, sample)));
            rated.max_by_key(|(merit, _)| *merit).map(|(_, sample)| sample)
        };
        let sample = match config.separator.given().map(|separator| separator as u8).or(declared) {
            Some(separator) => sample(separator),
            None => best(&SEPARATORS).or_else(|| best(b" ")).unwrap_or_else(|| sample(b',')),
        };
        let Some(first) = sample.rows.first() else {
            return Err(sample.fault.map_or_else(|| Error::data("the file is empty"), |fault| fault.after(0)));
        };
        let kinds = sample.kinds();
        let index = sample.header(text, &kinds, config);
        let header = index.map(|index| &sample.rows[index]);
        let names: Vec<String> = match header {
            Some(header) => header.fields.iter().map(|field| field.label(text).trim().to_owned()).collect(),
            None => vec![String::new(); sample.usual(|row| row.fields.len())],
        };
        limits::check_shape(0, names.len())?;
        if names.iter().any(|name| name.contains('\0')) {
            return Err(Error::data("the file is not a table: ferrocast reads CSV, Parquet and Arrow"));
        }
        let units = index.and_then(|index| sample.rows.get(index + 1)).filter(|row| {
            let digits = row.fields.iter().zip(&kinds).any(|(field, kind)| {
                kind.is_value() && field.raw(text).starts_with(|first: char| first.is_ascii_digit())
            });
            row.values() == 0 && !digits && kinds.iter().any(|kind| kind.is_value())
        });
        let last = &sample.rows[sample.rows.len() - 1];
        let dotted = || last.fields.iter().take(SAMPLE_COLUMNS).any(|field| is_dotted_date(field.raw(text)));
        Ok(Self {
            separator: sample.separator,
            names,
            header_line: header.map(|header| header.start + 1),
            units_line: units.map(|units| units.start + 1),
            preamble: units.or(header).map_or(first.start, |row| row.end),
            kinds,
            habit: match sample.separator {
                b',' => Habit::CommaSeparated,
                separator if separator == b';' || dotted() => Habit::Open,
                _ => Habit::Plain,
            },
        })
    }

    /// Whether a record is the header again, as in files that were joined, or a comment.
    #[inline]
    pub(super) fn is_aside(&self, record: &[Field], text: &str) -> bool {
        match record {
            [only] => self.names.len() > 1 && matches!(only.bytes(text), [b'#', ..] | [b'`', b'`', b'`', ..]),
            _ => record.iter().zip(&self.names).all(|(field, name)| {
                let cell = field.bytes(text);
                cell.strip_prefix(super::BOM).unwrap_or(cell) == name.as_bytes()
            }),
        }
    }

    /// Whether one of the last records is a row of totals or a note, and not data.
    pub(super) fn is_footer(&self, record: &[Field], text: &str) -> bool {
        const TOTALS: [&str; 10] =
            ["total", "totals", "totale", "totaal", "grand", "sum", "summe", "gesamt", "average", "mean"];
        let cells = || record.iter().map(|field| field.raw(text));
        let Some(first) = cells().find(|cell| !cell.is_empty()).filter(|cell| Kind::of(cell) == Kind::Text) else {
            return false;
        };
        // A series may well be called Total, but then it has a time like any other.
        let mut typed = cells().map(Kind::of).zip(&self.kinds).filter(|(_, column)| column.is_value());
        let untimed = match typed.clone().find(|(_, column)| **column == Kind::Date).or_else(|| typed.next()) {
            Some((cell, _)) => !cell.is_value(),
            None => false,
        };
        let word = first.split(|c: char| !c.is_alphanumeric()).next().unwrap_or("");
        let total = TOTALS.iter().any(|total| total.eq_ignore_ascii_case(word));
        let valueless = cells().zip(&self.kinds).all(|(cell, column)| cell.is_empty() || !column.is_value());
        let note = (valueless || (record.len() > 1 && cells().skip(1).all(str::is_empty)))
            && !first.starts_with(|c: char| c.is_ascii_digit());
        untimed && (total || note)
    }
}
