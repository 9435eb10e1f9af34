//! A model for each series.

use super::*;

const FLEET: &str = "--set train.per_series=true --horizon 2";

/// Its `stores.csv` also has a store with one row.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("stores.csv", folder.text("stores.csv") + "C,2024-03-01,7\n");
    folder
}

#[test]
fn a_saved_fleet_forecasts_each_series_and_says_how() {
    let folder = folder();
    let summary =
        folder.json(&format!("fit stores.csv --output fleet {FLEET} --status fit.csv --profile --plot fit.svg"));
    assert_eq!(summary["fleet"], serde_json::json!({"ok": 2, "short": 1}));
    assert_eq!(folder.json("inspect fleet")["fleet"], summary["fleet"]);
    assert!(folder.output("inspect fleet --parameters").contains("forecast,trend,B,slope,"));
    folder.run("inspect fleet --plot fleet.svg").ends_with(2, &["share nothing"]);

    let run = folder.run("predict fleet stores.csv --status predict.csv").ends_with(0, &["seasonal naive", ": C"]);
    assert_eq!(run.stdout, folder.output(&format!("forecast stores.csv {FLEET}")));
    assert_eq!(folder.text("fit.csv"), folder.text("predict.csv"));
    assert!(
        folder
            .text("fit.csv")
            .starts_with("unique_id,rows,missing,status,reason\nA,200,0,ok,\nB,200,0,ok,\nC,1,0,short,")
    );

    let rows = folder.json(&format!("forecast stores.csv {FLEET} --components"));
    assert_near(&rows[2]["forecast"], 2.0 * truth(DAYS), 0.01);
    assert_eq!((&rows[2]["fallback"], &rows[4]["fallback"]), (&0.0.into(), &7.0.into()));
}

#[test]
fn a_fleet_is_backtested_resumed_and_continued() {
    let folder = folder();
    let scores = folder.json(&format!("backtest stores.csv --holdout 5 {FLEET}"));
    assert_near(&scores["mae"], 0.0, 0.01);
    assert_eq!((&scores["steps"], &scores["series"]), (&3.into(), &2.into()));
    assert_eq!(folder.json(&format!("inspect stores.csv {FLEET}"))["series"][0]["status"], "ok");

    let fit = format!("fit stores.csv {FLEET} --checkpoint checkpoint --resume --output");
    folder.output(&format!("{fit} first"));
    folder.run(&format!("{fit} second")).ends_with(0, &["resuming from checkpoint at step 3"]);
    assert_eq!(folder.read("first"), folder.read("second"));
    assert_eq!(folder.json("fit stores.csv --from first --output third")["fleet"]["ok"], 2);
}
