//! Drives a fit to its end, with a progress bar if it is long and someone is watching.

use std::io::{self, IsTerminal};
use std::time::Duration;

use ferrocast::{Phase, Progress, Result};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

use crate::layout::number;

/// Work that ends sooner shows no bar.
const QUIET_MS: u64 = 500;
const REDRAW_MS: u64 = 100;

/// Calls `advance` with a limit in milliseconds, or 0 for none, until the work is done.
pub(crate) fn run(mut advance: impl FnMut(u64) -> Result<Progress>) -> Result<()> {
    if !io::stderr().is_terminal() {
        while !advance(0)?.is_done() {}
        return Ok(());
    }
    let mut progress = advance(QUIET_MS)?;
    if progress.is_done() {
        return Ok(());
    }
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%  {msg}  {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length()
        .with_style(style)
        .with_position(progress.step)
        .with_elapsed(Duration::from_millis(QUIET_MS))
        .with_finish(ProgressFinish::AndClear);
    // The steps so far, which a resumed fit has many of, say nothing of the pace.
    bar.reset_eta();
    while !progress.is_done() {
        show(&bar, &progress);
        progress = advance(REDRAW_MS)?;
    }
    Ok(())
}

fn show(bar: &ProgressBar, progress: &Progress) {
    bar.set_length(progress.total_steps);
    bar.set_position(progress.step);
    bar.set_prefix(match progress.phase {
        Phase::RangeTest => "range test".into(),
        _ if progress.total_epochs == 0 => format!("series {}/{}", progress.step, progress.total_steps),
        _ => format!("epoch {}/{}", progress.epoch, progress.total_epochs),
    });
    let losses = [("loss", progress.loss), ("validation", progress.validation_loss)];
    let known = losses.iter().filter(|(_, loss)| !loss.is_nan());
    bar.set_message(known.map(|(name, loss)| format!("{name} {:<9}", number(*loss))).collect::<String>());
}

/// A line on the stage that `prepare` has reached. It is hidden unless standard error is a terminal, and goes when dropped.
pub(crate) struct Stages(ProgressBar);

impl Stages {
    pub(crate) fn new() -> Self {
        Self(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear))
    }

    pub(crate) fn show(&self, stage: &str, done: u64, total: u64) {
        if self.0.elapsed() < Duration::from_millis(QUIET_MS) {
            return;
        }
        self.0.set_message(match (done, total) {
            (0, 0) => stage.to_owned(),
            (rows, 0) => format!("{stage} {} rows", HumanCount(rows)),
            _ => format!("{stage} {}%", 100 * done / total),
        });
        self.0.tick();
    }
}
