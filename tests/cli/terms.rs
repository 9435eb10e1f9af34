//! Hindcasts, components, parameters, scores and holidays.

use serde_json::Value;

use crate::{DAYS, Folder, assert_near, csv, day, truth};

const FAIRS: &str = "model:\n  events:\n    - {name: fair, dates: [2024-01-11, 2024-02-10, 2024-07-20]}\n";

fn with_fairs() -> Folder {
    let folder = Folder::new();
    let row = |n| format!("{},{}", day(n), truth(n) + if n == 10 || n == 40 { 20.0 } else { 0.0 });
    folder.write("fairs.csv", csv("ds,y", (0..DAYS).map(row)));
    folder.write("fairs.yaml", FAIRS);
    folder
}

fn find<'a>(rows: &'a Value, column: &str, wanted: &str) -> &'a Value {
    rows.as_array().unwrap().iter().find(|row| row[column] == wanted).unwrap()
}

#[test]
fn an_event_shows_in_the_components_and_the_parameters() {
    let folder = with_fairs();
    let ahead = folder.json("forecast fairs.csv --config fairs.yaml --horizon 3 --components");
    assert_near(&find(&ahead, "ds", "2024-07-20")["event_fair"], 20.0, 1.0);

    folder.output("fit fairs.csv --config fairs.yaml --output model");
    let past = folder.json("predict model fairs.csv --hindcast --components");
    assert_eq!(past.as_array().unwrap().len() as i64, DAYS);
    assert_near(&find(&past, "ds", "2024-02-10")["trend"], 54.0, 0.5);
    assert_near(&find(&folder.json("inspect model --parameters"), "component", "event_fair")["effect"], 20.0, 1.0);
    assert!(folder.output("inspect model --seasons").starts_with("output,component,series,position,value,effect\n"));
    folder.run("predict model fairs.csv --components=0.9").ends_with(2, &["0.9"]);
    folder.run("inspect fairs.csv --parameters").ends_with(2, &["need a model"]);
}

#[test]
fn a_validation_file_is_scored_as_evaluate_scores_it() {
    let folder = Folder::new();
    folder.write("later.csv", csv("ds,y", (DAYS..DAYS + 30).map(|n| format!("{},{}", day(n), truth(n) + 2.0))));
    let summary = folder.json("fit daily.csv --validation later.csv --output model");
    let scores = folder.json("evaluate model later.csv");
    assert_eq!(scores["windows"], 30);
    assert_near(&scores["mae"], 2.0, 0.5);
    assert_near(&scores["loss"], summary["validation_loss"].as_f64().unwrap(), 1e-5);
    folder.run("fit daily.csv --validation later.csv --output later.csv").ends_with(2, &["also --validation"]);
}

#[test]
fn a_checkpoint_wins_over_from_and_says_so() {
    let folder = Folder::new();
    folder.output("fit daily.csv --output first --set train.epochs=2");
    let command = "fit daily.csv --from first --output second --checkpoint kept --resume";
    assert!(!folder.run(command).ends_with(0, &[]).stderr.contains("--from"));
    folder.run(command).ends_with(0, &["--from first gives only its settings"]);
}

#[test]
fn holidays_are_listed() {
    let folder = Folder::new();
    assert!(folder.output("holidays DE-BY --years 2024").contains("\n2024-01-06,Epiphany\n"));
    assert_eq!(folder.json("holidays DE --years 2024-2025").as_array().unwrap().len(), 18);
    assert!(folder.output("holidays").contains("\nUS-NY,UnitedStates,1950,2070\n"));
    folder.run("holidays US --years 1900").ends_with(2, &["from 1950 to 2070"]);
}
