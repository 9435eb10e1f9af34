//! A line of settings, then a time on each line. They are read, put on a calendar, and continued by a forecast.
#![no_main]

use ferrocast::{Column, Dataset, Result, Table, Trainer};
use ferrocast_fuzz::{faults, jobs, json, seeds};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use serde_json::json;

const SPELLINGS: &str = "2024-01-31|2024-02-29|2024-03-31
2024/3/1|2024/3/4|2024/3/5|2024/3/6|2024/3/7|2024/3/8|2024/3/11
20240331|20240401|20240402
01/01/2023|01/02/2023|01/03/2023|01/01/2024
12/30/99|12/31/99|1/1/00
31-Mar-24|7-Apr-24|14-Apr-24
Sunday, March 31st, 2024|Monday, April 1st, 2024
2024年3月31日|2024年4月1日
2024-W52|2025-W01
2024-04-01/2024-04-07|2024-04-08/2024-04-14
2024M04|2024M05
März 2024|Mai 2024|Juli 2024
Q3 2024|Q4 2024|2025Q1
2024-10-27 01:00|2024-10-27 02:00|2024-10-27 02:00|2024-10-27 03:00
2024-03-31T01:30+01:00|2024-03-31T03:00+02:00|2024-03-31 03:30 CEST
31.03.2024 11:00 PM|31.03.2024 24:00|01.04.2024 1am
2262-04-11T23:47:16.854775801Z|2262-04-11T23:47:16.854775803Z
9999-12-28|9999-12-29
0001-01-01|0002-01-01
2011-12-28|2011-12-29|2011-12-31
1711843200|1711846800|1711850400
45382.5|45383|45383.5
2021|2022|2023
-4611686018427387904|0|4611686018427387903";

fn write_seeds() {
    let settings = [
        json!({}),
        json!({"data": {"timezone": "Europe/Berlin"}, "model": {"holidays": "DE"}}),
        json!({"data": {"date_format": "excel", "timezone": "Pacific/Apia"}}),
        json!({"data": {"date_format": "%s"}}),
    ];
    let spellings = SPELLINGS.lines().map(|line| line.replace('|', "\n"));
    seeds::write("dates", spellings.flat_map(|times| settings.each_ref().map(|it| seeds::job(it, times.as_bytes()))));
}

fn run(input: &[u8]) -> Result<()> {
    let (settings, times) = json::split(input);
    let (Some(config), times) = (jobs::confined(settings), String::from_utf8_lossy(times)) else { return Ok(()) };
    let values = Column::floats("y", times.lines().map(|time| time.len() as f64).collect());
    let table = Table::new(vec![Column::text("ds", times.lines()), values])?;
    let dataset = Dataset::new(&table, &config)?;
    dataset.describe();
    // Two far times make a grid of a million steps, which is slow and shows nothing new.
    if dataset.status().column("missing").and_then(Column::as_integers).is_some_and(|missing| missing[0] > 500) {
        return Ok(());
    }
    let config = config.with_json(r#"{"model": {"horizon": 3}, "train": {"steps": 1, "learning_rate": 0.1}}"#)?;
    let forecast = Trainer::new(&dataset, &config)?.model()?.predict(&table, None)?;
    let times = forecast.table().column("ds").unwrap();
    let ticks = times.as_times().map(|(ticks, ..)| ticks).or(times.as_integers()).unwrap();
    assert!(ticks.len() == 3 && ticks.is_sorted_by(|a, b| a < b), "the forecast's times do not rise: {ticks:?}");
    jobs::show([Ok(forecast.table().clone()), forecast.history()]);
    Ok(())
}

fuzz_target!(init: write_seeds(), |input: &[u8]| faults::watch(input, || _ = jobs::checked(run(input))));
fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| {
    json::mutate_job(data, size, max, seed, &["data"], 2)
});
