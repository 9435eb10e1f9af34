//! A line of settings, then the table that they are fitted on.
#![no_main]

use ferrocast::{Backtest, BacktestOptions, Config, Dataset, ErrorKind, Model, Refit, Result, Trainer};
use ferrocast_fuzz::{faults, jobs, json, seeds};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fn write_seeds() {
    let tables = [
        seeds::daily_panel(),
        seeds::panel(|row| format!("2024-03-{} {:02}:00Z", 30 + row / 24, row % 24)),
        seeds::panel(|row| (5 * row).to_string()),
    ];
    seeds::write("config", seeds::settings().iter().flat_map(|it| tables.each_ref().map(|csv| seeds::job(it, csv))));
}

/// What we wrote, we can read.
fn reread<T>(outcome: Result<T>) -> Result<T> {
    outcome.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Limit, "our own file is refused: {error}"))
}

fn run(input: &[u8]) -> Result<()> {
    let (settings, csv) = json::split(input);
    let Some(config) = jobs::confined(settings) else { return Ok(()) };
    assert_eq!(Config::from_json(&config.to_json()).as_ref(), Ok(&config));
    let (history, future) = jobs::history_and_future(csv, &config)?;
    let (dataset, choice) = (Dataset::new(&history, &config)?, crc32fast::hash(input));
    let mut trainer = Trainer::new(&dataset, &config)?;
    let model = jobs::train(&mut trainer, 3)?;
    match choice % 8 {
        0 => {
            let refit = [Refit::None, Refit::Warm, Refit::Full][choice as usize / 8 % 3];
            let mut backtest = Backtest::new(&dataset, &config, BacktestOptions::new(3).with_refit(refit))?;
            backtest.advance(20, 0)?;
            backtest.summary()?;
            jobs::show([backtest.forecasts(), backtest.by_series(), backtest.by_step()]);
        }
        1 => {
            trainer.save_checkpoint(&jobs::scratch("saved"))?;
            jobs::train(&mut reread(Trainer::resume(&dataset, &config, &jobs::scratch("saved")))?, 1)?;
        }
        2 => {
            let bytes = model.to_bytes()?;
            assert!(reread(Model::from_bytes(&bytes))?.to_bytes()? == bytes, "a model changes when it is read");
        }
        _ => jobs::examine(&model, &history, &future, choice / 8)?,
    }
    Ok(())
}

fuzz_target!(init: write_seeds(), |input: &[u8]| faults::watch(input, || _ = jobs::checked(run(input))));
fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| {
    json::mutate_job(data, size, max, seed, &["data", "model", "model", "model", "train", "train", "run"], 8)
});
