//! Each command, from its arguments to its results.

use std::fs::File;
use std::process::Stdio;

use ferrocast::{Config, Table};
use serde_json::{Value, json};

use crate::{DAYS, Folder, Run, assert_near, csv, daily, day, truth};

#[test]
fn forecast_continues_each_series() {
    let folder = Folder::new();
    let run = folder.run("forecast stores.csv --horizon 7 --set model.quantiles=[0.1,0.9]").ends_with(0, &[]);
    assert_eq!(run.stderr, "");
    let rows: Vec<Vec<&str>> = run.stdout.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows[0], ["unique_id", "ds", "forecast", "q0.1", "q0.9"]);
    assert_eq!(rows.len(), 1 + 2 * 7);
    for (index, row) in rows[1..].iter().enumerate() {
        let ((store, size), number) = ([("A", 1.0), ("B", 2.0)][index / 7], DAYS + index as i64 % 7);
        assert_eq!(row[..2], [store, &day(number).to_string()]);
        assert_near(&row[2].parse().unwrap(), size * truth(number), size);
    }
}

#[test]
fn a_saved_model_forecasts_what_forecast_does_and_continues_newer_history() {
    let folder = Folder::new();
    let settings = "--horizon 3 --set model.lags=7";
    let summary = folder.json(&format!("fit daily.csv --output model {settings} --set train.steps=900"));
    assert_eq!(summary["steps"], 900);
    assert_eq!(
        folder.output("predict model daily.csv"),
        folder.output(&format!("forecast daily.csv {settings} --set train.steps=900"))
    );
    folder.write("newer.csv", daily(DAYS + 10));
    let forecast = folder.json("predict model newer.csv");
    assert_eq!(forecast[0]["ds"], day(DAYS + 10).to_string());
    assert_near(&forecast[2]["forecast"], truth(DAYS + 12), 1.0);
}

#[test]
fn the_extension_chooses_the_format() {
    let folder = Folder::new();
    folder.output("fit stores.csv --output model --horizon 3");
    let expected = folder.output("predict model stores.csv");
    assert_eq!(folder.output("predict model stores.csv --output -"), expected);
    for (name, start) in [("out.csv", "unique_id,"), ("out.parquet", "PAR1"), ("out.arrow", "ARROW1")] {
        assert_eq!(folder.output(&format!("predict model stores.csv --output {name}")), "");
        assert!(folder.read(name).starts_with(start.as_bytes()), "{name}");
        let mut text = Vec::new();
        Table::read(&folder.path(name), &Config::default()).unwrap().write_csv(&mut text).unwrap();
        assert_eq!(String::from_utf8(text).unwrap(), expected, "{name}");
    }
    assert_eq!(folder.names(), ["daily.csv", "model", "out.arrow", "out.csv", "out.parquet", "stores.csv"]);
}

#[test]
fn a_dash_reads_standard_input() {
    let folder = Folder::new();
    let piped = folder.command("forecast - --horizon 2").stdin(File::open(folder.path("daily.csv")).unwrap()).output();
    assert_eq!(Run::from(piped.unwrap()).ends_with(0, &[]).stdout, folder.output("forecast daily.csv --horizon 2"));
}

#[test]
fn a_reader_that_leaves_early_is_no_failure() {
    let folder = Folder::new();
    // The forecast is larger than a pipe's buffer, so the writer is sure to notice.
    let mut command = folder.command("forecast daily.csv --horizon 20000");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(Run::from(child.wait_with_output().unwrap()).ends_with(0, &[]).stderr, "");
}

#[test]
fn flags_override_the_file_in_yaml_or_json() {
    let folder = Folder::new();
    // `y` and `off` are text, not the booleans of older YAML.
    folder.write(
        "a.yaml",
        "\u{feff}data: {target: y}\nmodel:\n  growth: off  # flat\n  horizon: 5\n  quantiles: [0.2]\n",
    );
    folder.write("a.json", "{\n\t\"model\": {\"growth\": \"off\", \"horizon\": 5, \"quantiles\": [2e-1]}\n}");
    let rows = |flags: &str| folder.json(&format!("forecast daily.csv {flags}")).as_array().unwrap().clone();
    assert_eq!(rows("--config a.yaml"), rows("--config a.json"));
    assert_eq!(rows("--config a.yaml").len(), 5);
    assert_eq!(rows("--set model.horizon=4 --set model.horizon=3 --config a.yaml").len(), 3);
    let overridden = rows("--horizon 2 --set model.horizon=3 --config a.yaml");
    assert!(overridden.len() == 2 && overridden[0]["q0.2"].is_number(), "{overridden:?}");
}

#[test]
fn a_date_format_or_a_separator_needs_no_yaml_quotes() {
    let folder = Folder::new();
    folder.write("months.csv", csv("ds|y", (1..=12).map(|month| format!("01/{month:02}/2023|{month},5"))));
    let flags = "--set data.date_format=%d/%m/%Y --set data.separator=| --set data.decimal=,";
    let forecast = folder.json(&format!("forecast months.csv {flags}"));
    assert_eq!(forecast[0]["ds"], "2024-01-01");
    assert_near(&forecast[0]["forecast"], 13.5, 0.4);
}

#[test]
fn a_future_table_drives_the_forecast_and_is_checked_before_the_fit() {
    let folder = Folder::new();
    let promo = |number: i64| i64::from(number % 11 < 3);
    let row = |number| format!("{},{},{}", day(number), promo(number), truth(number) + 20.0 * promo(number) as f64);
    folder.write("sales.csv", csv("ds,promo,y", (0..DAYS).map(row)));
    folder.write("plan.csv", format!("ds,promo\n{},0\n{},1\n", day(DAYS), day(DAYS + 1)));
    let command = "forecast sales.csv --set data.future=promo --future plan.csv";
    let forecast = folder.json(&format!("{command} --horizon 2"));
    assert_near(&forecast[0]["forecast"], truth(DAYS), 1.5);
    assert_near(&forecast[1]["forecast"], truth(DAYS + 1) + 20.0, 1.5);

    let short = folder.run(&format!("{command} --horizon 3 --set train.checkpoint=checkpoint"));
    short.ends_with(2, &[&day(DAYS + 2).to_string()]);
    assert!(!folder.path("checkpoint").exists());
}

#[test]
fn a_warning_goes_to_standard_error_once() {
    let folder = Folder::new();
    folder
        .write("holes.csv", csv("ds,y", (0..DAYS).filter(|n| n % 50 != 9).map(|n| format!("{},{}", day(n), truth(n)))));
    let run = folder.run("forecast holes.csv").ends_with(0, &["warning: ", "4 ", "missing"]);
    assert_eq!((run.stderr.lines().count(), run.stdout.lines().count()), (1, 2), "{}", run.stderr);
}

#[test]
fn a_warm_start_keeps_the_models_settings_and_weights() {
    let folder = Folder::new();
    folder.output("fit daily.csv --output old --horizon 4");
    folder.write("newer.csv", daily(DAYS + 1));
    folder.output("fit newer.csv --from old --output new --set train.steps=2 --set train.learning_rate=1e-6");
    let forecast = folder.json("predict new newer.csv");
    assert_near(&forecast[3]["forecast"], truth(DAYS + 4), 1.0);
}

#[test]
fn backtest_scores_agree_with_its_own_forecasts() {
    let folder = Folder::new();
    let scores = folder.json("backtest stores.csv --holdout 15 --horizon 5 --stride 5 --output forecasts.csv");
    let forecasts = Table::read(&folder.path("forecasts.csv"), &Config::default()).unwrap().to_json();
    let errors: Vec<f64> = (forecasts.as_array().unwrap().iter())
        .map(|row| row["forecast"].as_f64().unwrap() - row["actual"].as_f64().unwrap())
        .collect();
    assert_eq!(errors.len(), 2 * 15);
    assert_near(&scores["mae"], errors.iter().map(|error| error.abs()).sum::<f64>() / 30.0, 1e-6);
    assert_near(&scores["mse"], errors.iter().map(|error| error * error).sum::<f64>() / 30.0, 1e-6);
    // Seasonal naive misses by a week of trend: 0.7 in store A and 1.4 in store B.
    assert_near(&scores["baseline"]["mae"], 1.05, 1e-6);
    assert_near(&scores["baseline"]["mase"], 1.0, 1e-6);
    for key in ["smape", "mase", "fit_seconds", "steps", "parameters"] {
        assert!(scores[key].as_f64().unwrap() > 0.0, "{key}");
    }
    assert_eq!(scores["device"], "cpu");
    assert_eq!(scores["by_series"][1]["unique_id"], "B");
    assert_eq!(scores["by_step"][4]["step"], 5);
}

#[test]
fn backtest_refits_and_reports_to_people() {
    let folder = Folder::new();
    let command = "backtest stores.csv --holdout 6 --horizon 2 --stride 2 --set train.steps=100";
    let report = folder.output(command);
    for words in ["seasonal naive", "1.05", "fit_seconds", "by step:", "by series:"] {
        assert!(report.contains(words), "no `{words}` in {report}");
    }
    let [none, warm, full] = ["none", "warm", "full"].map(|how| folder.json(&format!("{command} --refit {how}")));
    assert!(none["mae"] != warm["mae"] && none["mae"] != full["mae"] && warm["mae"] != full["mae"]);
}

#[test]
fn inspect_shows_how_a_table_was_understood() {
    let folder = Folder::new();
    folder.write("short.csv", folder.text("stores.csv") + "C,2024-01-01,1\nC,2024-01-02,2\n");
    folder.write("log", "kept");
    let report = folder.json("inspect short.csv --set model.lags=30 --set train.log=log");
    assert_eq!(report["dataset"]["frequency"], "D");
    let [a, c] = [0, 2].map(|index| &report["series"][index]);
    assert_eq!((&a["rows"], &c["rows"], &c["unique_id"]), (&json!(DAYS), &json!(2), &json!("C")));
    assert_ne!(a["status"], c["status"]);
    assert_eq!(folder.text("log"), "kept");
    assert!(folder.output("inspect short.csv").contains("unique_id"));
}

#[test]
fn inspect_shows_the_columns_of_a_table_that_cannot_be_fitted() {
    let folder = Folder::new();
    folder.write("wide.csv", "ds;north;south\n2024-01-01;1;2\n2024-01-02;3;4\n2024-01-03;5;6\n");
    let run = folder.run("inspect wide.csv").ends_with(2, &["data.target"]);
    assert!(run.stdout.contains("north") && run.stdout.contains(';'), "{}", run.stdout);
    let report: Value = serde_json::from_str(&folder.run("inspect wide.csv --json").stdout).unwrap();
    assert!(report["table"].is_object() && report["error"].is_string(), "{report}");
}

#[test]
fn inspect_shows_a_model() {
    let folder = Folder::new();
    let summary = folder.json("fit daily.csv --output model --horizon 13");
    let model = folder.json("inspect model");
    assert_eq!(model["parameters"], summary["parameters"]);
    assert!(folder.output("inspect model").lines().any(|line| line.split_whitespace().eq(["horizon", "13"])));
}

#[test]
fn a_profile_is_shown_or_saved() {
    let folder = Folder::new();
    folder.run("forecast daily.csv --profile --set train.solver=direct").ends_with(0, &["precompute", "solve"]);
    let run = folder
        .run("forecast daily.csv --profile --set train.solver=gradient")
        .ends_with(0, &["range test", "forward", "optimiser"]);
    assert_eq!(run.stdout.lines().count(), 2);
    folder.output("backtest daily.csv --holdout 5 --profile run.json --set train.solver=gradient");
    assert!(folder.json("inspect run.json")["traceEvents"][0].is_object());
    assert!(folder.output("inspect run.json").contains("backward"));
}

#[test]
fn compare_names_a_slowdown_and_fails_past_the_threshold() {
    let folder = Folder::new();
    folder.output("fit daily.csv --output model --profile before.json");
    let mut profile: Value = serde_json::from_str(&folder.text("before.json")).unwrap();
    let wall = profile["wall_seconds"].as_f64().unwrap();
    profile["wall_seconds"] = json!(1.25 * wall);
    profile["config"]["train"]["seed"] = json!(9);
    let read = profile["actions"].as_array_mut().unwrap().iter_mut().find(|action| action["name"] == "read").unwrap();
    read["seconds"] = json!(read["seconds"].as_f64().unwrap() + 0.25 * wall);
    folder.write("after.json", profile.to_string());

    let comparison = folder.json("compare before.json after.json");
    assert_eq!(comparison["actions"][0]["name"], "read");
    assert_near(&comparison["slowdown"], 0.25, 1e-9);
    let run = folder.run("compare before.json after.json --threshold 20%").ends_with(1, &["25.0% slower"]);
    assert!(run.stdout.contains("train.seed: 0 -> 9"), "{}", run.stdout);
    folder.output("compare before.json after.json --threshold 30");
    folder.output("compare after.json before.json --threshold 0");
}

#[test]
fn devices_lists_the_cpu() {
    let folder = Folder::new();
    assert_eq!(folder.json("devices")[0]["name"], "cpu");
    assert!(folder.output("devices").lines().nth(1).unwrap().starts_with("cpu"));
}

#[test]
fn a_model_from_a_corpus_forecasts_other_files() {
    let folder = Folder::new();
    folder.write("steps.csv", csv("t,kw,cost", (0..60).map(|step| format!("{step},{},1", truth(step)))));
    folder.write(
        "tiny.yaml",
        "model: {kind: lag_llama, lags: 2, hidden_size: 4, layers: 1, samples: 2}\ntrain: {steps: 3}",
    );
    let fit = "fit stores.csv steps.csv --config tiny.yaml --output general";
    folder.run(fit).ends_with(2, &["steps.csv: ", "data.target"]);
    folder.run(&format!("{fit} --set-for other.csv data.target=kw")).ends_with(2, &["none of the files"]);
    folder.run(&format!("{fit} --set-for steps.csv model.lags=3")).ends_with(2, &["only the `data` section"]);
    assert_eq!(folder.json(&format!("{fit} --set-for steps.csv data.target=kw --weights 3,1"))["series"], 3);

    assert!(folder.output("predict general steps.csv --set data.target=cost").ends_with("t,forecast\n60,1\n"));
    assert_eq!(folder.json("backtest daily.csv --from general --holdout 2 --profile")["steps"], 0);
    assert_eq!(folder.json("backtest daily.csv --from general --holdout 2 --refit warm")["steps"], 6);
    folder.output("fit steps.csv --from general --set data.target=kw --output tuned");
    folder.output("fit daily.csv --from tuned --output tuned");
    assert_eq!(folder.json("inspect tuned")["frequency"], "D");
    assert!(folder.output("inspect general").contains("lag_llama"));
}
