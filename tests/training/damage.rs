//! A damaged model file or checkpoint is refused. One that was made to pass its checksum can do no harm.

#[path = "../common/forgery.rs"]
pub(super) mod forgery;
#[path = "../common/specimens.rs"]
mod specimens;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use ferrocast::{Config, ErrorKind, Model, Result};
use forgery::Forgery;
use serde_json::json;
use tempfile::TempDir;

use super::common::{config, parse};
use super::*;

/// A fit a few steps in, with its model file and its checkpoint.
struct Specimen {
    config: Config,
    dataset: Dataset,
    tables: [Table; 2],
    files: [Vec<u8>; 2],
    path: PathBuf,
    _folder: TempDir,
}

impl Specimen {
    fn new(settings: &Value) -> Self {
        let (config, csv) = (config(settings.clone()), String::from_utf8(specimens::daily_panel()).unwrap());
        let tables = [&csv[..csv.find("north,2024-01-25").unwrap()], &csv].map(|csv| parse(csv, &config));
        let (dataset, folder) = (Dataset::new(&tables[0], &config).unwrap(), tempfile::tempdir().unwrap());
        let (mut trainer, path) = (Trainer::new(&dataset, &config).unwrap(), folder.path().join("checkpoint"));
        trainer.advance(4, 0).unwrap();
        trainer.save_checkpoint(&path).unwrap();
        let files = [trainer.model().unwrap().to_bytes().unwrap(), fs::read(&path).unwrap()];
        Self { config, dataset, tables, files, path, _folder: folder }
    }

    fn resume(&self) -> Result<Trainer> {
        Trainer::resume(&self.dataset, &self.config, &self.path)
    }

    /// Goes on from the checkpoint in `bytes`, or from the model.
    fn go_on(&self, is_checkpoint: bool, bytes: &[u8]) -> Result<()> {
        let future = (!self.config.to_json().contains(r#""future":[]"#)).then_some(&self.tables[1]);
        let predict = |model: &Model| model.predict(&self.tables[0], future).map(drop);
        let mut trainer = if is_checkpoint {
            // A new file, since some file systems flush one that is rewritten.
            fs::remove_file(&self.path).and_then(|()| fs::write(&self.path, bytes)).unwrap();
            self.resume()?
        } else {
            let model = Model::from_bytes(bytes)?;
            let _ = (model.describe(), model.parameters(), model.seasons(), predict(&model));
            Trainer::warm(&self.dataset, model.config(), &model)?
        };
        trainer.advance(4, 0)?;
        trainer.summary();
        predict(&trainer.model()?)
    }
}

#[test]
fn every_cut_and_every_changed_bit_is_refused() {
    for per_series in [false, true] {
        let specimen = Specimen::new(&json!({"model": {"changepoints": 0}, "train": {"per_series": per_series}}));
        let mut file = File::options().write(true).open(&specimen.path).unwrap();
        let [mut model, checkpoint] = specimen.files.clone();
        let refused = |outcome: Result<()>| outcome.is_err_and(|error| error.kind() == ErrorKind::Format);
        assert!(Model::from_bytes(&model).is_ok() && specimen.resume().is_ok());
        for at in 0..model.len() {
            assert!(refused(Model::from_bytes(&model[..at]).map(drop)), "a model of {at} bytes");
            for bit in 0..8 {
                model[at] ^= 1 << bit;
                assert!(refused(Model::from_bytes(&model).map(drop)), "bit {bit} of a model's byte {at}");
                model[at] ^= 1 << bit;
            }
        }
        for (at, byte) in checkpoint.iter().enumerate() {
            let mut put = |byte| file.seek(SeekFrom::Start(at as u64)).and_then(|_| file.write_all(&[byte])).unwrap();
            for bit in 0..8 {
                put(byte ^ 1 << bit);
                assert!(refused(specimen.resume().map(drop)), "bit {bit} of a checkpoint's byte {at}");
            }
            put(*byte);
        }
        for len in (0..checkpoint.len()).rev() {
            file.set_len(len as u64).unwrap();
            assert!(refused(specimen.resume().map(drop)), "a checkpoint of {len} bytes");
        }
    }
}

#[test]
fn no_number_in_a_forged_file_causes_a_panic() {
    let extremes = [json!(0), json!(i64::MIN), json!(i64::MAX), json!(u64::MAX)];
    let (mut tried, mut panics) = (HashSet::new(), Vec::new());
    for settings in specimens::settings() {
        let specimen = Specimen::new(&settings);
        for (is_checkpoint, bytes) in [false, true].into_iter().zip(&specimen.files) {
            let genuine = Forgery::of(bytes).unwrap();
            specimen.go_on(is_checkpoint, &genuine.clone().into_bytes()).unwrap();
            let places = forgery::numbers(&genuine.contents).into_iter();
            // Most numbers are in the files of every kind, and once is enough.
            for place in places.filter(|place| tried.insert((is_checkpoint, place.clone()))) {
                for extreme in &extremes {
                    let mut forgery = genuine.clone();
                    *forgery.contents.pointer_mut(&place).unwrap() = extreme.clone();
                    let outcome =
                        catch_unwind(AssertUnwindSafe(|| specimen.go_on(is_checkpoint, &forgery.into_bytes())));
                    panics
                        .extend(outcome.is_err().then(|| format!("{place} = {extreme}, checkpoint: {is_checkpoint}")));
                }
            }
        }
    }
    assert!(tried.len() > 100 && panics.is_empty(), "{} places: {panics:#?}", tried.len());
}

/// A warm start takes the model's settings, and would write there.
#[test]
fn a_model_file_cannot_name_a_file_to_write() {
    let genuine = Forgery::of(&Specimen::new(&json!({})).files[0]).unwrap();
    for key in ["checkpoint", "log", "tensorboard"] {
        let mut forgery = genuine.clone();
        forgery.contents[0]["contents"]["blueprint"]["config"]["train"][key] = json!("elsewhere");
        assert_refused(Model::from_bytes(&forgery.into_bytes()), ErrorKind::Format, "a file to write");
    }
}

#[test]
fn a_model_whose_parameters_share_a_name_is_not_written() {
    let mut forgery = Forgery::of(&Specimen::new(&json!({})).files[0]).unwrap();
    let seasons = &mut forgery.contents[0]["contents"]["blueprint"]["architecture"]["additive"]["seasons"];
    *seasons = json!([seasons[0], seasons[0]]);
    let rewritten = Model::from_bytes(&forgery.into_bytes()).and_then(|model| model.to_bytes());
    assert_refused(rewritten, ErrorKind::Format, "season.weekly");
}

#[test]
fn a_checkpoints_covariates_must_be_those_of_its_scalers_and_of_the_data() {
    let specimen = Specimen::new(&json!({"data": {"future": "price"}}));
    let mut forgery = Forgery::of(&specimen.files[1]).unwrap();
    forgery.contents[0]["contents"]["blueprint"]["encoding"]["covariates"][0] = json!({"levels": ["a"]});
    assert_refused(specimen.go_on(true, &forgery.clone().into_bytes()), ErrorKind::Format, "their scalers");
    forgery.contents[0]["contents"]["blueprint"]["schema"]["covariates"][0]["categorical"] = json!(true);
    assert_refused(specimen.go_on(true, &forgery.into_bytes()), ErrorKind::Data, "roles or types");
}
