//! Opens the .npy files and HDF5 datasets that a sample source names.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::arrays::hdf5::{self, Dataset, Element, Object};
use crate::arrays::{Array, Kind, Medium, Number, npy};
use crate::error::{Error, Result, listing};
use crate::loader::{DType, Field};

/// One field in a file, or all those of an HDF5 group.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SampleFile {
    path: PathBuf,
    /// The dataset or group in an HDF5 file. By default the root.
    dataset: Option<String>,
    /// The field's name. By default the dataset as it was named, or the stem of a .npy file.
    name: Option<String>,
}

/// A field whose values are in a file.
pub(super) struct Stored {
    pub(super) array: Array,
    pub(super) number: Number,
    /// The file and dataset, for errors.
    pub(super) place: String,
    watch: Watch,
}

/// What it takes to see whether a file still holds a field where it did.
struct Watch {
    medium: Medium,
    /// None in a .npy file.
    dataset: Option<String>,
    /// The file's, when that was last so.
    stamp: AtomicU64,
}

impl Watch {
    fn new(medium: &Medium, dataset: Option<&str>) -> Result<Self> {
        Ok(Self { medium: medium.clone(), dataset: dataset.map(String::from), stamp: medium.stamp()?.into() })
    }
}

impl SampleFile {
    /// An array in Fortran order is held in memory, if it has no more than `budget` bytes.
    pub(super) fn open(&self, budget: usize) -> Result<Vec<(Field, Stored)>> {
        let medium = Medium::open(&self.path)?;
        let fields = if npy::is_npy(&medium) {
            self.open_npy(medium, budget)
        } else if hdf5::is_hdf5(&medium) {
            self.open_hdf5(medium)
        } else if medium.holds(0, b"PK") {
            Err(Error::data("the file is a zip archive, such as .npz; load its arrays, or save each with numpy.save"))
        } else {
            Err(Error::data("the file is neither .npy nor HDF5"))
        };
        fields.map_err(|error| error.at(self.path.display()))
    }

    fn open_npy(&self, medium: Medium, budget: usize) -> Result<Vec<(Field, Stored)>> {
        if let Some(dataset) = &self.dataset {
            return Err(Error::config(format!("a .npy file is one array, and has no dataset `{dataset}`")));
        }
        let watch = Watch::new(&medium, None)?;
        let (array, number) = npy::open(medium, budget)?;
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let stored = Stored { array, number, place: self.path.display().to_string(), watch };
        Ok(vec![stored.named(self.name.as_deref().unwrap_or(&stem))])
    }

    fn open_hdf5(&self, medium: Medium) -> Result<Vec<(Field, Stored)>> {
        let (file, path) = (hdf5::File::open(medium)?, self.dataset.as_deref().unwrap_or(""));
        let group = match file.find(path)? {
            Object::Dataset(one) => {
                return Ok(vec![self.stored(&file, &one)?.named(self.name.as_deref().unwrap_or(path))]);
            }
            Object::Group(group) => group,
        };
        let (groups, datasets) = group.members()?;
        if let Some(other) = file.unfollowed_links().first() {
            let path = &group.path;
            return Err(Error::data(format!(
                "`{path}` has a link to another file, {other}, which is not followed; name the datasets one by one"
            )));
        }
        if datasets.is_empty() || (self.name.is_some() && datasets.len() > 1) {
            let paths = datasets.iter().map(|dataset| &dataset.path).chain(groups.iter().map(|group| &group.path));
            return Err(Error::data(match listing(paths) {
                held if held.is_empty() => format!("there is no dataset with rows in `{}`", group.path),
                held => format!("`{}` is a group; name what is to be read from it: {held}", group.path),
            }));
        }
        let field = |one: &Dataset| Ok(self.stored(&file, one)?.named(self.name.as_deref().unwrap_or(one.name())));
        datasets.iter().map(field).collect()
    }

    fn stored(&self, file: &hdf5::File, dataset: &Dataset) -> Result<Stored> {
        let (Element::Number(number) | Element::Enumeration(number, _)) = dataset.element else {
            let held = dataset.element.description();
            let message = format!("it holds {held}, which a batch cannot hold; name the datasets that are wanted");
            return Err(dataset.blame(Error::data(message)));
        };
        let place = format!("{}: dataset `{}`", self.path.display(), dataset.path);
        let watch = Watch::new(file.medium(), Some(&dataset.path))?;
        Ok(Stored { array: file.array(dataset)?, number, place, watch })
    }
}

impl Stored {
    /// Fails if the file has been written to so that the rows are no longer where they were. A write elsewhere in it,
    /// as when h5py closes it or adds a dataset, does no harm.
    pub(super) fn check_unmoved(&self) -> Result<()> {
        let Watch { medium, dataset, stamp } = &self.watch;
        let now = medium.stamp()?;
        if now == stamp.load(Ordering::Relaxed) {
            return Ok(());
        }
        let same = |array: Array, number| array.lies_like(&self.array) && number == self.number;
        let unmoved = match dataset {
            None => npy::open(medium.clone(), self.array.rows() * self.array.row_bytes()).map(|(a, n)| same(a, n))?,
            Some(path) => {
                let file = hdf5::File::open(medium.clone())?;
                match file.find(path)? {
                    Object::Dataset(dataset) => match dataset.element {
                        Element::Number(number) | Element::Enumeration(number, _) => {
                            same(file.array(&dataset)?, number)
                        }
                        _ => false,
                    },
                    Object::Group(_) => false,
                }
            }
        };
        if !unmoved {
            return Err(Error::data("it has been rewritten since the loader opened it; make a new loader"));
        }
        stamp.store(now, Ordering::Relaxed);
        Ok(())
    }

    fn named(self, name: &str) -> (Field, Self) {
        let dtype = match (self.number.kind, self.number.bytes) {
            (Kind::Boolean, _) => DType::Bool,
            (Kind::Signed, 1) => DType::I8,
            (Kind::Signed, 2) => DType::I16,
            (Kind::Signed, 4) => DType::I32,
            (Kind::Signed, _) => DType::I64,
            (Kind::Unsigned, 1) => DType::U8,
            (Kind::Unsigned, 2) => DType::U16,
            (Kind::Unsigned, 4) => DType::U32,
            (Kind::Unsigned, _) => DType::U64,
            (Kind::Float, 2) => DType::F16,
            (Kind::Float, 4) => DType::F32,
            (Kind::Float, _) => DType::F64,
        };
        (Field::new(name, dtype, &self.array.shape()[1..]), self)
    }
}
