//! Deep models: their settings, and what lies behind their forecasts.

use crate::plots::assert_has;
use crate::{Folder, assert_near};

/// It names no kind, so its keys come before the `model.kind` that has them.
const TINY: &str = "model: {hidden_size: 4, horizon: 3}\ntrain: {steps: 3, batch_size: 8}\n";

fn with_tiny() -> Folder {
    let folder = Folder::new();
    folder.write("tiny.yaml", TINY);
    folder
}

/// The sum of a CSV file's last column.
fn total(csv: &str) -> f64 {
    csv.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap()).sum()
}

#[test]
fn inspect_shows_the_settled_choices_and_only_the_kinds_own_keys() {
    let folder = with_tiny();
    folder.output("fit stores.csv --output model --set model.blocks=2 --config tiny.yaml --set model.kind=nhits");
    let report = folder.output("inspect model");
    let lines: Vec<String> = report.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for line in ["kind nhits", "scaling standard", "head point", "layers 2", "blocks 2", "pooling 2, 2, 1"] {
        assert!(lines.iter().any(|known| known == line), "no `{line}` in {report}");
    }
    assert!(!report.contains("changepoints"), "{report}");
    assert!(folder.run("inspect model --plot model.svg").ends_with(2, &["only the additive"]).stdout.is_empty());
    folder.output("predict model stores.csv --components --plot stacks.svg");
    assert_has(&folder.text("stacks.svg"), &["stack_1", "stack_3"]);
}

#[test]
fn sample_paths_are_written_and_drawn() {
    let folder = with_tiny();
    folder.output("fit stores.csv --output model --config tiny.yaml --set model.kind=deepar");
    let forecast = folder.output("predict model stores.csv --horizon 5 --set model.samples=1 --paths paths.csv");
    assert!(folder.text("paths.csv").starts_with("unique_id,ds,path_1\n"));
    assert_near(&total(&folder.text("paths.csv")).into(), total(&forecast), 1e-2);
    for hindcast in ["", "--hindcast"] {
        folder.output(&format!("predict model stores.csv {hindcast} --set model.samples=2 --paths paths.svg"));
        assert_has(&folder.text("paths.svg"), &["A", "B", "history", "2 of 2 sample paths"]);
    }
}

#[test]
fn importances_and_attention_are_written_and_drawn() {
    let folder = with_tiny();
    let forecast = "forecast stores.csv --config tiny.yaml --set model.kind=tft";
    folder.output(&format!("{forecast} --importances inputs.csv --attention attention.svg"));
    assert!(folder.text("inputs.csv").starts_with("unique_id,role,variable,importance\nA,"));
    assert_has(&folder.text("attention.svg"), &["Attention of stores.csv: the mean of 2 series", "from step 3"]);
    folder.output(&format!("{forecast} --importances inputs.svg --attention attention.csv"));
    assert_has(&folder.text("inputs.svg"), &["past inputs", "future inputs", "day_of_week"]);
    assert_near(&total(&folder.text("attention.csv")).into(), 2.0 * 3.0, 1e-4);
}

#[test]
fn a_flag_that_cannot_be_served_is_refused_before_the_fit() {
    let folder = with_tiny();
    let endless = "forecast daily.csv --config tiny.yaml --set model.kind=tft --set train.steps=1000000000";
    for (flags, words) in [
        ("--paths paths.csv", "only deepar and lag_llama"),
        ("--components", "no components"),
        ("--attention attention.gif", "attention.gif"),
        ("--attention same.svg --importances same.svg", "also --importances"),
    ] {
        folder.run(&format!("{endless} {flags}")).ends_with(2, &[words]);
    }
    assert_eq!(folder.names(), ["daily.csv", "stores.csv", "tiny.yaml"]);
}

#[test]
fn a_backtest_reports_the_coverage_of_sampled_quantiles() {
    let folder = with_tiny();
    let settings = "--config tiny.yaml --set model.kind=deepar --set model.quantiles=[0.1,0.9] --set model.samples=20";
    let scores = folder.json(&format!("backtest daily.csv --holdout 12 {settings} --output rows.csv"));
    let is_covered = |line: &str| {
        let values: Vec<f64> = line.rsplit(',').take(4).map(|cell| cell.parse().unwrap()).collect();
        (values[1]..=values[0]).contains(&values[3])
    };
    let covered = folder.text("rows.csv").lines().skip(1).filter(|line| is_covered(line)).count();
    assert_near(&scores["coverage"], covered as f64 / 30.0, 1e-9);
}
