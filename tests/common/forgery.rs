//! Model files and checkpoints that are changed and then given the right checksum, as by a faulty or hostile writer.
// The fuzzers use this too.
#![allow(unreachable_pub)]

use serde_json::{Value, json};

pub fn sealed(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    if let Some((body, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = crc32fast::hash(body).to_le_bytes();
    }
    bytes
}

#[derive(Clone)]
pub struct Forgery {
    /// That of safetensors.
    pub header: Value,
    /// Our JSON: the metadata, and a fleet's appendix or else null.
    pub contents: Value,
    pub floats: Vec<u8>,
}

impl Forgery {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let (length, rest) = bytes.split_first_chunk()?;
        let (header, data) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        let header: Value = serde_json::from_slice(header).ok()?;
        let metadata: Value = serde_json::from_str(header["__metadata__"]["ferrocast"].as_str()?).ok()?;
        let data = data.split_last_chunk::<4>()?.0;
        let start = header["appendix"]["data_offsets"][0].as_u64().map_or(data.len(), |start| start as usize);
        let (floats, appendix) = data.split_at_checked(start)?;
        let contents = json!([metadata, serde_json::from_slice::<Value>(appendix).ok()]);
        Some(Self { header, contents, floats: floats.to_vec() })
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        let appendix = if self.contents[1].is_null() { String::new() } else { self.contents[1].to_string() };
        let (start, end) = (self.floats.len(), self.floats.len() + appendix.len());
        let bytes =
            |start: usize, end: usize| json!({"dtype": "U8", "shape": [end - start], "data_offsets": [start, end]});
        for (place, value) in [
            ("/__metadata__/ferrocast", json!(self.contents[0].to_string())),
            ("/appendix", bytes(start, end)),
            ("/checksum", bytes(end, end + 4)),
        ] {
            self.header.pointer_mut(place).into_iter().for_each(|entry| *entry = value.clone());
        }
        let header = self.header.to_string();
        let length = (header.len() as u64).to_le_bytes();
        sealed(&[&length, header.as_bytes(), &self.floats, appendix.as_bytes(), &[0; 4]].concat())
    }
}

/// The JSON pointer of each number in `value`. It leaves out the settings, which are checked as a user's are, and all
/// but the first two of a list of numbers.
pub fn numbers(value: &Value) -> Vec<String> {
    let inside = |step: String, child| numbers(child).into_iter().map(move |rest| format!("/{step}{rest}"));
    match value {
        Value::Number(_) => vec![String::new()],
        Value::Array(items) => (items.iter().enumerate())
            .filter(|(at, item)| *at < 2 || !item.is_number())
            .flat_map(|(at, item)| inside(at.to_string(), item))
            .collect(),
        Value::Object(entries) => (entries.iter().filter(|(key, _)| *key != "config"))
            .flat_map(|(key, entry)| inside(key.replace('~', "~0").replace('/', "~1"), entry))
            .collect(),
        _ => Vec::new(),
    }
}
