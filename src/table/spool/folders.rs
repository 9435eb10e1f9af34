//! The files in a folder, and the columns that the names of their folders stand for.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::DataConfig;
use crate::error::{Error, ErrorKind, Result};
use crate::table::spelling::is_date;
use crate::table::{Column, same_name};

/// Deeper than this, a link leads in a circle.
const MAX_DEPTH: usize = 32;
/// Hive's name for the folder of rows that have no value.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// `path` itself, or the files below it in the order of their names. Hidden files, and markers such as `_SUCCESS`, are
/// left out.
pub(super) fn files(path: &Path, is_own: fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    walk(path, is_own, 0, &mut found)?;
    if found.is_empty() {
        return Err(Error::new(ErrorKind::NotFound, format!("the folder {} holds no table", path.display())));
    }
    Ok(found)
}

fn walk(path: &Path, is_own: fn(&str) -> bool, depth: usize, found: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        found.push(path.to_owned());
        return Ok(());
    }
    if depth == MAX_DEPTH {
        return Err(Error::limit(format!("{} lies past the limit of {MAX_DEPTH} nested folders", path.display())));
    }
    let names = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<_> = names.map_err(|cause| Error::io("read", path, &cause))?;
    names.sort();
    let is_aside = |name: &str| name.starts_with('.') || (name.starts_with('_') && !name.contains('=')) || is_own(name);
    names.retain(|name| !is_aside(&name.to_string_lossy()));
    names.iter().try_for_each(|name| walk(&path.join(name), is_own, depth + 1, found))
}

/// A column of one row for each folder such as `store=12` on the way from `root`, itself included, to `file`. Only
/// dates and what the settings ask for count, so that `run=3` does not vie for the target.
pub(super) fn partitions(root: &Path, file: &Path, config: &DataConfig) -> Vec<Column> {
    let mut columns: Vec<Column> = Vec::new();
    for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(root)).filter_map(Path::file_name) {
        let Some((key, value)) = folder.to_str().and_then(|name| name.split_once('=')) else { continue };
        let (key, value) = (unescaped(key), unescaped(value));
        let is_wanted = config.column_names().any(|name| same_name(name, &key)) || is_date(&value);
        if is_wanted && !columns.iter().any(|column| column.name() == key) {
            columns.push(Column::text(&key, [Some(&*value).filter(|value| ![NO_VALUE, ""].contains(value))]));
        }
    }
    columns
}

/// Undoes the likes of `%2F`.
fn unescaped(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let escape =
            part.split_at_checked(2).filter(|(digits, _)| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let escape = escape.and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest)));
        let (byte, rest) = escape.unwrap_or((b'%', part));
        bytes.push(byte);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
