//! Ranks on threads, against one process that holds all their series.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use ferrocast::{CancelToken, Column, Config, Dataset, ErrorKind, Group, Model, Result, Table, Trainer};
use serde_json::{Value, json};

use crate::common::config;
use crate::{assert_refused, days, finish, floats, noise, trainer, weekly};

/// One rank's connections to all. A rank that ends drops them, as a process would.
struct Wire {
    out: Vec<Sender<Vec<f32>>>,
    from: Vec<Receiver<Vec<f32>>>,
}

impl Wire {
    fn all_reduce(&self, values: &mut [f32]) -> Result<(), String> {
        self.out.iter().for_each(|out| drop(out.send(values.to_vec())));
        values.fill(0.0);
        for from in &self.from {
            let terms = from.recv_timeout(Duration::from_secs(120)).map_err(|cause| cause.to_string())?;
            assert_eq!(terms.len(), values.len(), "the ranks are out of step");
            values.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
        Ok(())
    }
}

fn on_wires<T: Send>(ranks: usize, work: impl Fn(usize, Wire) -> T + Sync) -> Vec<T> {
    let mut wires: Vec<Wire> = (0..ranks).map(|_| Wire { out: Vec::new(), from: Vec::new() }).collect();
    for (sender, receiver) in (0..ranks * ranks).map(|pair| (pair / ranks, pair % ranks)) {
        let (out, from) = channel();
        wires[sender].out.push(out);
        wires[receiver].from.push(from);
    }
    thread::scope(|scope| {
        let work = &work;
        let all: Vec<_> =
            wires.into_iter().enumerate().map(|(rank, wire)| scope.spawn(move || work(rank, wire))).collect();
        all.into_iter().map(|rank| rank.join().unwrap()).collect()
    })
}

fn on_ranks<T: Send>(ranks: usize, work: impl Fn(usize, Group) -> T + Sync) -> Vec<T> {
    on_wires(ranks, |rank, wire| {
        let caller = thread::current().id();
        let all_reduce = move |values: &mut [f32]| {
            assert_eq!(thread::current().id(), caller);
            wire.all_reduce(values)
        };
        work(rank, Group::new(rank, ranks, all_reduce).unwrap())
    })
}

const ALL: &[usize] = &[2, 3, 7, 10, 11, 25];
/// Uneven, and interleaved in the order of the keys.
const SHARDS: [&[usize]; 3] = [&[3, 7, 11, 25], &[10], &[2]];

/// Series of different lengths and levels, with holes, weights, a price, and a category of their own.
fn shops(keys: &[usize]) -> Table {
    let rows = || keys.iter().flat_map(|&key| (key..90 + 6 * key).map(move |day| (key, day)));
    let (errors, price) = (noise(3, 8000), |key: usize, day: usize| (key + day * day % 11) as f64);
    let sales = |(key, day): (usize, usize)| match (key + day) % 29 {
        0 => f64::NAN,
        _ => key as f64 * (20.0 + 3.0 * weekly(day) + errors[300 * key + day]) - price(key, day),
    };
    Table::new(vec![
        Column::integers("unique_id", rows().map(|(key, _)| key as i64).collect()),
        days(rows().map(|(_, day)| day)),
        Column::floats("y", rows().map(sales).collect()),
        Column::floats("price", rows().map(|(key, day)| price(key, day)).collect()),
        Column::text("region", rows().map(|(key, _)| ["west", "north", "east", "south"][key % 4])),
        Column::floats("promo", rows().map(|(key, day)| f64::from(key == 10 && day % 30 == 0)).collect()),
        Column::floats("w", rows().map(|(key, day)| (key + day % 3) as f64).collect()),
    ])
    .unwrap()
}

fn joined(table: &Table, config: &Config, group: &Group) -> Result<Dataset> {
    Dataset::new(table, config)?.in_group(group)
}

fn fit_on(shards: &[&[usize]], settings: &Value) -> Vec<u8> {
    let config = config(settings.clone());
    let files = on_ranks(shards.len(), |rank, group| {
        finish(Trainer::new(&joined(&shops(shards[rank]), &config, &group).unwrap(), &config).unwrap())
    });
    assert!(files.iter().all(|file| *file == files[0]));
    files[0].clone()
}

/// The two models made the same choices, and their weights agree to rounding.
#[track_caller]
fn assert_alike(file: &[u8], expected: &[u8], case: &Value) {
    let [ours, theirs] = [file, expected].map(|file| safetensors::SafeTensors::deserialize(file).unwrap());
    for name in theirs.names().into_iter().filter(|name| *name != "checksum") {
        let [ours, theirs] = [&ours, &theirs].map(|file| file.tensor(name).unwrap().data().as_chunks().0.to_vec());
        assert_eq!(ours.len(), theirs.len());
        for (a, b) in ours.into_iter().map(f32::from_le_bytes).zip(theirs.into_iter().map(f32::from_le_bytes)) {
            assert!((a - b).abs() < 2e-4 * (1.0 + b.abs()), "{name}: {a} against {b} for {case}");
        }
    }
    let [ours, theirs] = [file, expected].map(|file| Model::from_bytes(file).unwrap());
    for key in ["steps", "windows", "series", "best_epoch", "batch_size"] {
        assert_eq!(ours.describe()["training"][key], theirs.describe()["training"][key], "{key} for {case}");
    }
    let number = |model: &Model, key: &str| model.describe()["training"][key].as_f64().unwrap_or(0.0);
    for key in ["loss", "validation_loss", "learning_rate"] {
        assert!(
            (number(&ours, key) - number(&theirs, key)).abs() <= 1e-3 * number(&theirs, key).abs(),
            "{key} for {case}"
        );
    }
    if case["data"]["future"].is_array() {
        return;
    }
    let [ours, theirs] =
        [ours, theirs].map(|model| floats(model.predict(&shops(ALL), None).unwrap().table(), "forecast"));
    assert!(ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 2e-3 * b.abs()), "{case}");
}

fn additive() -> Value {
    json!({
        "data": {"target": "y", "past": ["price"], "static": ["region"], "weight": "w"},
        "model": {"lags": 7, "horizon": 3, "quantiles": [0.1, 0.9], "intervals": "conformal"},
        "train": {"epochs": 8, "batch_size": 16, "patience": 2, "metrics": true},
    })
}

#[test]
fn shards_and_copies_train_as_one_process_does() {
    let sgd = json!({"steps": 40, "batch_size": 8, "validation": 10, "optimizer": "sgd", "learning_rate": 0.02});
    let mut paged = additive();
    paged["train"]["page_rows"] = json!(200);
    paged["model"]["normalization_sharing"] = json!("global");
    let events = |page_rows: Value| {
        json!({
            "data": {"target": "y", "future": ["promo"]},
            "model": {"events": [{"name": "promo", "after": 1}], "holidays": ["US"]},
            "train": {"epochs": 2, "learning_rate": 0.01, "page_rows": page_rows},
        })
    };
    let cases = [
        events(json!("auto")),
        events(json!(100)),
        additive(),
        paged,
        json!({"data": {"target": "y"}, "model": {"horizon": 3}, "train": {"epochs": 3, "batch_size": 2}}),
        json!({"data": {"target": "y"}, "model": {"kind": "dlinear", "horizon": 4}, "train": sgd}),
        json!({
            "data": {"target": "y", "static": ["region"], "past": ["price"]},
            "model": {"kind": "nhits", "horizon": 4, "hidden_size": 16, "category_dropout": 0},
            "train": sgd,
        }),
        json!({"data": {"target": "y"}, "model": {"kind": "deepar", "horizon": 4, "hidden_size": 8}, "train": sgd}),
    ];
    for case in cases {
        let alone = finish(trainer(&shops(ALL), &case));
        for shards in [&SHARDS[..], &[&ALL[..1], &ALL[1..]], &[ALL, ALL]] {
            assert_alike(&fit_on(shards, &case), &alone, &case);
        }
    }
}

#[test]
fn copies_drop_what_one_process_would() {
    let case = json!({
        "data": {"target": "y"},
        "model": {"kind": "tft", "horizon": 3, "lags": 8, "hidden_size": 8, "dropout": 0.3},
        "train": {"steps": 20, "batch_size": 5, "optimizer": "sgd", "learning_rate": 0.02},
    });
    assert_alike(&fit_on(&[ALL, ALL, ALL], &case), &finish(trainer(&shops(ALL), &case)), &case);
}

#[test]
fn ranks_pause_together_and_a_checkpoint_resumes_on_any_number_of_them() {
    let folder = tempfile::tempdir().unwrap();
    let (path, config) = (folder.path().join("fit"), config(additive()));
    let steps = on_ranks(3, |rank, group| {
        let mut trainer = Trainer::new(&joined(&shops(SHARDS[rank]), &config, &group).unwrap(), &config).unwrap();
        let token = CancelToken::new();
        trainer.set_cancel_token(Some(token.clone()));
        trainer.advance([0, 230, 500][rank], 0).unwrap();
        if rank == 2 {
            token.cancel();
        }
        assert_refused(trainer.advance(0, 0), ErrorKind::Cancelled, "cancelled");
        token.reset();
        let step = trainer.advance(7, 0).unwrap().step;
        if rank == 1 {
            trainer.save_checkpoint(&path).unwrap();
            assert_refused(trainer.model(), ErrorKind::Argument, "once the fit is done");
        }
        step
    });
    assert!(steps[0] > 7 && steps == [steps[0]; 3], "{steps:?}");
    let whole = Dataset::new(&shops(ALL), &config).unwrap();
    let unbroken = finish(Trainer::new(&whole, &config).unwrap());
    assert_alike(&finish(Trainer::resume(&whole, &config, &path).unwrap()), &unbroken, &additive());
    let resumed = on_ranks(2, |rank, group| {
        let dataset = joined(&shops([&ALL[..4], &ALL[4..]][rank]), &config, &group).unwrap();
        finish(Trainer::resume(&dataset, &config, &path).unwrap())
    });
    assert_alike(&resumed[1], &unbroken, &additive());
}

#[test]
fn a_warm_start_learns_each_shards_new_series_and_validates_on_one_table() {
    let case = json!({
        "data": {"target": "y", "static": ["region"]},
        "model": {"lags": 7, "horizon": 3},
        "train": {"epochs": 3, "validation": 0, "learning_rate": 0.01},
    });
    let (config, model) = (config(case.clone()), Model::from_bytes(&finish(trainer(&shops(&[7]), &case))).unwrap());
    let warm = |dataset: Dataset| {
        let mut trainer = Trainer::warm(&dataset, &config, &model).unwrap();
        trainer.set_validation(&shops(&[3, 10])).unwrap();
        finish(trainer)
    };
    let files = on_ranks(3, |rank, group| warm(joined(&shops(SHARDS[rank]), &config, &group).unwrap()));
    assert_alike(&files[2], &warm(Dataset::new(&shops(ALL), &config).unwrap()), &case);
}

#[test]
fn an_all_reduce_that_fails_at_any_call_is_an_error_on_every_rank() {
    let mut settings = additive();
    settings["train"] = json!({"steps": 4, "learning_rate": 0.01});
    let config = config(settings);
    for failing in 0.. {
        let outcomes = on_wires(2, |rank, wire| {
            let mut calls = 0..;
            let all_reduce = move |values: &mut [f32]| match calls.next().unwrap() {
                call if rank == 1 && call == failing => Err("the cable is cut".to_owned()),
                call if rank == 1 && call > failing => panic!("it was called again"),
                _ => wire.all_reduce(values),
            };
            let dataset = joined(&shops(SHARDS[rank + 1]), &config, &Group::new(rank, 2, all_reduce)?)?;
            Trainer::new(&dataset, &config)?.advance(0, 0)
        });
        if outcomes[1].is_ok() {
            return assert!(failing > 20 && outcomes[0].is_ok());
        }
        assert_refused(outcomes[0].clone(), ErrorKind::Group, "rank 0: the all-reduce failed");
        assert_refused(outcomes[1].clone(), ErrorKind::Group, "the cable is cut");
    }
}

#[test]
fn one_ranks_fault_reaches_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let plain = json!({"data": {"target": "y"}, "train": {"epochs": 2, "learning_rate": 0.01}});
    let with = |section: &str, key: &str, value: Value| {
        let mut settings = plain.clone();
        settings[section][key] = value;
        settings
    };
    let fit = |keys: [&[usize]; 2], settings: [&Value; 2], before: &(dyn Fn() + Sync)| {
        on_ranks(2, |rank, group| {
            let config = config(settings[rank].clone());
            let mut trainer = Trainer::new(&joined(&shops(keys[rank]), &config, &group)?, &config)?;
            before();
            trainer.advance(0, 0)
        })
    };
    let (apart, direct) = ([SHARDS[0], SHARDS[1]], json!({"data": {"target": "y"}, "train": {"solver": "direct"}}));
    let fleet = with("train", "per_series", json!(true));
    for (keys, settings, kind, words) in [
        ([&[2, 3][..], &[3, 7]], [&plain, &plain], ErrorKind::Data, "series `3` is on rank"),
        (apart, [&plain, &with("train", "seed", json!(1))], ErrorKind::Config, "rank 1 has other settings"),
        (apart, [&plain, &with("data", "weight", json!("w"))], ErrorKind::Data, "other roles on rank 1"),
        (apart, [&direct, &direct], ErrorKind::Config, "direct solver cannot run in a group"),
        (apart, [&fleet, &fleet], ErrorKind::Config, "per_series cannot run in a group"),
    ] {
        fit(keys, settings, &|| ()).into_iter().for_each(|outcome| assert_refused(outcome, kind, words));
    }
    let outcomes = fit(apart, [&plain, &with("run", "device", json!("abacus"))], &|| ());
    assert_refused(outcomes[0].clone(), ErrorKind::Group, "rank 1 failed: run.device");

    assert_refused(fit(apart, [&plain, &fleet], &|| ()).remove(0), ErrorKind::Group, "rank 1 failed: train.per_series");

    let mut saving = with("train", "checkpoint", json!(folder.path().join("fit")));
    saving["train"]["checkpoint_steps"] = json!(3);
    let outcomes = fit(apart, [&saving, &saving], &|| drop(std::fs::remove_dir_all(folder.path())));
    assert_refused(outcomes[1].clone(), ErrorKind::Group, "rank 0 failed: cannot write");
}

#[test]
fn a_reduction_that_is_no_sum_over_the_ranks_is_refused() {
    let dataset = Dataset::new(&shops(ALL), &config(additive())).unwrap();
    assert_refused(dataset.in_group(&Group::new(0, 2, |_| Ok(())).unwrap()), ErrorKind::Group, "exact sum");
    assert_refused(Group::new(2, 2, |_| Ok(())), ErrorKind::Argument, "below the world size");
}
