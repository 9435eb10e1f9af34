//! What each release stored opens whole, and gives the forecasts that it gave then.

use std::fs;
use std::path::{Path, PathBuf};

use ferrocast::{Config, Dataset, ErrorKind, Forecast, Model, Predictor, Preparer, Table, Trainer};
use serde_json::{Map, Value, json};

use super::common::{assert_near, config, csv, parse, values};
use super::damage::forgery::Forgery;
use super::{assert_refused, floats};

/// The folders of tests/frozen, oldest first.
const RELEASES: [&str; 1] = ["v1"];

/// One entry of a release's `fits.json`.
struct Stored {
    folder: PathBuf,
    name: String,
    config: Config,
    table: String,
    pause: u64,
}

fn fits_of(release: &str) -> Vec<Stored> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen").join(release).join("files");
    let fits: Map<String, Value> = serde_json::from_slice(&fs::read(folder.join("fits.json")).unwrap()).unwrap();
    let stored = |(name, fit): (String, Value)| Stored {
        folder: folder.clone(),
        name,
        config: config(fit["config"].clone()),
        table: format!("{}.csv", fit["table"].as_str().unwrap()),
        pause: fit["pause"].as_u64().unwrap(),
    };
    fits.into_iter().map(stored).collect()
}

fn all_fits() -> impl Iterator<Item = Stored> {
    RELEASES.into_iter().flat_map(fits_of)
}

impl Stored {
    fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}.{ending}", self.name))
    }

    fn read(&self, name: &str) -> Table {
        parse(&fs::read_to_string(self.folder.join(name)).unwrap(), &self.config)
    }

    fn future(&self) -> Option<Table> {
        self.config.to_json().contains("price").then(|| self.read("future.csv"))
    }

    fn predict(&self, model: &Model) -> Forecast {
        model.predict(&self.read(&self.table), self.future().as_ref()).unwrap()
    }

    fn resume(&self, path: &Path) -> ferrocast::Result<Trainer> {
        Trainer::resume(&Dataset::new(&self.read(&self.table), &self.config).unwrap(), &self.config, path)
    }

    /// Values lie between 20 and 60. The tolerance is for instruction sets, which round differently.
    #[track_caller]
    fn assert_gives(&self, forecast: &Forecast, stage: &str, tolerance: f64) {
        println!("{}, {stage}", self.name);
        let expected = self.read(&format!("{}.{stage}.csv", self.name));
        let labels = |table| -> Vec<String> {
            let text = csv(table).replace('T', " ");
            let rows = text.lines().skip(1).map(|row| row.split(',').take(2).collect());
            text.lines().take(1).map(str::to_owned).chain(rows).collect()
        };
        let found = labels(forecast.table());
        assert_eq!(found, labels(&expected));
        for column in found[0].split(',').skip(2) {
            assert_near(values(forecast, column), &floats(&expected, column), tolerance);
        }
    }
}

#[test]
fn models_give_their_forecasts() {
    for fit in all_fits() {
        fit.assert_gives(&fit.predict(&Model::load(&fit.path("ferrocast")).unwrap()), "forecast", 1e-3);
    }
}

#[test]
fn checkpoints_go_on_to_those_forecasts() {
    for fit in all_fits() {
        let mut trainer = fit.resume(&fit.path("checkpoint")).unwrap();
        assert_eq!(trainer.progress().step, fit.pause);
        fit.assert_gives(&fit.predict(&trainer.model().unwrap()), "paused", 1e-3);
        assert!(trainer.advance(0, 0).unwrap().is_done());
        fit.assert_gives(&fit.predict(&trainer.model().unwrap()), "forecast", 1e-2);
    }
}

#[test]
fn datasets_give_their_forecasts_and_take_more_rows() {
    for fit in all_fits().filter(|fit| fit.name == "additive") {
        let (stored, copy) = (fit.folder.join("daily.dataset"), tempfile::tempdir().unwrap());
        let (dataset, model) = (Dataset::open(&stored).unwrap(), Model::load(&fit.path("ferrocast")).unwrap());
        let forecast = Predictor::new(&model, "").unwrap().predict_dataset(&dataset, fit.future().as_ref());
        fit.assert_gives(&forecast.unwrap(), "forecast", 1e-3);

        // The same rows in the same order give the same fit.
        let mut trainer = Trainer::resume(&dataset, &fit.config, &fit.path("checkpoint")).unwrap();
        trainer.advance(0, 0).unwrap();
        fit.assert_gives(&fit.predict(&trainer.model().unwrap()), "forecast", 1e-2);

        for file in fs::read_dir(stored).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
        }
        let mut preparer = Preparer::append(copy.path(), &Config::default()).unwrap();
        let row = "unique_id,ds,y,region,price,heat,promo\nnorth,2024-05-10,25,coast,2,10,on\n";
        preparer.add_reader(row.as_bytes(), "one more row").unwrap();
        let rows = |dataset: &Dataset| dataset.describe()["rows"].as_u64().unwrap();
        assert_eq!(rows(&preparer.finish().unwrap()), rows(&dataset) + 1);
    }
}

/// An older release would call a file with a new key damaged. So whatever changes what is stored raises the format's
/// version, keeps a reader for the old one, and adds a release to `RELEASES`.
#[test]
fn files_are_still_written_as_the_latest_release_wrote_them() {
    let folder = tempfile::tempdir().unwrap();
    for fit in fits_of(RELEASES[RELEASES.len() - 1]) {
        let bytes = fs::read(fit.path("ferrocast")).unwrap();
        assert!(Model::from_bytes(&bytes).unwrap().to_bytes().unwrap() == bytes, "{}", fit.name);

        let paths = [fit.path("checkpoint"), folder.path().join(&fit.name)];
        fit.resume(&paths[0]).unwrap().save_checkpoint(&paths[1]).unwrap();
        let [old, new] = paths.map(|path| {
            let Forgery { mut contents, floats, .. } = Forgery::of(&fs::read(path).unwrap()).unwrap();
            for of_this_run in ["/0/contents/seconds", "/0/contents/device/reason", "/1/state/seconds"] {
                contents.pointer_mut(of_this_run).map(Value::take);
            }
            (contents, floats)
        });
        assert_eq!(old.0, new.0);
        assert!(old.1 == new.1, "{}", fit.name);
    }
}

#[test]
fn a_newer_version_is_refused_as_such_whatever_it_holds() {
    let folder = tempfile::tempdir().unwrap();
    for fit in fits_of(RELEASES[RELEASES.len() - 1]) {
        let [model, checkpoint] = ["ferrocast", "checkpoint"].map(|ending| {
            let mut file = Forgery::of(&fs::read(fit.path(ending)).unwrap()).unwrap();
            file.contents[0]["version"] = json!(file.contents[0]["version"].as_u64().unwrap() + 1);
            file.contents[0]["contents"] = json!({"unheard": "of"});
            file.into_bytes()
        });
        assert_refused(Model::from_bytes(&model), ErrorKind::Format, "from a newer ferrocast");
        fs::write(folder.path().join(&fit.name), checkpoint).unwrap();
        assert_refused(fit.resume(&folder.path().join(&fit.name)), ErrorKind::Format, "from a newer ferrocast");
    }
}
