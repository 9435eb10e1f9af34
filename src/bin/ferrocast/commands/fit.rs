//! `ferrocast fit`.

use std::path::{Path, PathBuf};

use ferrocast::{Config, Dataset, Error, ErrorKind, Model, Result, Trainer};
use serde_json::json;

use super::report_profile;
use crate::arguments::Fit;
use crate::console::Console;
use crate::files::{self, Claims};
use crate::settings::{Changes, setting};
use crate::{layout, plot, progress};

pub(crate) fn fit(arguments: &Fit, console: &mut Console) -> Result<()> {
    let Fit { data, output, validation, from, plot, profiling, settings, .. } = arguments;
    let others = [("--validation", validation.as_deref()), ("--config", settings.config.as_deref())];
    let inputs: Vec<_> = data.iter().map(|path| ("DATA", Some(path.as_path()))).chain(others).collect();
    let mut claims = Claims::reading(&inputs)?;
    let mut changes = Changes::gather(settings)?;
    if let Some(path) = &arguments.checkpoint {
        changes.set("train.checkpoint", json!(path))?;
    }
    let start = from.as_deref().map(Model::load).transpose()?;
    if validation.is_some() && setting(&changes.over(start.as_ref())?, "train", "validation") == "auto" {
        changes.set("train.validation", json!(0))?;
    }
    let config = changes.over(start.as_ref())?;
    claims.output("--output", Some(output))?;
    // Retraining in place is safe, since the model is replaced whole; no other output may touch it.
    claims.input("--from", from.as_deref());
    claims.table("--status", arguments.status.as_deref())?;
    claims.plot(plot.as_deref())?;
    claims.training(&config, &profiling.profile)?;
    let checkpoint = if arguments.resume { checkpoint_to_resume(&config, console)? } else { None };

    let (dataset, config) = read(arguments, &changes, start.as_ref())?;
    let mut trainer = match (&checkpoint, &start) {
        (Some(path), _) => Trainer::resume(&dataset, &config, Path::new(path))?,
        (None, Some(model)) => Trainer::warm(&dataset, &config, model)?,
        (None, None) => Trainer::new(&dataset, &config)?,
    };
    if let Some(path) = checkpoint {
        console.note(format_args!("resuming from {path} at step {}", trainer.progress().step));
        if let Some(model) = from {
            let model = model.display();
            console.note(format_args!("the weights are the checkpoint's; --from {model} gives only its settings"));
        }
    }
    if let Some(path) = validation {
        trainer.set_validation(&files::read_table(path, &config)?)?;
    }
    train(&mut trainer, console)?;
    trainer.model()?.save(output)?;
    arguments.status.as_deref().map_or(Ok(()), |path| trainer.status().write(path))?;

    report_profile(profiling, || trainer.profile(), console)?;
    let mut summary = trainer.summary();
    if let Some(path) = plot {
        plot::training(&trainer.history()?, &trainer.range_test()?, summary["learning_rate"].as_f64()).save(path)?;
    }
    if arguments.json {
        summary["warnings"] = json!(trainer.warnings());
        console.print_json(&summary)
    } else {
        console.print(layout::fields(&summary))
    }
}

/// The one file or the corpus, and the settings to train on it with.
fn read(
    Fit { data, weights, set_for, .. }: &Fit,
    changes: &Changes,
    start: Option<&Model>,
) -> Result<(Dataset, Config)> {
    let refusal = |message: String| Err(Error::new(ErrorKind::Argument, message));
    let mut own = vec![changes.clone(); data.len()];
    for [file, assignment] in set_for.as_chunks().0 {
        if !assignment.starts_with("data") {
            return refusal(format!("--set-for {file} {assignment}: only the `data` section may differ between files"));
        }
        if !data.iter().any(|path| path == Path::new(file)) {
            return refusal(format!("--set-for {file}: that is none of the files given as DATA"));
        }
        if Dataset::is_prepared(Path::new(file)) {
            return refusal(format!("--set-for {file}: a dataset keeps the settings that it was prepared with"));
        }
        let mut named = own.iter_mut().zip(data).filter(|(_, path)| *path == Path::new(file));
        named.try_for_each(|(changes, _)| changes.assign(assignment))?;
    }
    if let ([path], None) = (&data[..], weights) {
        return files::read_dataset(path, &own[0].over(start)?, start);
    }
    let read = |(path, changes): (&PathBuf, &Changes)| {
        let (outcome, name) = (files::read_dataset(path, &changes.over(start)?, start), files::name(path));
        outcome.map(|(dataset, _)| dataset).map_err(|error| match error.message().contains(&name) {
            true => error,
            false => Error::new(error.kind(), format!("{name}: {error}")),
        })
    };
    let datasets: Vec<Dataset> = data.iter().zip(&own).map(read).collect::<Result<_>>()?;
    Ok((Dataset::corpus(&datasets, weights.as_deref())?, changes.over(start)?))
}

/// Trains to the end. What is known of the data is said first, so that nobody waits for a fit they would not want.
pub(super) fn train(trainer: &mut Trainer, console: &mut Console) -> Result<()> {
    console.warn(trainer.warnings());
    let outcome = progress::run(|max_ms| trainer.advance(0, max_ms));
    console.warn(trainer.warnings());
    outcome
}

fn checkpoint_to_resume(config: &Config, console: &Console) -> Result<Option<String>> {
    let Some(path) = setting(config, "train", "checkpoint").as_str().map(str::to_owned) else {
        return Err(Error::new(ErrorKind::Argument, "--resume needs --checkpoint FILE or train.checkpoint"));
    };
    let exists = Path::new(&path).try_exists().map_err(|cause| Error::io("read", Path::new(&path), &cause))?;
    if !exists {
        console.note(format_args!("there is no checkpoint at {path} yet; starting afresh"));
    }
    Ok(exists.then_some(path))
}
