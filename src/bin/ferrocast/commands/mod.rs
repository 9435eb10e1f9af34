//! One function for each command.

mod backtest;
mod compare;
mod detail;
mod fit;
mod forecast;
mod forecasts;
mod inspect;
mod prepare;

use ferrocast::{Model, Profile, Result, Warning};

pub(crate) use backtest::backtest;
pub(crate) use compare::compare;
pub(crate) use fit::fit;
pub(crate) use forecast::{forecast, predict};
pub(crate) use inspect::inspect;
pub(crate) use prepare::prepare;

use crate::arguments::{Evaluate, Holidays, Profiling};
use crate::console::Console;
use crate::{files, layout};

pub(crate) fn evaluate(Evaluate { model, data, json }: &Evaluate, console: &mut Console) -> Result<()> {
    let model = Model::load(model)?;
    let table = files::read_table(data, model.config())?;
    let mut scores = model.evaluate(&table)?;
    let warnings: Vec<Warning> = serde_json::from_value(scores["warnings"].clone()).unwrap_or_default();
    console.warn(&warnings);
    if *json {
        return console.print_json(&scores);
    }
    if let Some(scores) = scores.as_object_mut() {
        scores.retain(|key, _| key != "warnings");
    }
    console.print(layout::fields(&scores))
}

pub(crate) fn holidays(Holidays { region, years, json }: &Holidays, console: &Console) -> Result<()> {
    let table = match region {
        Some(region) => ferrocast::holidays(region, years.clone())?,
        None => ferrocast::holiday_regions()?,
    };
    console.print_table(&table, *json)
}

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
