//! Plain samples: item `i` is row `i` of each of several arrays, in the host's memory or in files.

mod cache;
mod files;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::cache::Cache;
use self::files::{SampleFile, Stored};
use super::lookahead::STRETCHES;
use super::{BatchSource, Field, HostArray, Request, Slot};
use crate::arrays::{Scratch, Wanted};
use crate::error::{Error, Result};
use crate::memory;

/// Rows up to this size, such as labels, are not worth a system call each.
const SMALL_ROW_BYTES: usize = 64;
/// How many rows stand for the data in a saved position. Each may cost a chunk.
const FINGERPRINT_ROWS: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SampleOptions {
    files: Vec<SampleFile>,
    /// The most megabytes to hold of decoded rows.
    cache_mb: usize,
    /// Whether to copy the host's arrays, for a host whose memory may move or be collected.
    copy: bool,
}

impl Default for SampleOptions {
    fn default() -> Self {
        Self { files: Vec::new(), cache_mb: 512, copy: false }
    }
}

#[derive(Clone)]
pub(crate) struct Samples {
    rows: usize,
    fields: Vec<Field>,
    origins: Vec<Origin>,
    /// How many rows of the fields without a cache fit in what is left for one stretch of batches.
    foresight: usize,
}

/// Where a field's rows come from.
#[derive(Clone)]
enum Origin {
    Host(HostArray),
    Copied(Arc<Vec<u8>>),
    File(Arc<Stored>, Option<Arc<Cache>>),
}

impl Samples {
    /// The arrays are the first fields, and those in files follow.
    pub(crate) fn new(arrays: Vec<HostArray>, options: &SampleOptions) -> Result<Self> {
        let (mut fields, mut origins, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
        for array in arrays {
            let Some((&rows, shape)) = array.shape.split_first() else {
                return Err(Error::data(format!("`{}` is a single value, and has no rows", array.name)));
            };
            fields.push(Field::new(&array.name, array.dtype, shape));
            lengths.push(rows);
            origins.push(if options.copy {
                Origin::Copied(Arc::new(memory::copied(array.bytes(), "a copy of an array")?))
            } else {
                Origin::Host(array)
            });
        }
        let budget = options.cache_mb.saturating_mul(1_000_000);
        for file in &options.files {
            for (field, stored) in file.open(budget)? {
                fields.push(field);
                lengths.push(stored.array.rows());
                origins.push(Origin::File(Arc::new(stored), None));
            }
        }
        let rows = common_length(&fields, &lengths)?;
        let foresight = share_cache(&mut origins, budget)?;
        Ok(Self { rows, fields, origins, foresight })
    }
}

fn common_length(fields: &[Field], lengths: &[usize]) -> Result<usize> {
    let Some(first) = fields.first() else { return Err(Error::argument("samples need at least one array or file")) };
    let mut names = foldhash::HashSet::default();
    if let Some(Field { name, .. }) = fields.iter().find(|field| !names.insert(&field.name)) {
        return Err(Error::config(format!(
            "several fields are called `{name}`; give each a name, or take datasets by their paths"
        )));
    }
    match fields.iter().zip(lengths).find(|(_, rows)| **rows != lengths[0]) {
        Some((Field { name, .. }, rows)) => Err(Error::data(format!(
            "`{name}` has {rows} rows, but `{}` has {}; every field needs one row for each sample",
            first.name, lengths[0]
        ))),
        None if lengths[0] == 0 => Err(Error::data(format!("there is nothing to load: `{}` has no rows", first.name))),
        None => Ok(lengths[0]),
    }
}

/// Whether reading one row costs about as much as reading its neighbours too.
fn shares_work(stored: &Stored) -> bool {
    stored.array.block_rows() > 1 && (stored.array.is_filtered() || stored.array.splits_rows())
}

/// Gives a cache of all its rows to each field that gains from one, smallest first. If `budget` is too small for that,
/// most of it goes to looking ahead, and the result says by how many rows.
fn share_cache(origins: &mut [Origin], budget: usize) -> Result<usize> {
    let mut claims = Vec::new();
    for origin in origins {
        let Origin::File(stored, cache) = origin else { continue };
        let array = &stored.array;
        if array.is_filtered() || array.splits_rows() || array.row_bytes() <= SMALL_ROW_BYTES {
            let blocks = array.rows().div_ceil(array.block_rows()).saturating_mul(Cache::BLOCK_BYTES);
            claims.push((blocks.saturating_add(array.rows() * array.row_bytes()), &**stored, cache));
        }
    }
    claims.sort_by_key(|claim| claim.0);
    let crowded = claims.iter().map(|claim| claim.0).fold(0, usize::saturating_add) > budget;
    let allowance = if crowded { budget / 4 } else { budget };
    let (mut spent, mut row_bytes) = (0, 0usize);
    for (bytes, stored, cache) in claims {
        if bytes <= allowance - spent {
            *cache = Some(Arc::new(Cache::of_all(&stored.array)?));
            spent += bytes;
        } else if shares_work(stored) {
            row_bytes = row_bytes.saturating_add(stored.array.row_bytes() + size_of::<usize>() + Cache::BLOCK_BYTES);
        }
    }
    Ok(((budget - spent) / STRETCHES).checked_div(row_bytes).unwrap_or(0))
}

impl BatchSource for Samples {
    fn items(&self) -> usize {
        self.rows
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn fingerprint(&self) -> u32 {
        let rows = || (0..self.rows).step_by(self.rows.div_ceil(FINGERPRINT_ROWS));
        let digest = |sum, bytes: &[u8]| {
            let size = bytes.len() / self.rows;
            rows().fold(sum, |sum, row| crc32c::crc32c_append(sum, &bytes[row * size..][..size]))
        };
        self.origins.iter().fold(0, |sum, origin| match origin {
            Origin::Host(array) => digest(sum, array.bytes()),
            Origin::Copied(bytes) => digest(sum, bytes),
            Origin::File(stored, _) => {
                // A row that cannot be read is reported by the batch that wants it.
                let mut bytes = stored.array.read_rows(rows(), &mut Scratch::default()).unwrap_or_default();
                stored.number.make_native(&mut bytes);
                crc32c::crc32c_append(sum, &bytes)
            }
        })
    }

    fn foresight(&self) -> usize {
        self.foresight
    }

    fn narrowed(&self, mut items: Vec<usize>) -> Result<Option<Arc<dyn BatchSource>>> {
        items.sort_unstable();
        items.dedup();
        let (rows, mut narrowed) = (Arc::new(items), self.clone());
        for origin in &mut narrowed.origins {
            if let Origin::File(stored, cache @ None) = origin
                && shares_work(stored)
            {
                *cache = Some(Arc::new(Cache::of_some(&stored.array, rows.clone())?));
            }
        }
        Ok(Some(Arc::new(narrowed)))
    }

    fn fill(&self, Request { items, .. }: &Request, slots: &mut [Slot]) -> Result<()> {
        let (mut wanted, mut scratch) = (Vec::new(), Scratch::default());
        if self.origins.iter().any(|origin| matches!(origin, Origin::File(..))) {
            wanted = memory::reserved(items.len(), "a batch")?;
            wanted.extend(items.iter().enumerate().map(|(place, &row)| Wanted { row, place }));
            wanted.sort_unstable();
        }
        for (origin, slot) in self.origins.iter().zip(slots) {
            let out = slot.bytes();
            match origin {
                Origin::Host(array) => gather(array.bytes(), items, out),
                Origin::Copied(bytes) => gather(bytes, items, out),
                Origin::File(stored, cache) => {
                    let outcome = stored.check_unmoved().and_then(|()| match cache {
                        Some(cache) => cache.gather(&stored.array, &wanted, out, &mut scratch),
                        None => stored.array.gather(&wanted, out, &mut scratch),
                    });
                    outcome.map_err(|error| error.at(&stored.place))?;
                    stored.number.make_native(out);
                }
            }
        }
        Ok(())
    }
}

fn gather(rows: &[u8], items: &[usize], out: &mut [u8]) {
    /// Inlined with a constant size, a label is one move and not a call to `memcpy`.
    #[inline(always)]
    fn each(rows: &[u8], items: &[usize], bytes: usize, out: &mut [u8]) {
        out.chunks_exact_mut(bytes)
            .zip(items)
            .for_each(|(to, item)| to.copy_from_slice(&rows[item * bytes..][..bytes]));
    }
    match out.len() / items.len() {
        0 => {}
        4 => each(rows, items, 4, out),
        8 => each(rows, items, 8, out),
        bytes => each(rows, items, bytes, out),
    }
}
