//! Uses what an input gave, as a host would. Any error is a right answer.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ferrocast::{Config, Error, ErrorKind, Forecast, Model, Predictor, Result, Table, Trainer};
use serde_json::{Value, json};

pub const ONE_THREAD: &str = r#"{"run": {"threads": 1, "device": "cpu"}}"#;
const FILE_KEYS: [&str; 3] = ["checkpoint", "log", "tensorboard"];

/// A path in a temporary folder.
pub fn scratch(name: &str) -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/scratch");
        fs::create_dir_all(&folder).unwrap();
        tempfile::tempdir_in(folder).unwrap().keep()
    });
    FOLDER.join(name)
}

pub fn empty_folder(name: &str) -> PathBuf {
    let _ = fs::remove_dir_all(scratch(name));
    fs::create_dir(scratch(name)).unwrap();
    scratch(name)
}

/// The settings in `json`, on one thread, and with any file that they name moved to the temporary folder.
pub fn confined(json: &[u8]) -> Option<Config> {
    let config = Config::from_json(str::from_utf8(json).ok()?).ok()?;
    let settings = settings_of(&config);
    let named = FILE_KEYS.into_iter().filter(|key| !settings["train"][key].is_null());
    let files: Value = named.map(|key| (key, json!(scratch(key)))).collect();
    let mut changes = json!({"train": files, "run": {"threads": 1, "device": "cpu"}});
    // A step of thousands of batches is slow because it was asked to be.
    changes["train"]["accumulate"] = json!(settings["train"]["accumulate"].as_u64().min(Some(4)));
    // So is a step of a fleet, which is a whole fit.
    if settings["train"]["per_series"] == true && settings["model"]["kind"] != "additive" {
        changes["train"]["steps"] = json!(settings["train"]["steps"].as_u64().unwrap_or(4).min(4));
    }
    Some(config.with_json(&changes.to_string()).unwrap())
}

fn settings_of(config: &Config) -> Value {
    serde_json::from_str(&config.to_json()).unwrap()
}

pub fn read(csv: &[u8], config: &Config) -> Result<Table> {
    // The other formats' parsers are not ours.
    let foreign = [&b"\x1f\x8b"[..], b"PAR1", b"ARROW1", b"\x89HDF", b"\xff\xff\xff\xff"];
    Table::from_reader(if foreign.iter().any(|magic| csv.starts_with(magic)) { &[] } else { csv }, "the input", config)
}

/// The first lines of `csv` as the history, and all of it as the future.
pub fn history_and_future(csv: &[u8], config: &Config) -> Result<(Table, Table)> {
    let lines: Vec<&[u8]> = csv.split_inclusive(|&byte| byte == b'\n').collect();
    Ok((read(&lines[..lines.len() - lines.len() / 5].concat(), config)?, read(csv, config)?))
}

/// Shows the start of each table.
pub fn show(tables: impl IntoIterator<Item = Result<Table>>) {
    for table in tables.into_iter().filter_map(checked) {
        table.describe();
        let _ = table.write_csv(&mut &mut [0; 1000][..]);
    }
}

/// Whatever the input, the library must not say that it has a bug.
pub fn checked<T>(outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| assert_ne!(error.kind(), ErrorKind::Internal, "{error}")).ok()
}

/// Takes a few steps, and asks for every report.
pub fn train(trainer: &mut Trainer, steps: u64) -> Result<Model> {
    // Under the sanitizer, one step of a full-sized model would look like a hang.
    if trainer.summary()["parameters"].as_u64() > Some(3000) {
        return Err(Error::new(ErrorKind::Limit, "the model is too large to fuzz"));
    }
    checked(trainer.advance(steps, 0));
    trainer.summary();
    trainer.profile().to_json();
    show([Ok(trainer.status()), trainer.history(), trainer.range_test()]);
    trainer.model()
}

pub fn explain(forecast: &Forecast) {
    let values = forecast.table().column("forecast").and_then(|column| column.as_floats());
    assert!(values.into_iter().flatten().all(|value| value.is_finite()), "a forecast is not finite");
    show([Ok(forecast.table().clone()), forecast.status(), forecast.history(), forecast.paths()]);
    show([forecast.components(None), forecast.components(Some(0.9)), forecast.importances(), forecast.attention()]);
}

pub fn predict(model: &Model, history: &Table, future: &Table) -> Result<Predictor> {
    let settings = settings_of(model.config());
    assert!(FILE_KEYS.iter().all(|key| settings["train"][key].is_null()), "a model names a file to write");
    model.describe();
    let mut predictor = Predictor::new(model, ONE_THREAD)?;
    let needs_future = settings["data"]["future"] != json!([]);
    explain(&predictor.predict(history, needs_future.then_some(future))?);
    Ok(predictor)
}

/// All else that a model can do. `choice` picks one thing, to keep a run short.
pub fn examine(model: &Model, history: &Table, future: &Table, choice: u32) -> Result<()> {
    let predictor = predict(model, history, future);
    match choice % 4 {
        0 => show([model.parameters(), model.seasons()]),
        1 => show([predictor?.hindcast(history).map(|hindcast| hindcast.table().clone())]),
        2 => drop(model.evaluate(history)?),
        _ => {
            let Some(config) = confined(model.config_for(history, model.config()).to_json().as_bytes()) else {
                panic!("a model's own settings are refused")
            };
            train(&mut Trainer::warm(&model.dataset(history, &config)?, &config, model)?, 1)?;
        }
    }
    Ok(())
}
