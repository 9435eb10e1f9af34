//! An HDF5 file as a table: the datasets of one group as its columns, or the records of one compound dataset.

mod choice;
mod conventions;
mod values;

use self::choice::{choose, column_length};
use super::limits::{check_expansion, check_shape};
use super::{Column, Contents, Format, Values};
use crate::arrays::hdf5::{Dataset, Element, File};
use crate::arrays::{Array, Medium, Scratch};
use crate::config::DataConfig;
use crate::error::{Error, Result, Warning, listing};

pub(super) fn read(medium: Medium, config: &DataConfig) -> Result<Contents> {
    let file_bytes = medium.size()?;
    let file = File::open(medium)?;
    let datasets = choose(&file, config)?;
    let rows = column_length(&datasets, config)?;
    let mut reader = Reader { file, file_bytes, expanded: 0, rows, columns: Vec::new(), warnings: Vec::new() };
    let (mut left_out, mut unreadable) = (Vec::new(), Vec::new());
    for dataset in &datasets {
        let array = match reader.file.array(dataset) {
            Ok(array) => array,
            Err(error) => {
                reader.refuse(dataset.name(), error.message());
                unreadable.push(error);
                continue;
            }
        };
        if !reader.add(dataset, &array)? {
            let reason = format!("its shape is {:?}, where a column's is [{rows}]", dataset.shape());
            reader.refuse(dataset.name(), &reason);
            left_out.push(format!("`{}` {:?}", dataset.name(), dataset.shape()));
        }
    }
    let Reader { file, columns, mut warnings, .. } = reader;
    // Without room for a time and a target, the cause would be hidden behind a column that is not found.
    if !unreadable.is_empty() && columns.len() < left_out.len() + unreadable.len() + 2 {
        return Err(unreadable.swap_remove(0));
    }
    warnings.extend(unreadable.iter().map(|error| Warning::new("datasets_left_out", format!("left out: {error}"))));
    let links = file.unfollowed_links();
    if !links.is_empty() {
        let message = format!("links to other files are not followed: {}", listing(links));
        warnings.push(Warning::new("datasets_left_out", message));
    }
    if !left_out.is_empty() {
        let message = format!("left out, since the table has {rows} rows: {}", listing(&left_out));
        // A time without a target, or the reverse, would otherwise be reported as a column that is not there.
        if columns.len() == left_out.len() + 1 {
            return Err(Error::data(format!("only one dataset is a column; the others are {message}")));
        }
        warnings.push(Warning::new("datasets_left_out", message));
    }
    Ok(Contents { warnings, ..Contents::from_source(columns, Format::Hdf5) })
}

struct Reader {
    file: File,
    file_bytes: u64,
    /// The bytes decoded so far.
    expanded: u64,
    rows: usize,
    columns: Vec<Column>,
    warnings: Vec<Warning>,
}

/// Where the elements of one column lie among those of its dataset, in bytes.
#[derive(Clone, Copy)]
struct Strided<'a> {
    bytes: &'a [u8],
    start: usize,
    stride: usize,
    rows: usize,
}

impl Reader {
    /// Adds the columns that a dataset holds, unless its shape does not fit the table.
    fn add(&mut self, dataset: &Dataset, array: &Array) -> Result<bool> {
        let (name, rows) = (dataset.name(), self.rows);
        let shape: Vec<usize> = dataset.shape().iter().map(|&size| size as usize).collect();
        // The number of columns, and the elements from one column to the next and from one row to the next.
        let (width, across, down) = match (&dataset.element, &shape[..]) {
            (Element::Compound(members), &[length] | &[length, 1]) if length == rows => {
                let (bytes, stride) = self.load(dataset, array, members.len())?;
                for member in members {
                    let strided = Strided { bytes: &bytes, start: member.offset, stride, rows };
                    self.columns.push(values::column(&member.name, dataset, &member.element, strided)?);
                }
                return Ok(true);
            }
            (Element::Unsupported(_), &[length, ..]) if length == rows => {
                let nothing = Strided { bytes: &[], start: 0, stride: 0, rows };
                self.columns.push(values::column(name, dataset, &dataset.element, nothing)?);
                return Ok(true);
            }
            (_, &[length]) if length == rows => (1, 0, 1),
            (_, &[length, width]) if length == rows => (width, 1, width),
            (_, &[width, length]) if length == rows => (width, rows, 1),
            _ => return Ok(false),
        };
        let (bytes, size) = self.load(dataset, array, width)?;
        if width > 1 {
            let last = width - 1;
            let reason = format!("it is a matrix; name its columns, `{name}_0` to `{name}_{last}`, alone or in a list");
            self.refuse(name, &reason);
        }
        for index in 0..width {
            let name = if width == 1 { name.into() } else { format!("{name}_{index}") };
            let strided = Strided { bytes: &bytes, start: index * across * size, stride: down * size, rows };
            let column = values::column(&name, dataset, &dataset.element, strided)?;
            self.columns.push(conventions::apply(column, dataset, &mut self.warnings)?);
        }
        Ok(true)
    }

    /// All of a dataset that makes `width` columns, and the size of an element.
    fn load(&mut self, dataset: &Dataset, array: &Array, width: usize) -> Result<(Vec<u8>, usize)> {
        check_shape(self.rows, self.columns.len().saturating_add(width))?;
        self.expanded = self.expanded.saturating_add((array.rows() * array.row_bytes()) as u64);
        check_expansion(self.file_bytes, self.expanded)?;
        let bytes = array.read_rows(0..array.rows(), &mut Scratch::default()).map_err(|error| dataset.blame(error))?;
        Ok((bytes, array.element_bytes()))
    }

    fn refuse(&mut self, name: &str, reason: &str) {
        self.columns.push(Column::new(name, Values::Unusable { rows: self.rows, reason: reason.into() }));
    }
}
