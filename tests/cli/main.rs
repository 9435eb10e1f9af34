//! The command line, run as its users run it.
#![cfg(feature = "cli")]

mod commands;
mod deep;
mod errors;
mod fleets;
#[cfg(target_os = "linux")]
mod hardship;
mod parts;
mod plots;
mod prepare;
mod terms;

use std::f64::consts::TAU;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use jiff::ToSpan;
use jiff::civil::{Date, date};
use serde_json::Value;
use tempfile::TempDir;

const FERROCAST: &str = env!("CARGO_BIN_EXE_ferrocast");
const DAYS: i64 = 200;

/// A trend and a weekly season, which the default model can match exactly.
fn truth(day: i64) -> f64 {
    50.0 + 0.1 * day as f64 + 5.0 * (TAU * day as f64 / 7.0).sin()
}

fn day(number: i64) -> Date {
    date(2024, 1, 1) + number.days()
}

fn csv(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    rows.into_iter().fold(format!("{header}\n"), |text, row| text + &row + "\n")
}

fn daily(days: i64) -> String {
    csv("ds,y", (0..days).map(|number| format!("{},{}", day(number), truth(number))))
}

/// A working folder that starts with `daily.csv` and `stores.csv`, whose store B sells twice what A does.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("daily.csv", daily(DAYS));
        let store = |(name, size)| (0..DAYS).map(move |n| format!("{name},{},{}", day(n), size * truth(n)));
        folder.write("stores.csv", csv("unique_id,ds,y", [("A", 1.0), ("B", 2.0)].into_iter().flat_map(store)));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(FERROCAST);
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn output(&self, arguments: &str) -> String {
        self.run(arguments).ends_with(0, &[]).stdout
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.output(&format!("{arguments} --json"))).unwrap()
    }
}

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), stdout, stderr }
    }
}

impl Run {
    /// Checks the exit status, and that standard error has each of `words`.
    #[track_caller]
    fn ends_with(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in: {}", self.stderr);
        }
        self
    }
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() <= tolerance, "{value} is not near {expected}");
}
