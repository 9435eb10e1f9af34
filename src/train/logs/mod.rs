//! Opt-in logs of a fit's losses and metrics.

mod json_lines;
mod tensorboard;

use std::path::Path;
use std::time::{Duration, Instant};

use json_lines::JsonLines;
use tensorboard::EventFile;

use crate::error::Result;

/// A write for each record would cost more than a small model's epoch, yet someone may be watching the file.
const FLUSH_EVERY: Duration = Duration::from_secs(1);

/// The logs that a fit was asked to keep, which may be none.
pub(crate) struct Logs {
    json_lines: Option<JsonLines>,
    events: Option<EventFile>,
    flushed: Instant,
}

impl Logs {
    /// Opens a JSON Lines file and a folder of TensorBoard events. A fresh fit starts them anew. One resumed from
    /// step `resumed_at` drops what was logged after that step, since it will log it again.
    pub(crate) fn open(jsonl: Option<&Path>, tensorboard: Option<&Path>, resumed_at: Option<u64>) -> Result<Self> {
        Ok(Self {
            json_lines: jsonl.map(|path| JsonLines::open(path, resumed_at)).transpose()?,
            events: tensorboard.map(|folder| EventFile::create(folder, resumed_at)).transpose()?,
            flushed: Instant::now(),
        })
    }

    /// Logs the values that are not NaN.
    pub(crate) fn record(&mut self, step: u64, epoch: u64, values: &[(&str, f64)]) -> Result<()> {
        let values = || values.iter().copied().filter(|(_, value)| !value.is_nan());
        if let Some(log) = &mut self.json_lines {
            log.record(step, epoch, values())?;
        }
        if let Some(log) = &mut self.events {
            log.record(step, [("epoch", epoch as f64)].into_iter().chain(values()))?;
        }
        if self.flushed.elapsed() >= FLUSH_EVERY { self.flush() } else { Ok(()) }
    }

    /// Hands the records to the operating system. Done before a checkpoint, it leaves a resumed log without a gap.
    pub(crate) fn flush(&mut self) -> Result<()> {
        self.flushed = Instant::now();
        self.json_lines.as_mut().map_or(Ok(()), JsonLines::flush)?;
        self.events.as_mut().map_or(Ok(()), EventFile::flush)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn log(path: &Path, resumed_at: Option<u64>, steps: &[u64]) -> String {
        let mut logs = Logs::open(Some(path), None, resumed_at).unwrap();
        for &step in steps {
            logs.record(step, step / 10, &[("loss", 1.0 / step as f64), ("validation_loss", f64::NAN)]).unwrap();
        }
        logs.flush().unwrap();
        fs::read_to_string(path).unwrap()
    }

    #[test]
    fn a_fresh_fit_starts_anew_and_leaves_out_nan() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.jsonl");
        log(&path, None, &[10, 20, 30]);
        assert_eq!(log(&path, None, &[20]), "{\"step\":20,\"epoch\":2,\"loss\":0.05}\n");
    }

    #[test]
    fn a_log_cut_anywhere_after_the_checkpoint_resumes_to_the_unbroken_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.jsonl");
        let checkpointed = log(&path, None, &[10, 20]).len();
        let unbroken = log(&path, None, &[10, 20, 30, 40]);
        for cut in checkpointed..=unbroken.len() {
            fs::write(&path, &unbroken[..cut]).unwrap();
            assert_eq!(log(&path, Some(20), &[30, 40]), unbroken, "cut at byte {cut}");
        }
    }

    #[test]
    fn a_resumed_fit_needs_no_old_log() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(log(&folder.path().join("log.jsonl"), Some(20), &[30]).lines().count(), 1);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_full_disk_is_an_error_that_names_the_file() {
        let mut logs = Logs::open(Some(Path::new("/dev/full")), None, Some(1)).unwrap();
        let outcome = logs.record(2, 1, &[("loss", 1.0)]).and_then(|()| logs.flush());
        assert!(outcome.unwrap_err().message().starts_with("cannot write /dev/full: No space left"));
    }
}
