//! TensorBoard's event files: `Event` protocol buffers, each framed as a TFRecord.
//!
//! Scalars need only the few fields named here, from TensorBoard's event.proto and summary.proto.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::error::{Error, Result};

/// A field's first byte: its number, and how its value is laid out.
const fn key(number: u8, wire_type: u8) -> u8 {
    number << 3 | wire_type
}

const VARINT: u8 = 0;
const FIXED64: u8 = 1;
const SIZED: u8 = 2;
const FIXED32: u8 = 5;

const EVENT_WALL_TIME: u8 = key(1, FIXED64);
const EVENT_STEP: u8 = key(2, VARINT);
const EVENT_FILE_VERSION: u8 = key(3, SIZED);
const EVENT_SUMMARY: u8 = key(5, SIZED);
const EVENT_SESSION_LOG: u8 = key(7, SIZED);
const SUMMARY_VALUE: u8 = key(1, SIZED);
const VALUE_TAG: u8 = key(1, SIZED);
const VALUE_SIMPLE: u8 = key(2, FIXED32);
/// A whole `SessionLog` whose status is `START`.
const SESSION_START: [u8; 2] = [key(1, VARINT), 1];

pub(super) struct EventFile {
    path: PathBuf,
    out: BufWriter<File>,
}

impl EventFile {
    /// Adds a file to the run in `folder`. Its `START` event tells TensorBoard to forget what older files hold from
    /// that step on.
    pub(super) fn create(folder: &Path, resumed_at: Option<u64>) -> Result<Self> {
        fs::create_dir_all(folder).map_err(|cause| Error::io("create the folder", folder, &cause))?;
        // TensorBoard reads a run's files in the order of their names.
        let (now, process) = (since_1970(), std::process::id());
        let path =
            folder.join(format!("events.out.tfevents.{:010}.{:09}.{process}", now.as_secs(), now.subsec_nanos()));
        let file = File::create(&path).map_err(|cause| Error::io("write", &path, &cause))?;
        let mut events = Self { path, out: BufWriter::new(file) };
        events.write(0, EVENT_FILE_VERSION, b"brain.Event:2")?;
        events.write(resumed_at.map_or(0, |step| step.saturating_add(1)), EVENT_SESSION_LOG, &SESSION_START)?;
        events.flush()?;
        Ok(events)
    }

    pub(super) fn record<'a>(&mut self, step: u64, values: impl Iterator<Item = (&'a str, f64)>) -> Result<()> {
        self.write(step, EVENT_SUMMARY, &summary(values))
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.out.flush().map_err(|cause| Error::io("write", &self.path, &cause))
    }

    fn write(&mut self, step: u64, field: u8, content: &[u8]) -> Result<()> {
        let event = event(since_1970().as_secs_f64(), step, field, content);
        write_record(&mut self.out, &event).map_err(|cause| Error::io("write", &self.path, &cause))
    }
}

fn since_1970() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

fn event(wall_time: f64, step: u64, field: u8, content: &[u8]) -> Vec<u8> {
    let mut event = Vec::with_capacity(content.len() + 32);
    event.push(EVENT_WALL_TIME);
    event.extend(wall_time.to_le_bytes());
    event.push(EVENT_STEP);
    push_varint(&mut event, step);
    push_sized(&mut event, field, content);
    event
}

fn summary<'a>(values: impl Iterator<Item = (&'a str, f64)>) -> Vec<u8> {
    let (mut summary, mut entry) = (Vec::with_capacity(256), Vec::with_capacity(64));
    for (tag, value) in values {
        entry.clear();
        push_sized(&mut entry, VALUE_TAG, tag.as_bytes());
        entry.push(VALUE_SIMPLE);
        entry.extend((value as f32).to_le_bytes());
        push_sized(&mut summary, SUMMARY_VALUE, &entry);
    }
    summary
}

fn push_sized(message: &mut Vec<u8>, field: u8, content: &[u8]) {
    message.push(field);
    push_varint(message, content.len() as u64);
    message.extend(content);
}

fn push_varint(message: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        message.push(value as u8 | 0x80);
        value >>= 7;
    }
    message.push(value as u8);
}

/// A TFRecord is a length and the data, each followed by its masked CRC-32C.
fn write_record(out: &mut impl Write, data: &[u8]) -> io::Result<()> {
    for part in [&(data.len() as u64).to_le_bytes(), data] {
        out.write_all(part)?;
        out.write_all(&crc32c::crc32c(part).rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_has_the_bytes_that_tensorboards_own_writer_gives() {
        let summary = summary([("loss", 0.25), ("learning_rate", 1e-3)].into_iter());
        let mut record = Vec::new();
        write_record(&mut record, &event(1.7e9, 300, EVENT_SUMMARY, &summary)).unwrap();
        let hex: String = record.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(
            hex,
            "31000000000000009d8383e90900000040fc54d94110ac022a230a0b0a046c6f7373\
             150000803e0a140a0d6c6561726e696e675f72617465156f12833aa5dd88ca"
        );
    }
}
