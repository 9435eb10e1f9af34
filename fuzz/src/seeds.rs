//! The inputs that each search starts from. A target writes its own when it starts, so none is committed.

use std::fs;
use std::path::{Path, PathBuf};

use ferrocast::{Dataset, Trainer};
use serde_json::Value;

use crate::jobs;
pub use crate::specimens::{daily_panel, panel, settings};

pub fn write(target: &str, seeds: impl IntoIterator<Item = Vec<u8>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    for (number, seed) in seeds.into_iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
    }
}

pub fn test_data() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data")
}

/// A fit of each kind, a few steps in.
pub fn trainers() -> impl Iterator<Item = Trainer> {
    settings().into_iter().map(|settings| {
        let config = jobs::confined(settings.to_string().as_bytes()).unwrap_or_else(|| panic!("refused: {settings}"));
        let (history, _) = jobs::history_and_future(&daily_panel(), &config).unwrap();
        let mut trainer = Trainer::new(&Dataset::new(&history, &config).unwrap(), &config).unwrap();
        trainer.advance(if settings["train"]["per_series"] == true { 1 } else { 3 }, 0).unwrap();
        trainer
    })
}

/// An input that starts with a line of settings.
pub fn job(settings: &Value, rest: &[u8]) -> Vec<u8> {
    [settings.to_string().as_bytes(), b"\n", rest].concat()
}
