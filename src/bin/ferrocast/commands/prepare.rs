//! `ferrocast prepare`.

use std::io;

use ferrocast::{Error, ErrorKind, Preparer, Result};

use crate::arguments::Prepare;
use crate::console::Console;
use crate::files::{self, Claims};
use crate::progress::Stages;
use crate::settings::Changes;

pub(crate) fn prepare(Prepare { data, output, append, json, settings }: &Prepare, console: &mut Console) -> Result<()> {
    let inputs = data.iter().map(|path| ("DATA", Some(path.as_path())));
    Claims::reading(&inputs.chain([("--config", settings.config.as_deref())]).collect::<Vec<_>>())?;
    if files::is_stream(output) {
        return Err(Error::new(ErrorKind::Argument, "--output needs the name of a folder, not -"));
    }
    // A mistyped name should not wait its turn behind hours of reading.
    for path in data.iter().filter(|path| !files::is_stream(path)) {
        path.metadata().map_err(|cause| Error::io("read", path, &cause))?;
    }
    let config = Changes::gather(settings)?.over_defaults()?;
    let mut preparer = if *append { Preparer::append(output, &config)? } else { Preparer::new(output, &config)? };
    let stages = Stages::new();
    preparer.set_progress(move |stage, done, total| stages.show(stage, done, total));
    for path in data {
        match files::is_stream(path) {
            true => preparer.add_reader(io::stdin(), &files::name(path))?,
            false => preparer.add_path(path)?,
        }
    }
    let dataset = preparer.finish()?;
    console.warn(dataset.warnings());
    let summary = dataset.describe();
    if *json {
        return console.print_json(summary);
    }
    let text = |key: &str| summary[key].as_str().map_or_else(|| summary[key].to_string(), String::from);
    let [rows, series, frequency, start, end] = ["rows", "series", "frequency", "start", "end"].map(text);
    console.print(format_args!(
        "{} holds {rows} rows in {series} series, of frequency {frequency}, from {start} to {end}",
        output.display()
    ))
}
