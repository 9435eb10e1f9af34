//! `ferrocast compare`.

use std::process::ExitCode;

use ferrocast::Result;

use crate::arguments::Compare;
use crate::console::Console;
use crate::files::read_profile;

pub(crate) fn compare(arguments: &Compare, console: &Console) -> Result<ExitCode> {
    let comparison = read_profile(&arguments.before)?.compare(&read_profile(&arguments.after)?);
    if arguments.json {
        console.print_json(comparison.summary())?;
    } else {
        console.print(&comparison)?;
    }
    let percent = comparison.slowdown() * 100.0;
    match arguments.threshold {
        Some(threshold) if percent > threshold => {
            console.note(format_args!("the later run is {percent:.1}% slower, past the threshold of {threshold}%"));
            Ok(ExitCode::FAILURE)
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
