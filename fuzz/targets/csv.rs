//! A line of settings, then a CSV file in any dialect.
#![no_main]

use std::fs;

use ferrocast::Dataset;
use ferrocast_fuzz::{faults, jobs, json, seeds};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use serde_json::json;

const DIALECTS: [&[u8]; 7] = [
    b"sep=|\r\nds|y|\r\n2024-01-01|\"1,234.5\"|\r\n2024-01-02|(5)|\r\nTotal|7|\r\n",
    b"# note\nds   y\n1  $5\n2  5-\n3  12.5%\n",
    b"\xff\xfed\0s\0\t\0y\0\n\x001\0\t\x002\0\n\x002\0\t\x003\0\n\0",
    b"Datum;Umsatz\r;\x80\r31.01.2024;1.234,5\r29.02.2024;#N/A\r31.03.2024;1 234\r",
    b"unique_id,ds,y\n\"a \"\"b\"\"\n\",1,true\n'=c,2\nunique_id,ds,y\n007,1,1e5\n",
    b"2024-01-01,1\n2024-01-02,2\n2024-01-03,3\n",
    b",ds,y,y\n0,2024-01-01T00:00Z,1,2\n1,2024-01-01T01:00Z,-,3\n",
];

fn write_seeds() {
    let files = fs::read_dir(seeds::test_data()).unwrap().map(|entry| entry.unwrap().path());
    let tables = files.filter(|path| path.extension().is_some_and(|it| it == "csv")).map(|path| {
        fs::read(path).unwrap().split_inclusive(|&byte| byte == b'\n').take(14).flatten().copied().collect()
    });
    seeds::write("csv", tables.chain(DIALECTS.map(Vec::from)).map(|csv: Vec<u8>| seeds::job(&json!({}), &csv)));
}

fn run(input: &[u8]) -> Option<()> {
    let (settings, csv) = json::split(input);
    let config = jobs::confined(settings)?;
    let table = jobs::checked(jobs::read(csv, &config))?;
    table.to_json();
    jobs::checked(table.to_arrow());
    jobs::show([Ok(table.clone())]);
    let dataset = jobs::checked(Dataset::new(&table, &config))?;
    dataset.describe();
    jobs::show([Ok(dataset.status())]);
    Some(())
}

fuzz_target!(init: write_seeds(), |input: &[u8]| faults::watch(input, || _ = run(input)));
fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| {
    json::mutate_job(data, size, max, seed, &["data"], 1)
});
