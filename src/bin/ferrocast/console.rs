//! Results go to standard output, and all else to standard error.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind::BrokenPipe, Write};
use std::path::Path;

use ferrocast::{Error, Result, Table, Warning};

/// The standard streams, and the warnings that they have shown.
#[derive(Default)]
pub(crate) struct Console {
    warned: HashSet<String>,
}

impl Console {
    pub(crate) fn print(&self, text: impl Display) -> Result<()> {
        write(|out| writeln!(out, "{}", printable(text)).map_err(failure))
    }

    pub(crate) fn print_json(&self, json: impl Display) -> Result<()> {
        write(|out| writeln!(out, "{json:#}").map_err(failure))
    }

    fn print_csv(&self, table: &Table) -> Result<()> {
        write(|out| table.write_csv(out))
    }

    pub(crate) fn print_table(&self, table: &Table, json: bool) -> Result<()> {
        if json { self.print_json(table.to_json()) } else { self.print_csv(table) }
    }

    pub(crate) fn note(&self, text: impl Display) {
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(io::stderr(), "{}", printable(text));
    }

    /// Shows each warning once, though the dataset, the trainer and the forecast may all give it.
    pub(crate) fn warn(&mut self, warnings: &[Warning]) {
        for warning in warnings {
            if self.warned.insert(warning.message.clone()) {
                self.note(format_args!("warning: {warning}"));
            }
        }
    }
}

fn write(fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(UntilClosed(io::stdout().lock()));
    fill(&mut out)?;
    out.flush().map_err(failure)
}

fn failure(cause: io::Error) -> Error {
    Error::io("write", Path::new("standard output"), &cause)
}

/// Discards what is written to a closed pipe. A reader that has gone, as `head` does, has all that it wants.
struct UntilClosed<W>(W);

impl<W: Write> Write for UntilClosed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|cause| if cause.kind() == BrokenPipe { Ok(bytes.len()) } else { Err(cause) })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(|cause| if cause.kind() == BrokenPipe { Ok(()) } else { Err(cause) })
    }
}

/// Reports quote the user's files, whose control characters would drive the terminal.
fn printable(text: impl Display) -> String {
    text.to_string().trim_end().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
