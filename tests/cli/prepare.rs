//! `prepare` and `inspect` on datasets on disk.

use std::fs;

use crate::{DAYS, Folder, csv, day, truth};

pub(crate) fn rows(series: usize, days: std::ops::Range<i64>) -> String {
    let of_day = |number| (0..series).map(move |key| format!("s{key},{},{}", day(number), truth(number) + key as f64));
    csv("unique_id,ds,y", days.flat_map(of_day))
}

#[test]
fn a_prepared_folder_is_described_as_its_table_is() {
    let folder = Folder::new();
    fs::create_dir(folder.path("parts")).unwrap();
    folder.write("parts/late.csv", rows(3, 100..150));
    folder.write("parts/early.csv", rows(3, 0..100));
    folder.write("next.csv", rows(3, 150..DAYS));
    folder.write("all.csv", rows(3, 0..DAYS));
    let summary = folder.output("prepare parts --output sales");
    assert_eq!(summary, "sales holds 450 rows in 3 series, of frequency D, from 2024-01-01 to 2024-05-29\n");
    assert_eq!(folder.json("prepare next.csv --output sales --append")["rows"], 3 * DAYS);
    let [mut ours, mut whole] = ["sales", "all.csv"].map(|data| folder.json(&format!("inspect {data}")));
    for report in [&mut ours, &mut whole] {
        report["dataset"]["bytes"].take();
    }
    assert_eq!((&ours["dataset"], &ours["series"]), (&whole["dataset"], &whole["series"]));
    assert!(folder.output("inspect sales").contains("s2"));

    folder.run("prepare next.csv --output sales --append").ends_with(2, &["line 2 of next.csv", "already has a row"]);
    folder.run("prepare next.csv --output other --append").ends_with(2, &["there is no dataset in other"]);
    folder.run("prepare next.csv --output all.csv").ends_with(2, &["all.csv is a file"]);
    folder.run("prepare parts typo.csv --output other").ends_with(2, &["cannot read typo.csv"]);
    assert!(!folder.path("other").exists());

    let mut values = folder.read("sales/ferrocast.values.2");
    values[100] ^= 1;
    folder.write("sales/ferrocast.values.2", values);
    folder.run("inspect sales").ends_with(2, &["sales is damaged", "series `s0`"]);
}

#[test]
fn files_that_are_not_a_datasets_own_are_left_alone() {
    let folder = Folder::new();
    let strangers = ["ferrocast.values.1.bak", "ferrocast.values.01", "ferrocast.scratch.notes", "notes.txt"];
    let leftovers = ["ferrocast.values.7", "ferrocast.scratch.0", "ferrocast.draft"];
    strangers.iter().chain(&leftovers).for_each(|name| folder.write(name, "?"));
    folder.output("prepare daily.csv --output .");
    folder.output("prepare stores.csv --output .");
    let own = ["daily.csv", "stores.csv", "ferrocast.lock", "ferrocast.manifest", "ferrocast.values.2"];
    let mut expected = [&strangers[..], &own].concat();
    expected.sort_unstable();
    assert_eq!(folder.names(), expected);
}
