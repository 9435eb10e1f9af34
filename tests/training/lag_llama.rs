//! Lag-Llama as a general model: corpora, other tables than its own, and weights from elsewhere.

use ferrocast::{Backtest, BacktestOptions, Config, ErrorKind, Model, Predictor, Refit};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::json;

use super::common::{self, assert_near, csv, values};
use super::*;

fn tiny(changes: Value) -> Config {
    let model = json!({"kind": "lag_llama", "lags": 4, "hidden_size": 8, "layers": 1, "samples": 8, "horizon": 3});
    let train = json!({"steps": 12, "batch_size": 8, "learning_rate": 0.01});
    common::config(json!({"model": model, "train": train})).with_json(&changes.to_string()).unwrap()
}

fn dataset(table: &Table) -> Dataset {
    Dataset::new(table, &Config::default()).unwrap()
}

fn hourly(values: &[f64], zone: Option<&str>) -> Table {
    let hours = (0..values.len() as i64).map(|hour| 1_700_002_800 + 3600 * hour).collect();
    let hours = Column::times("when", hours, TimeUnit::Seconds, zone).unwrap();
    Table::new(vec![hours, Column::floats("load", values.to_vec())]).unwrap()
}

fn numbered(values: &[f64]) -> Table {
    Table::new(vec![Column::integers("t", (0..values.len() as i64).collect()), Column::floats("v", values.to_vec())])
        .unwrap()
}

fn trained(dataset: &Dataset, config: &Config) -> Model {
    Model::from_bytes(&finish(Trainer::new(dataset, config).unwrap())).unwrap()
}

fn two_tables(weights: Option<&[f64]>) -> Dataset {
    let short = panel(&[("a", &sales(40)), ("b", &noise(2, 9)), ("c", &noise(3, 60))]);
    Dataset::corpus(&[dataset(&short), dataset(&hourly(&sales(300), None))], weights).unwrap()
}

#[test]
fn a_model_forecasts_tables_of_other_columns_frequencies_and_zones() {
    let config = tiny(json!({"data": {"time": "ds", "target": "y", "series": "unique_id", "frequency": "D"}}));
    let model = common::fit(&panel(&[("a", &sales(80))]), &config).unwrap().0;
    let mut predictor = Predictor::new(&model, r#"{"model": {"horizon": 9, "quantiles": [0.2]}}"#).unwrap();
    let months = common::parse("ds,y\n2020-01-31,3\n2020-02-29,5\n2020-03-31,4\n2020-04-30,6\n", &config);
    for (table, first) in [
        (hourly(&sales(48), Some("Asia/Tokyo")), "when,forecast,q0.2\n2023-11-17T08:00:00+09:00,"),
        (numbered(&sales(30)), "t,forecast,q0.2\n30,"),
        (months, "ds,forecast,q0.2\n2020-05-31,"),
    ] {
        let forecast = predictor.predict(&table, None).unwrap();
        assert!(csv(forecast.table()).starts_with(first), "{}", csv(forecast.table()));
        assert!(values(&forecast, "q0.2").len() == 9 && forecast.warnings().is_empty());
        assert_eq!(model.evaluate(&table).unwrap()["warnings"], json!([]));

        let config = model.config_for(&table, model.config());
        let tuned = Trainer::warm(&Dataset::new(&table, &config).unwrap(), &config, &model).unwrap();
        assert_ne!(finish(tuned), model.to_bytes().unwrap());
    }
    let mut named = Predictor::new(&model, r#"{"data": {"target": "cost"}}"#).unwrap();
    assert_refused(named.predict(&numbered(&sales(9)), None), ErrorKind::Data, "no column `cost`");
}

#[test]
fn a_series_is_scaled_by_its_own_history_whatever_its_key() {
    let model = common::fit(&panel(&[("a", &sales(80))]), &tiny(json!({}))).unwrap().0;
    let huge: Vec<f64> = sales(80).iter().map(|value| value * 1e9).collect();
    let forecast = model.predict(&panel(&[("a", &huge)]), None).unwrap();
    assert_near(values(&forecast, "forecast"), &[103e9; 3], 40e9);
    let many: Vec<(String, Vec<f64>)> = (0..300).map(|key| (format!("s{key}"), noise(key, 6))).collect();
    let many: Vec<(&str, &[f64])> = many.iter().map(|(key, values)| (key.as_str(), values.as_slice())).collect();
    let other = common::fit(&panel(&many), &tiny(json!({}))).unwrap().0;
    assert!(other.to_bytes().unwrap().len() < model.to_bytes().unwrap().len() + 50);
}

#[test]
fn a_short_history_is_masked_and_reads_nothing_of_its_neighbours() {
    let model = common::fit(&panel(&[("a", &sales(80))]), &tiny(json!({}))).unwrap().0;
    // One row shows no frequency, so it has the model's.
    for len in [1, 3, 20] {
        let alone = model.predict(&panel(&[("b", &sales(len))]), None).unwrap();
        let beside = model.predict(&panel(&[("a", &noise(4, 2000)), ("b", &sales(len))]), None).unwrap();
        assert_near(values(&alone, "forecast"), &values(&beside, "forecast")[3..], 1e-3);
        assert_eq!(alone.warnings().len(), usize::from(len < 4));
    }
}

#[test]
fn the_weights_of_a_corpus_decide_what_is_learnt() {
    // With its last lag alone, a model can only follow one of these.
    let [smooth, jagged] = [1.0, -1.0].map(|sign: f64| {
        let values: Vec<f64> = noise(5, 400)
            .iter()
            .scan(0.0, |last, noise| {
                *last = 0.95 * sign * *last + noise;
                Some(*last)
            })
            .collect();
        numbered(&values)
    });
    let config = tiny(
        json!({"model": {"lag_steps": [1], "lags": 1, "scaling": "none", "augmentation": 0}, "train": {"steps": 150}}),
    );
    let [for_smooth, for_jagged] = [[50.0, 1.0], [1.0, 50.0]].map(|weights| {
        let model = trained(&Dataset::corpus(&[dataset(&smooth), dataset(&jagged)], Some(&weights)).unwrap(), &config);
        [&smooth, &jagged].map(|table| model.evaluate(table).unwrap()["mae"].as_f64().unwrap())
    });
    assert!(
        2.0 * for_smooth[0] < for_jagged[0] && 2.0 * for_jagged[1] < for_smooth[1],
        "{for_smooth:?} {for_jagged:?}"
    );
    assert_eq!(
        two_tables(None).describe()["tables"][0]["share"].as_f64().map(|share| (share * 100.0).round()),
        Some(75.0)
    );
}

#[test]
fn a_corpus_is_augmented_stops_early_and_resumes_to_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    let (path, corpus) = (folder.path().join("checkpoint"), two_tables(None));
    let config = tiny(json!({"train": {"steps": 2000, "epoch_steps": 5, "patience": 2, "learning_rate": 0.05}}));
    let mut whole = Trainer::new(&corpus, &config).unwrap();
    whole.advance(7, 0).unwrap();
    whole.save_checkpoint(&path).unwrap();
    assert!(whole.advance(0, 0).unwrap().step < 2000);
    assert!(csv(&whole.status()).ends_with("1,c,60,0,ok\n2,,300,0,ok\n"), "{}", csv(&whole.status()));
    assert_eq!(finish(Trainer::resume(&corpus, &config, &path).unwrap()), finish(whole));
    assert_refused(Trainer::resume(&two_tables(Some(&[1.0, 1.0])), &config, &path), ErrorKind::Data, "weights");

    let [usual, half, none] = [json!("auto"), json!(0.5), json!(0)].map(|share| {
        trained(&corpus, &tiny(json!({"model": {"augmentation": share}}))).describe()["training"]["loss"].clone()
    });
    assert!(usual == half && usual != none);
}

#[test]
fn what_cannot_be_a_corpus_or_use_one_is_refused() {
    let (one, corpus) = (dataset(&daily(&sales(30))), two_tables(None));
    let of = |other: Dataset, weights| Dataset::corpus(&[one.clone(), other], weights);
    assert_refused(Dataset::corpus(&[], None), ErrorKind::Argument, "at least one");
    assert_refused(of(one.clone(), Some(&[1.0])), ErrorKind::Argument, "2 tables but 1 weights");
    assert_refused(of(one.clone(), Some(&[1.0, f64::NAN])), ErrorKind::Argument, "table 2 of the corpus: its weight");
    assert_refused(of(corpus.clone(), None), ErrorKind::Argument, "corpus itself");
    let flat = of(dataset(&daily(&[5.0; 30])), None).unwrap();
    assert_refused(Trainer::new(&flat, &tiny(json!({}))), ErrorKind::Data, "table 2 of the corpus");
    assert_refused(Trainer::new(&corpus, &Config::default()), ErrorKind::Argument, "only lag_llama");
    let options = BacktestOptions::new(3);
    assert_refused(Backtest::new(&corpus, &tiny(json!({})), options), ErrorKind::Argument, "one table");
    let long = tiny(json!({"model": {"lags": 4000, "augmentation": 0.5}}));
    assert_refused(Trainer::new(&corpus, &long), ErrorKind::Config, "model.augmentation");
}

#[test]
fn a_backtest_of_a_model_trains_only_if_it_refits() {
    let (model, series) = (trained(&two_tables(None), &tiny(json!({}))), sales(40));
    let [plain, warm, full] = [Refit::None, Refit::Warm, Refit::Full].map(|refit| {
        let options = BacktestOptions::new(6).with_stride(3).with_refit(refit);
        let mut backtest = Backtest::from_model(&dataset(&numbered(&series)), model.config(), options, &model).unwrap();
        assert!(backtest.advance(0, 0).unwrap().is_done());
        (backtest.summary().unwrap()["steps"].clone(), floats(&backtest.forecasts().unwrap(), "forecast"))
    });
    let predicted =
        [34, 37].map(|len| floats(model.predict(&numbered(&series[..len]), None).unwrap().table(), "forecast"));
    assert_eq!(plain, (json!(0), predicted.concat()));
    assert!(warm.0 == 24 && warm.1[..3] == full.1[..3] && warm.1[3..] != full.1[3..] && warm.1 != plain.1);

    let with = |changes: &str| {
        let options = BacktestOptions::new(6).with_stride(3);
        Backtest::from_model(&dataset(&numbered(&series)), &model.config().with_json(changes)?, options, &model)
    };
    assert_refused(
        with(r#"{"train": {"learning_rate": 0.5}}"#),
        ErrorKind::Config,
        "only with a refit, but `train.lea",
    );
    assert!(with(r#"{"train": {"seed": 9}}"#).is_ok());
}

type Tensors = Vec<(String, Vec<usize>, Vec<u8>)>;

fn tensors_of(model: &Model) -> Tensors {
    let bytes = model.to_bytes().unwrap();
    let all = SafeTensors::deserialize(&bytes).unwrap().tensors().into_iter().filter(|(name, _)| name != "checksum");
    let mut all: Tensors = all.map(|(name, tensor)| (name, tensor.shape().to_vec(), tensor.data().to_vec())).collect();
    all.sort();
    all
}

fn import(config: &Config, tensors: &Tensors) -> ferrocast::Result<Model> {
    let views =
        tensors.iter().map(|(name, shape, data)| (name, TensorView::new(Dtype::F32, shape.clone(), data).unwrap()));
    Model::from_tensors(config, &safetensors::serialize(views, None).unwrap())
}

#[test]
fn tensors_make_the_same_model_or_are_refused_by_name() {
    let (config, table) = (tiny(json!({})), daily(&sales(50)));
    let model = trained(&dataset(&table), &config);
    let mut tensors = tensors_of(&model);
    let imported = Model::from_bytes(&import(&config, &tensors).unwrap().to_bytes().unwrap()).unwrap();
    let [own, same] = [&model, &imported].map(|model| csv(model.predict(&table, None).unwrap().table()));
    assert_eq!(own, same);
    assert_refused(import(&Config::default(), &tensors), ErrorKind::Config, "only lag_llama");
    assert_refused(Model::from_tensors(&config, b"PK"), ErrorKind::Format, "not a safetensors file");

    tensors[0].2[..4].copy_from_slice(&f32::NAN.to_le_bytes());
    assert_refused(import(&config, &tensors), ErrorKind::Format, "not finite: `block.0.attention_norm.gains`");
    tensors[0].1.reverse();
    tensors[1].0 = "stray".into();
    for words in ["missing: `block.0.attention_output.weights`", "is F32 [8, 1], not F32 [1, 8]", "unexpected: `stray`"]
    {
        assert_refused(import(&config, &tensors), ErrorKind::Format, words);
    }
}

/// With one block, a fixed scale and no spread, each step of a path is what a fresh forecast from there gives.
#[test]
fn a_path_feeds_its_own_values_and_times_back() {
    let config = tiny(json!({"model": {"scaling": "none", "normalization": "off", "horizon": 11}}));
    let mut series = noise(6, 30);
    let mut tensors = tensors_of(&trained(&dataset(&daily(&series)), &config));
    let bias = &mut tensors.iter_mut().find(|(name, ..)| name == "head.bias").unwrap().2;
    bias[4..8].copy_from_slice(&(-40f32).to_le_bytes());
    let model = import(&config, &tensors).unwrap();
    let forecast = |series: &[f64]| floats(model.predict(&daily(series), None).unwrap().table(), "forecast");
    let path = forecast(&series);
    path.iter().for_each(|_| series.push(forecast(&series)[0]));
    assert_near(&path, &series[30..], 1e-4);
    assert!(path.windows(2).any(|pair| (pair[0] - pair[1]).abs() > 0.01));
}

#[test]
fn the_settings_of_a_fit_do_not_misread_another_table() {
    let data = json!({"series": "store", "target": "sales", "duplicates": "sum", "decimal": ","});
    let shops = |key: &str, target: &str| {
        let keys = Column::text(key, (0..40).map(|row| ["a", "b"][row / 20]));
        Table::new(vec![keys, days((0..20).chain(0..20)), Column::floats(target, sales(40))]).unwrap()
    };
    let (own, config) = (shops("store", "sales"), tiny(json!({ "data": data })));
    let model = common::fit(&own, &config).unwrap().0;
    assert_eq!(floats(&common::parse("ds,y\n2024-01-01,10.000\n", model.config()), "y"), [10.0]);
    assert_refused(model.predict(&shops("shop", "sales"), None), ErrorKind::Data, "data.series");
    let mut fit = Trainer::new(&Dataset::new(&own, &config).unwrap(), &config).unwrap();
    assert_refused(fit.set_validation(&shops("store", "price")), ErrorKind::Data, "`sales`");

    // Months with one mistyped date are not days with gaps.
    let daily_model = common::fit(&daily(&sales(50)), &tiny(json!({}))).unwrap().0;
    let months: String = (0..60)
        .map(|at| format!("{}-{:02}-{:02},{at}\n", 2015 + at / 12, 1 + at % 12, 1 + 8 * i32::from(at == 38)))
        .collect();
    assert!(daily_model.predict(&common::parse(&format!("ds,y\n{months}"), &Config::default()), None).is_err());
}

#[test]
fn a_corpus_keeps_its_named_target_and_each_weight_columns_unit() {
    let table = |unit: f64| {
        let columns = [("y", noise(1, 40)), ("kw", sales(40)), ("w", vec![unit; 40])]
            .map(|(name, values)| Column::floats(name, values));
        Table::new([vec![days(0..40)], columns.into()].concat()).unwrap()
    };
    let config = tiny(json!({"data": {"target": "kw", "weight": "w"}}));
    let [even, uneven] = [1.0, 1024.0].map(|unit| {
        let parts = [unit, 1.0].map(|unit| Dataset::new(&table(unit), &config).unwrap());
        let model = trained(&Dataset::corpus(&parts, None).unwrap(), &config);
        floats(model.predict(&table(1.0), None).unwrap().table(), "forecast")
    });
    assert_near(&even, &[101.0; 3], 40.0);
    assert_eq!(even, uneven);
}

#[test]
fn idle_augmentation_and_short_histories_are_named() {
    let (model, warnings) = common::fit(&daily(&sales(50)), &tiny(json!({"model": {"frequency_mask": 0.9}}))).unwrap();
    assert_eq!(warnings[0].code, "no_augmentation");
    let options = BacktestOptions::new(3);
    let backtest = Backtest::from_model(&dataset(&daily(&sales(6))), model.config(), options, &model).unwrap();
    assert_eq!(backtest.warnings()[0].code, "short_series");
}
