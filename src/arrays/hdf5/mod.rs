//! HDF5 files. The `hdf5-reader` crate parses their groups, headers and chunk indexes. The chunks are read here, since
//! it would allocate and lock for each, and a lock may be inherited held by a forked child.

mod element;
mod layout;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

pub(crate) use element::Element;
use hdf5_reader::error::Error as ParseError;
use hdf5_reader::superblock::HDF5_MAGIC;
use hdf5_reader::{Attribute, BlockCacheStorage, ExternalLinkResolver, Hdf5File, OpenOptions, RangeRequestStorage};

use super::{Array, Medium, damaged};
use crate::error::{Error, Result, listing, nearest};
use crate::memory;

pub(crate) const SIGNATURE: &[u8] = &HDF5_MAGIC;
/// The indexes are parsed a few bytes at a time, so their reads go through a small cache.
const BLOCK_BYTES: usize = 16 << 10;
const BLOCKS: usize = 64;

/// Whether the signature is at the start, or after a user block such as MATLAB writes.
pub(crate) fn is_hdf5(medium: &Medium) -> bool {
    let size = medium.size().unwrap_or(0);
    let after_user_block = (9..63).map(|power| 1 << power).take_while(|&position| position < size);
    [0].into_iter().chain(after_user_block).any(|position| medium.holds(position, SIGNATURE))
}

/// An open HDF5 file. The arrays that it gives do not need it.
pub(crate) struct File {
    medium: Medium,
    parsed: Hdf5File,
    links: Arc<Links>,
}

/// Notes the files that links lead to, which the parser would leave out of a group without a word.
#[derive(Default)]
struct Links(Mutex<Vec<String>>);

impl ExternalLinkResolver for Links {
    fn resolve_external_link(&self, file: &str) -> Result<Option<Hdf5File>, ParseError> {
        if let Ok(mut files) = self.0.lock() {
            files.push(file.into());
        }
        Ok(None)
    }
}

pub(crate) enum Object {
    Group(Group),
    Dataset(Box<Dataset>),
}

pub(crate) struct Group {
    pub(crate) path: String,
    parsed: hdf5_reader::group::Group,
}

pub(crate) struct Dataset {
    pub(crate) path: String,
    pub(crate) element: Element,
    parsed: hdf5_reader::Dataset,
}

impl File {
    pub(crate) fn open(medium: Medium) -> Result<Self> {
        let source = medium.clone();
        let storage = RangeRequestStorage::new(medium.size()?, move |position, length| {
            let read = |mut bytes: Vec<u8>| source.read(position, &mut bytes).map(|()| bytes);
            let bytes = memory::filled(length, 0, "a file's metadata").and_then(read);
            bytes.map_err(|error| ParseError::Io(std::io::Error::other(error)))
        });
        let storage = BlockCacheStorage::new(Arc::new(storage), BLOCK_BYTES, BLOCKS);
        let links = Arc::new(Links::default());
        let options = OpenOptions::default().with_external_link_resolver(links.clone());
        let parsed = guarded(|| Hdf5File::from_storage_with_options(Arc::new(storage), options))?;
        medium.check_size(parsed.superblock().eof_address)?;
        Ok(Self { medium, parsed, links })
    }

    pub(crate) fn medium(&self) -> &Medium {
        &self.medium
    }

    /// The other files that the groups listed so far have links to.
    pub(crate) fn unfollowed_links(&self) -> Vec<String> {
        self.links.0.lock().map(|files| files.clone()).unwrap_or_default()
    }

    /// What stands at `path`, such as `train/x`. The empty path is the root.
    pub(crate) fn find(&self, path: &str) -> Result<Object> {
        let mut object = Object::Group(self.root()?);
        for name in path.split('/').filter(|name| !name.is_empty()) {
            object = match object {
                Object::Group(group) => group.member(name)?,
                Object::Dataset(dataset) => {
                    return Err(Error::data(format!("`{}` is a dataset, not a group", dataset.path)));
                }
            };
        }
        Ok(object)
    }

    fn root(&self) -> Result<Group> {
        Ok(Group { path: "/".into(), parsed: guarded(|| self.parsed.root_group())? })
    }

    pub(crate) fn array(&self, dataset: &Dataset) -> Result<Array> {
        layout::locate(self, &dataset.parsed).map_err(|error| dataset.blame(error))
    }
}

impl Group {
    /// The same for every link to one group.
    pub(crate) fn address(&self) -> u64 {
        self.parsed.address()
    }

    /// The groups in this one, and the datasets that have rows.
    pub(crate) fn members(&self) -> Result<(Vec<Group>, Vec<Dataset>)> {
        let (groups, datasets) = guarded(|| self.parsed.members())?;
        let datasets = datasets.into_iter().filter(|dataset| dataset.ndim() > 0);
        Ok((
            groups.into_iter().map(|group| self.group(group)).collect(),
            datasets.map(|dataset| self.dataset(dataset)).collect::<Result<_>>()?,
        ))
    }

    pub(crate) fn has_attribute(&self, name: &str) -> bool {
        guarded(|| self.parsed.attribute(name)).is_ok()
    }

    fn member(&self, name: &str) -> Result<Object> {
        let dataset = guarded(|| match self.parsed.dataset(name) {
            Err(ParseError::DatasetNotFound(_)) => Ok(None),
            found => found.map(Some),
        })?;
        if let Some(dataset) = dataset {
            return Ok(Object::Dataset(Box::new(self.dataset(dataset)?)));
        }
        if let Ok(group) = guarded(|| self.parsed.group(name)) {
            return Ok(Object::Group(self.group(group)));
        }
        let (groups, datasets) = guarded(|| self.parsed.member_names())?;
        let names = || groups.iter().chain(&datasets).map(String::as_str);
        let hint = nearest(name, names()).map_or(String::new(), |near| format!(" (did you mean `{near}`?)"));
        let held = if names().next().is_some() { listing(names()) } else { "nothing".into() };
        Err(Error::data(format!(
            "there is no `{}`{hint}, or it is a link to another file, which is not followed; `{}` holds {held}",
            self.path_of(name),
            self.path
        )))
    }

    fn path_of(&self, name: &str) -> String {
        format!("{}/{name}", self.path.trim_end_matches('/'))
    }

    fn group(&self, parsed: hdf5_reader::group::Group) -> Self {
        Self { path: self.path_of(parsed.name()), parsed }
    }

    fn dataset(&self, parsed: hdf5_reader::Dataset) -> Result<Dataset> {
        let element = Element::of_dataset(parsed.dtype(), &guarded(|| parsed.raw_datatype())?);
        Ok(Dataset { path: self.path_of(parsed.name()), element, parsed })
    }
}

impl Dataset {
    pub(crate) fn name(&self) -> &str {
        self.parsed.name()
    }

    pub(crate) fn shape(&self) -> &[u64] {
        self.parsed.shape()
    }

    /// The same error, with this dataset's path in front.
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.at(format_args!("dataset `{}`", self.path))
    }

    pub(crate) fn text_attribute(&self, name: &str) -> Option<String> {
        self.attribute(name, Attribute::read_string)
    }

    /// Empty if there is no such attribute, and None if it does not hold numbers.
    pub(crate) fn numbers_attribute(&self, name: &str) -> Option<Vec<f64>> {
        let Ok(mut attribute) = guarded(|| self.parsed.attribute(name)) else { return Some(Vec::new()) };
        if let Some(text) = self.text_attribute(name) {
            return Some(vec![text.trim().parse().ok()?]);
        }
        let Element::Number(number) = Element::new(&attribute.datatype) else { return None };
        let count = attribute.num_elements().ok()? as usize;
        let stored = std::mem::take(&mut attribute.raw_data);
        attribute.shape.clear();
        let read = |element: &[u8]| {
            attribute.raw_data = element.to_vec();
            attribute.read_as_f64().ok()
        };
        stored.chunks_exact(number.bytes).take(count).map(read).collect()
    }

    fn attribute<T>(&self, name: &str, read: fn(&Attribute) -> Result<T, ParseError>) -> Option<T> {
        guarded(|| read(&self.parsed.attribute(name)?)).ok()
    }

    /// The bytes that an element of [`Element::VariableText`] refers to.
    pub(crate) fn resolve(&self, reference: &[u8]) -> Result<Vec<u8>> {
        guarded(|| self.parsed.resolve_vlen_reference_bytes(reference, 1))
    }
}

/// A panic in the parser means that it met something that no writer makes.
fn guarded<T>(parse: impl FnOnce() -> Result<T, ParseError>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(parse)).map_err(|_| damaged("its sizes do not agree"))?.map_err(explain)
}

fn explain(cause: ParseError) -> Error {
    let unsupported = |what| Error::data(format!("{what} is not supported"));
    match cause {
        ParseError::Context { path, source } => explain(*source).at(format_args!("`{path}`")),
        ParseError::Io(cause) => cause.downcast::<Error>().unwrap_or_else(damaged),
        ParseError::UnsupportedLayoutClass(3) => unsupported("a virtual dataset"),
        ParseError::UnsupportedDatatypeClass(11) => unsupported("HDF5's type of complex numbers"),
        cause => damaged(format_args!("{cause}; a program that is writing it must flush or close it first")),
    }
}
