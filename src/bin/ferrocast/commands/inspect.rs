//! `ferrocast inspect`.

use ferrocast::{Config, Dataset, Error, ErrorKind, Model, Result, Table, Trainer, Warning};
use serde_json::{Value, json};

use crate::arguments::Inspect;
use crate::console::Console;
use crate::files::{self, Claims};
use crate::settings::{Changes, setting};
use crate::{layout, plot};

pub(crate) fn inspect(arguments: &Inspect, console: &mut Console) -> Result<()> {
    let Inspect { file, parameters, seasons, plot, json, settings } = arguments;
    let mut claims = Claims::reading(&[("FILE", Some(file)), ("--config", settings.config.as_deref())])?;
    claims.plot(plot.as_deref())?;
    let config = Changes::gather(settings)?.over_defaults()?;
    if !files::is_stream(file) && Model::is_model_file(file) {
        return show_model(&Model::load(file)?, arguments, console);
    }
    if *parameters || *seasons || plot.is_some() {
        files::open(file)?;
        let message = format!("--parameters, --seasons and --plot need a model, which {} is not", files::name(file));
        return Err(Error::new(ErrorKind::Argument, message));
    }
    if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        let profile = files::read_profile(file)?;
        return if *json { console.print_json(profile.to_json()) } else { console.print(profile) };
    }

    let (mut report, mut warnings) = (json!({}), Vec::new());
    let outcome = if file.is_dir() {
        let dataset = Dataset::open(file)?;
        show_dataset(&dataset, &mut report, &mut warnings);
        dataset.verify()
    } else {
        let table = files::read_table(file, &config)?;
        (report["table"], warnings) = (table.describe(), table.warnings().to_vec());
        understand(&table, &config, &mut report, &mut warnings)
    };
    if *json {
        report["warnings"] = json!(warnings);
        report["error"] = json!(outcome.as_ref().err().map(|error| error.message()));
        console.print_json(&report)?;
    } else {
        console.print(for_people(report))?;
    }
    console.warn(&warnings);
    outcome
}

fn show_model(model: &Model, arguments: &Inspect, console: &Console) -> Result<()> {
    if let Some(path) = &arguments.plot {
        if setting(model.config(), "train", "per_series") == true {
            let message =
                "--plot draws what all series share, and a fleet's share nothing; --parameters lists their own";
            return Err(Error::new(ErrorKind::Argument, message));
        }
        plot::parameters(&arguments.file, &model.parameters()?, &model.seasons()?, model.config()).save(path)?;
    }
    match *arguments {
        Inspect { parameters: true, json, .. } => console.print_table(&model.parameters()?, json),
        Inspect { seasons: true, json, .. } => console.print_table(&model.seasons()?, json),
        Inspect { json: true, .. } => console.print_json(model.describe()),
        _ => console.print(model_for_people(model.describe())),
    }
}

/// Leaves out the settings of other kinds of model, and lists a deep model's choices under one heading.
fn model_for_people(mut report: Value) -> String {
    let schema: Value = serde_json::from_str(&Config::json_schema()).unwrap_or_default();
    let (kind, keys) = (report["kind"].clone(), &schema["properties"]["model"]["properties"]);
    if let Some(settings) = report["config"]["model"].as_object_mut() {
        settings.retain(|key, _| keys[key]["x-kinds"].as_array().is_some_and(|kinds| kinds.contains(&kind)));
    }
    if let Some(choices) = report["architecture"].get("deep") {
        // These two only record what the first fit had.
        let is_shown = |(key, _): &(String, Value)| !["lags", "categories"].contains(&key.as_str());
        report["architecture"] = leaves(choices).into_iter().filter(is_shown).collect();
    }
    layout::fields(&report)
}

/// The fields of an object, with those of the objects within it in their place.
fn leaves(object: &Value) -> Vec<(String, Value)> {
    let fields = object.as_object().into_iter().flatten();
    let own = |(key, value): (&String, &Value)| vec![(key.clone(), value.clone())];
    fields.flat_map(|field| if field.1.is_object() { leaves(field.1) } else { own(field) }).collect()
}

fn show_dataset(dataset: &Dataset, report: &mut Value, warnings: &mut Vec<Warning>) {
    report["dataset"] = dataset.describe();
    report["series"] = dataset.status().to_json();
    *warnings = dataset.warnings().to_vec();
}

/// Takes the table as far towards a fit as it will go, and reports each stage that it passes.
fn understand(table: &Table, config: &Config, report: &mut Value, warnings: &mut Vec<Warning>) -> Result<()> {
    let dataset = Dataset::new(table, config)?;
    show_dataset(&dataset, report, warnings);

    // Only a trainer knows which series are too short for the model. This one must not start the user's logs anew.
    let silent = config.with_json(r#"{"train": {"log": null, "tensorboard": null}}"#)?;
    let trainer = Trainer::new(&dataset, &silent)?;
    // A fleet learns of each series only as it fits it.
    if setting(config, "train", "per_series") == false {
        report["series"] = trainer.status().to_json();
    }
    *warnings = trainer.warnings().to_vec();
    Ok(())
}

/// Says each thing once, and puts the series that need attention where a shortened table still shows them.
fn for_people(mut report: Value) -> String {
    if let Some(Value::Object(dataset)) = report.get_mut("dataset") {
        dataset.retain(|key, _| !["short", "empty", "warnings"].contains(&key.as_str()));
    }
    if let Some(Value::Array(series)) = report.get_mut("series") {
        series.sort_by_key(|series| series["status"] == "ok");
    }
    layout::fields(&report)
}
