//! The container of model files and checkpoints.
//!
//! It is a safetensors file. Its one metadata entry, `ferrocast`, is JSON with the format's name
//! and version, and its last tensor, `checksum`, is the CRC-32 of every byte before it.

use std::collections::{HashMap, HashSet};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const KEY: &str = "ferrocast";
const CHECKSUM: &str = "checksum";
const APPENDIX: &str = "appendix";

#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub(crate) name: &'static str,
    pub(crate) version: u32,
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: String,
    version: u32,
    contents: T,
}

/// A named matrix.
pub(crate) struct Matrix<'a> {
    pub(crate) name: &'a str,
    pub(crate) shape: [usize; 2],
    pub(crate) values: &'a [f32],
}

/// Whether `start`, the first bytes of a file, are those of one of our files.
pub(crate) fn looks_like_ours(start: &[u8]) -> bool {
    start.get(8..).is_some_and(|header| header.starts_with(br#"{"__metadata__":{"ferrocast""#))
}

/// Whether `start` is that of a file in this format, of any version.
pub(crate) fn has_format(start: &[u8], format: Format) -> bool {
    let lead = format!(r#"{{"__metadata__":{{"{KEY}":"{{\"format\":\"{}\""#, format.name);
    start.get(8..).is_some_and(|header| header.starts_with(lead.as_bytes()))
}

pub(crate) fn write(format: Format, contents: &impl Serialize, matrices: &[Matrix]) -> Result<Vec<u8>> {
    write_with(format, contents, matrices, None::<&()>)
}

/// An `appendix` is JSON that may outgrow the metadata, which safetensors limits to 100 MB.
pub(crate) fn write_with(
    format: Format,
    contents: &impl Serialize,
    matrices: &[Matrix],
    appendix: Option<&impl Serialize>,
) -> Result<Vec<u8>> {
    let unwritable = |cause: &dyn std::error::Error| Error::limit(format!("cannot store the {}: {cause}", format.name));
    // Only a forged file gives such a model, and safetensors would panic.
    let mut names = HashSet::new();
    if let Some(Matrix { name, .. }) = matrices.iter().find(|matrix| !names.insert(matrix.name)) {
        return Err(damaged(format, format_args!("two of its parameters are called `{name}`")));
    }
    let envelope = Envelope { format: format.name.to_owned(), version: format.version, contents };
    let metadata =
        HashMap::from([(KEY.to_owned(), serde_json::to_string(&envelope).map_err(|cause| unwritable(&cause))?)]);
    let data: Vec<Vec<u8>> =
        matrices.iter().map(|matrix| matrix.values.iter().flat_map(|value| value.to_le_bytes()).collect()).collect();
    let views = matrices
        .iter()
        .zip(&data)
        .map(|(matrix, data)| Ok((matrix.name, TensorView::new(Dtype::F32, matrix.shape.to_vec(), data)?)));
    // Tensors are stored widest type first and then by name, so the checksum ends the file.
    let appendix = appendix.map(serde_json::to_vec).transpose().map_err(|cause| unwritable(&cause))?;
    let plain = appendix.as_deref().map(|json| (APPENDIX, json)).into_iter().chain([(CHECKSUM, &[0; 4][..])]);
    let views = views.chain(plain.map(|(name, data)| Ok((name, TensorView::new(Dtype::U8, vec![data.len()], data)?))));
    let mut bytes = views
        .collect::<Result<Vec<_>, _>>()
        .and_then(|views| safetensors::serialize(views, Some(metadata)))
        .map_err(|cause| unwritable(&cause))?;
    let (body, checksum) = bytes.split_last_chunk_mut().expect("the checksum's place was written");
    *checksum = crc32fast::hash(body).to_le_bytes();
    Ok(bytes)
}

pub(crate) struct Archive<'a> {
    format: Format,
    tensors: SafeTensors<'a>,
}

impl<'a> Archive<'a> {
    pub(crate) fn open<T: DeserializeOwned>(format: Format, bytes: &'a [u8]) -> Result<(T, Self)> {
        let Format { name, version } = format;
        if !looks_like_ours(bytes) {
            let hint = "; ferrocast.neuralprophet and ferrocast.ray load the zip files that they save";
            let hint = if bytes.starts_with(b"PK\x03\x04") { hint } else { "" };
            return Err(Error::format(format!("this is not a ferrocast {name}{hint}")));
        }
        if bytes.split_last_chunk().is_none_or(|(body, checksum)| crc32fast::hash(body).to_le_bytes() != *checksum) {
            return Err(damaged(format, "it was cut short or altered, for its checksum does not match"));
        }
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|cause| damaged(format, cause))?;
        let json = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY)).map_or("", String::as_str);
        let found: Envelope<serde::de::IgnoredAny> =
            serde_json::from_str(json).map_err(|cause| damaged(format, cause))?;
        if found.format != name {
            return Err(Error::format(format!("this is a ferrocast {}, not a {name}", found.format)));
        }
        if found.version > version {
            return Err(Error::format(format!(
                "this {name} has format version {}, from a newer ferrocast; this release reads up to version {version}",
                found.version
            )));
        }
        let envelope: Envelope<T> = serde_json::from_str(json).map_err(|cause| damaged(format, cause))?;
        Ok((
            envelope.contents,
            Self { format, tensors: SafeTensors::deserialize(bytes).map_err(|cause| damaged(format, cause))? },
        ))
    }

    pub(crate) fn appendix<T: DeserializeOwned>(&self) -> Result<T> {
        let tensor = self.tensors.tensor(APPENDIX).map_err(|cause| damaged(self.format, cause))?;
        serde_json::from_slice(tensor.data()).map_err(|cause| damaged(self.format, cause))
    }

    /// Fills `out` with the matrix called `name`, which must have that many values.
    pub(crate) fn read(&self, name: &str, out: &mut [f32]) -> Result<()> {
        let tensor = self
            .tensors
            .tensor(name)
            .ok()
            .filter(|tensor| tensor.dtype() == Dtype::F32 && tensor.data().len() == 4 * out.len());
        let tensor = tensor
            .ok_or_else(|| damaged(self.format, format!("the tensor `{name}` is missing or has the wrong size")))?;
        for (out, bytes) in out.iter_mut().zip(tensor.data().as_chunks().0) {
            *out = f32::from_le_bytes(*bytes);
        }
        Ok(())
    }
}

pub(crate) fn damaged(format: Format, cause: impl std::fmt::Display) -> Error {
    Error::format(format!("the {} is damaged: {cause}", format.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT: Format = Format { name: "model", version: 1 };

    fn sample(format: Format) -> Vec<u8> {
        write(format, &"contents", &[Matrix { name: "weights", shape: [1, 2], values: &[1.5, -2.0] }]).unwrap()
    }

    fn refusal(bytes: &[u8]) -> String {
        Archive::open::<String>(FORMAT, bytes).err().expect("a refusal").message().to_owned()
    }

    #[test]
    fn contents_and_matrices_come_back() {
        let bytes = sample(FORMAT);
        let (contents, archive) = Archive::open::<String>(FORMAT, &bytes).unwrap();
        let mut values = [0.0; 2];
        archive.read("weights", &mut values).unwrap();
        assert_eq!((contents.as_str(), values), ("contents", [1.5, -2.0]));
        assert!(archive.read("weights", &mut [0.0; 3]).unwrap_err().message().contains("`weights`"));
    }

    #[test]
    fn any_cut_or_flipped_bit_is_refused() {
        let bytes = sample(FORMAT);
        for at in 0..bytes.len() {
            refusal(&bytes[..at]);
            for bit in 0..8 {
                let mut altered = bytes.clone();
                altered[at] ^= 1 << bit;
                refusal(&altered);
            }
        }
    }

    #[test]
    fn other_formats_and_newer_versions_are_named() {
        assert!(refusal(&sample(Format { version: 2, ..FORMAT })).contains("newer ferrocast"));
        assert_eq!(
            refusal(&sample(Format { name: "checkpoint", ..FORMAT })),
            "this is a ferrocast checkpoint, not a model"
        );
    }
}
