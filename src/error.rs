//! The one error type, and the warnings that travel beside results.

use std::any::Any;
use std::fmt;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// The result of anything in ferrocast that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. The numbers are part of the C ABI and never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A call was made wrongly: a NULL pointer, an index out of range.
    Argument = 1,
    /// The configuration has an unknown key or a value that cannot be used.
    Config = 2,
    /// The data cannot be read as a table, or cannot be modelled.
    Data = 3,
    /// A file or folder does not exist.
    NotFound = 4,
    /// The operating system refused a read or a write.
    Io = 5,
    /// A model file or checkpoint is damaged, foreign or from a newer release.
    Format = 6,
    /// Training made the loss explode.
    Diverged = 7,
    /// The host cancelled the work.
    Cancelled = 8,
    /// Another thread is using a handle that serves one thread at a time.
    Busy = 9,
    /// The input is past a stated limit, or memory ran out.
    Limit = 10,
    /// The requested device or instruction set is not available, or the device failed.
    Device = 11,
    /// A bug in ferrocast.
    Internal = 12,
    /// The all-reduce of a group failed, or another of its ranks did.
    Group = 13,
}

/// A failure, with a message that says what was wrong, where, and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// What went wrong, for programs.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What went wrong, for people.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Argument, message)
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    pub(crate) fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub(crate) fn format(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Format, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// A panic that was caught.
    pub(crate) fn bug(panic: &(dyn Any + Send)) -> Self {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
        let message = message.unwrap_or("a panic with no message");
        Self::new(ErrorKind::Internal, format!("a bug in ferrocast, please report it: {message}"))
    }

    /// A failure to `verb` ("read", "write") the file at `path`.
    #[doc(hidden)]
    pub fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
        let kind = match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::IsADirectory => ErrorKind::NotFound,
            _ => ErrorKind::Io,
        };
        Self::new(kind, format!("cannot {verb} {}: {cause}", path.display()))
    }

    /// The same error, with the place where it happened in front.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Something that did not stop the work, but that the user should know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// A stable name for programs, such as `missing_values`.
    pub code: String,
    /// A sentence for people.
    pub message: String,
}

impl Warning {
    pub(crate) fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub(crate) fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&name, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// The first few of `names`, and a count of the rest: "A, B, C and 12 more".
pub(crate) fn listing<T: fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(SHOWN).map(|name| name.to_string()).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}
