//! Results go to standard output, and all else to standard error.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind::BrokenPipe, Write};
use std::iter;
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

    pub(crate) fn print_table(&self, table: &Table, json: bool) -> Result<()> {
        print_parts(table, iter::empty(), json)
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

/// Prints tables with the same columns as one, and asks for no more of them once the reader has gone.
pub(crate) fn print_parts(first: &Table, mut rest: impl Iterator<Item = Result<Table>>, json: bool) -> Result<()> {
    let is_closed = Cell::new(false);
    let rest = iter::from_fn(|| if is_closed.get() { None } else { rest.next() });
    write_until(&is_closed, |out| {
        if !json {
            return first.write_csv_with(rest, out);
        }
        let mut opening = "[";
        for part in [Ok(first.clone())].into_iter().chain(rest) {
            let array = format!("{:#}", part?.to_json());
            if let Some(rows) = array.strip_prefix('[').and_then(|rows| rows.strip_suffix("\n]")) {
                write!(out, "{}{rows}", std::mem::replace(&mut opening, ",")).map_err(failure)?;
            }
        }
        writeln!(out, "{}", if opening == "[" { "[]" } else { "\n]" }).map_err(failure)
    })
}

fn write(fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    write_until(&Cell::new(false), fill)
}

fn write_until(is_closed: &Cell<bool>, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(UntilClosed(io::stdout().lock(), is_closed));
    fill(&mut out)?;
    out.flush().map_err(failure)
}

fn failure(cause: io::Error) -> Error {
    Error::io("write", Path::new("standard output"), &cause)
}

/// Discards what is written to a closed pipe. A reader that has gone, as `head` does, has all that it wants.
struct UntilClosed<'a, W>(W, &'a Cell<bool>);

impl<W> UntilClosed<'_, W> {
    fn forgive(&self, cause: io::Error) -> io::Result<()> {
        self.1.set(cause.kind() == BrokenPipe);
        if self.1.get() { Ok(()) } else { Err(cause) }
    }
}

impl<W: Write> Write for UntilClosed<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|cause| self.forgive(cause).map(|()| bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(|cause| self.forgive(cause))
    }
}

/// Reports quote the user's files, whose control characters would drive the terminal.
fn printable(text: impl Display) -> String {
    text.to_string().trim_end().replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
