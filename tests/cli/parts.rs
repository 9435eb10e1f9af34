//! A prepared dataset as DATA, against the table that it came from.

use super::*;

#[test]
fn every_command_gives_on_a_dataset_what_it_gives_on_its_table() {
    let folder = Folder::new();
    let settings = "--horizon 3 --set model.lags=7";
    folder.output("prepare stores.csv --output stores");
    for command in ["forecast DATA", "forecast DATA --hindcast --components --json"] {
        let output = |data| folder.output(&format!("{} {settings}", command.replace("DATA", data)));
        assert_eq!(output("stores"), output("stores.csv"), "{command}");
    }
    let mae = |data| folder.json(&format!("backtest {data} --holdout 9 {settings}"))["mae"].clone();
    assert_eq!(mae("stores"), mae("stores.csv"));
    folder.output(&format!("fit stores --output m --set data.target=y {settings}"));
    assert_eq!(folder.output("predict m stores"), folder.output(&format!("forecast stores.csv {settings}")));

    folder.run("fit stores --output m --set data.target=z").ends_with(2, &["other settings", "data.target"]);
    folder.output("prepare daily.csv --output daily");
    folder.run("predict m daily").ends_with(2, &["does not suit the model", "data.series"]);
}

#[test]
fn a_forecast_of_several_parts_is_one_table_in_every_output() {
    let folder = Folder::new();
    let rows = (0..700).flat_map(|store| (0..14).map(move |n| format!("{store},{},{}", day(n), truth(n + store))));
    folder.write("many.csv", csv("unique_id,ds,y", rows));
    folder.output("prepare many.csv --output many");
    folder.output("fit stores.csv --output m --horizon 100");
    let whole = folder.run("predict m many.csv --output whole.parquet --json").ends_with(0, &["700 series with no"]);
    let parts = folder.run("predict m many --output parts.parquet --json").ends_with(0, &[]);
    assert!(parts.stdout == whole.stdout && parts.stderr == whole.stderr, "{}", parts.stderr);
    let read = |name| ferrocast::Table::read(&folder.path(name), &Default::default()).unwrap().to_arrow().unwrap();
    assert!(read("parts.parquet") == read("whole.parquet"));
    let drawn = folder.run("predict m many --plot many.svg").ends_with(0, &["first 655 series only"]);
    assert!(drawn.stdout == folder.output("predict m many.csv"));
}
