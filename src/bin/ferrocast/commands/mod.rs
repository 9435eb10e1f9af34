//! One function for each command.

mod backtest;
mod compare;
mod fit;
mod forecast;
mod inspect;

use ferrocast::{Profile, Result};

pub(crate) use backtest::backtest;
pub(crate) use compare::compare;
pub(crate) use fit::fit;
pub(crate) use forecast::{forecast, predict};
pub(crate) use inspect::inspect;

use crate::arguments::Profiling;
use crate::console::Console;
use crate::{files, layout};

pub(crate) fn devices(json: bool, console: &Console) -> Result<()> {
    let devices = ferrocast::devices();
    if json { console.print_json(&devices) } else { console.print(layout::table(&devices)) }
}

fn report_profile(profiling: &Profiling, profile: impl FnOnce() -> Profile, console: &Console) -> Result<()> {
    match &profiling.profile {
        Some(Some(path)) => files::write(path, profile().to_json().as_bytes())?,
        Some(None) => console.note(profile()),
        None => {}
    }
    Ok(())
}
