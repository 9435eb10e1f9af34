//! Each failure names its cause and has the right exit status.

use crate::{Folder, daily};

#[test]
fn faults_in_the_data() {
    let folder = Folder::new();
    folder.write("text.csv", daily(30) + "2024-01-31,plenty\n");
    folder.write("repeat.csv", daily(30) + "2024-01-30,1\n");
    folder.write("one.csv", daily(1));
    folder.write("empty.csv", "");
    for (arguments, words) in [
        ("forecast absent.csv", &["absent.csv"][..]),
        ("forecast daily.csv --set data.target=sales", &["`sales`", "ds, y"]),
        ("forecast text.csv", &["plenty", "line 32"]),
        ("forecast repeat.csv", &["2024-01-30", "31", "32"]),
        ("forecast one.csv", &["row"]),
        ("forecast empty.csv", &["empty.csv"]),
        ("backtest daily.csv --holdout 200", &["holdout"]),
        ("backtest daily.csv --holdout 3 --horizon 5", &["holdout", "horizon"]),
    ] {
        assert_eq!(folder.run(arguments).ends_with(2, words).stdout, "");
    }
}

#[test]
fn faults_in_the_arguments_and_settings() {
    let folder = Folder::new();
    folder.write("broken.yaml", "model:\n  lags: [1\n");
    folder.write("twice.yaml", "model:\n  lags: 1\n  lags: 2\n");
    folder.write("list.yaml", "- 1\n");
    for (arguments, words) in [
        ("forecast daily.csv --set model.lagz=3", &["`model.lagz`", "`model.lags`"][..]),
        ("forecast daily.csv --set lags=3", &["`lags`", "`model.lags`"]),
        ("forecast daily.csv --target y", &["--target", "--set data.target="]),
        ("forecast -x.csv", &["-- -x"]),
        ("evaluate model daily.csv --target y", &["-- --target"]),
        ("forecast daily.csv --set model.lags", &["KEY=VALUE"]),
        ("forecast daily.csv --set model.lags=many", &["model.lags", "many"]),
        ("forecast daily.csv --set run.device=abacus", &["run.device", "abacus"]),
        ("forecast daily.csv --horizon 0", &["model.horizon"]),
        ("forecast daily.csv --config absent.yaml", &["absent.yaml"]),
        ("forecast daily.csv --config broken.yaml", &["broken.yaml", "line"]),
        ("forecast daily.csv --config twice.yaml", &["twice.yaml", "lags", "line 3"]),
        ("forecast daily.csv --config list.yaml", &["list.yaml", "mapping"]),
        ("forecast - --future -", &["DATA and --future", "standard input"]),
        ("fit daily.csv", &["--output"]),
        ("fit daily.csv --output model --resume", &["--checkpoint"]),
        ("backtest daily.csv --holdout 5 --refit often", &["often", "warm"]),
        ("compare daily.csv daily.csv", &["daily.csv", "profile"]),
        ("compare a b --threshold lots", &["percentage"]),
    ] {
        folder.run(arguments).ends_with(2, words);
    }
}

#[test]
fn a_damaged_or_foreign_model_is_refused() {
    let folder = Folder::new();
    folder.output("fit daily.csv --output model");
    let mut bytes = folder.read("model");
    folder.write("cut", &bytes[..bytes.len() / 2]);
    *bytes.last_mut().unwrap() ^= 1;
    folder.write("flipped", bytes);
    for name in ["cut", "flipped", "stores.csv", "absent"] {
        folder.run(&format!("predict {name} daily.csv")).ends_with(2, &[name]);
    }
}

#[test]
fn a_diverged_fit_fails_and_keeps_the_old_model() {
    let folder = Folder::new();
    folder.write("model", "old");
    folder.run("fit daily.csv --output model --set train.learning_rate=1e30").ends_with(1, &["learning_rate"]);
    assert_eq!(folder.text("model"), "old");
}

#[test]
fn a_checkpoint_of_another_fit_is_refused() {
    let folder = Folder::new();
    let flags = "--output model --checkpoint checkpoint --resume --set train.checkpoint_steps=50";
    folder.run(&format!("fit daily.csv {flags}")).ends_with(0, &["starting afresh"]);
    folder.run(&format!("fit daily.csv {flags} --set train.seed=1")).ends_with(2, &["train.seed"]);
    folder.run(&format!("fit stores.csv {flags}")).ends_with(2, &["data"]);
}

#[test]
fn no_output_overwrites_an_input_or_another_output() {
    let folder = Folder::new();
    folder.output("fit daily.csv --output model");
    folder.write("job.yaml", "model: {horizon: 2}");
    let contents = || folder.names().iter().map(|name| folder.read(name)).collect::<Vec<_>>();
    let before = contents();
    for arguments in [
        "forecast daily.csv --output ./daily.csv",
        "forecast daily.csv --future stores.csv --output stores.csv",
        "forecast daily.csv --config job.yaml --profile job.yaml",
        "forecast daily.csv --set train.log=daily.csv",
        "fit daily.csv --output daily.csv",
        "fit daily.csv --output new --checkpoint ./new",
        "fit daily.csv --from model --output new --checkpoint model",
        "predict model daily.csv --output model",
        "backtest daily.csv --holdout 5 --output daily.csv",
    ] {
        folder.run(arguments).ends_with(2, &["would overwrite"]);
    }
    assert_eq!(contents(), before);
    folder.output("fit daily.csv --from model --output model");
    assert_ne!(contents(), before);
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_fit() {
    let folder = Folder::new();
    for (arguments, words) in [
        ("fit daily.csv --output absent/model", "cannot write absent/model"),
        ("fit daily.csv --output .", "is a folder"),
        ("fit daily.csv --output model --checkpoint absent/checkpoint", "cannot write absent/checkpoint"),
        ("fit daily.csv --output model --profile absent/run.json", "cannot write absent/run.json"),
        ("forecast daily.csv --plot plot.jpeg", ".svg or .png"),
        ("backtest daily.csv --holdout 5 --output scores.xlsx", "scores.xlsx"),
    ] {
        folder.run(&format!("{arguments} --set train.log=log")).ends_with(2, &[words]);
        assert_eq!(folder.names(), ["daily.csv", "stores.csv"], "{arguments}");
    }
}
