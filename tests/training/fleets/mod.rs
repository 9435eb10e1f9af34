//! Fleets, held against plain fits of their series, one at a time.

mod control;
mod faults;

use ferrocast::{Backtest, BacktestOptions, Config, Forecast, Model, Predictor, Refit};
use serde_json::json;

use super::common::{assert_near, config, csv, fit, values};
use super::*;

/// A series' key, first day and values.
type Store = (&'static str, usize, Vec<f64>);

/// Three lie on the same steps, one of them with holes. One starts later, and one is shorter.
fn stores() -> Vec<Store> {
    let store = |seed: u64, len: usize| -> Vec<f64> {
        let size = 10f64.powi(seed as i32 - 2);
        sales(len).iter().zip(noise(seed, len)).map(|(sales, noise)| size * (sales + 2.0 * noise)).collect()
    };
    let mut holes = store(3, 90);
    (holes[7], holes[40], holes[41]) = (f64::NAN, f64::NAN, 9e3);
    vec![
        ("a", 0, store(1, 90)),
        ("b", 0, store(2, 90)),
        ("c", 0, holes),
        ("d", 9, store(4, 90)),
        ("e", 0, store(5, 61)),
    ]
}

/// The `rows` of each store, with covariates that differ from store to store.
fn rows_of(stores: &[Store], rows: impl Fn(usize) -> std::ops::Range<usize>) -> Table {
    let all = || stores.iter().flat_map(|store| rows(store.2.len()).map(move |row| (store, row)));
    let code = |(store, row): (&Store, usize)| row * usize::from(store.0.as_bytes()[0]) % 13;
    Table::new(vec![
        Column::text("unique_id", all().map(|(store, _)| store.0)),
        days(all().map(|(store, row)| store.1 + row)),
        Column::floats("y", all().map(|(store, row)| store.2.get(row).copied().unwrap_or(f64::NAN)).collect()),
        Column::floats("price", all().map(|it| code(it) as f64).collect()),
        Column::text("promo", all().map(|it| ["no", "yes", "no"][code(it) % 3])),
    ])
    .unwrap()
}

fn table(stores: &[Store]) -> Table {
    rows_of(stores, |len| 0..len)
}

fn fleet_config(settings: &Value) -> Config {
    config(json!({"model": {"horizon": 4}, "train": {"per_series": true}})).with_json(&settings.to_string()).unwrap()
}

/// A fleet's settled settings, for one model.
fn plain_config(fleet: &Model) -> Config {
    let jumps = fleet.describe()["architecture"]["additive"]["jumps"] == true;
    let trend = if jumps { json!({"growth": "discontinuous", "changepoint_range": 1}) } else { json!({}) };
    let changes = json!({"model": trend, "train": {"per_series": false}, "run": {"threads": 1}});
    fleet.config().with_json(&changes.to_string()).unwrap()
}

fn predict(model: &Model, stores: &[Store]) -> Forecast {
    let needs_future = model.describe()["config"]["data"]["future"][0].is_string();
    model.predict(&table(stores), needs_future.then(|| rows_of(stores, |len| len..len + 4)).as_ref()).unwrap()
}

fn texts(table: &Table, name: &str) -> Vec<String> {
    table.column(name).unwrap().as_text().unwrap().map(|text| text.unwrap_or("").to_owned()).collect()
}

/// The values of one store in a column.
fn of_store(table: &Table, column: &str, key: &str) -> Vec<f64> {
    let rows = floats(table, column).into_iter().zip(texts(table, "unique_id"));
    rows.filter(|(_, own)| own == key).map(|(value, _)| value).collect()
}

fn every_setting() -> Vec<Value> {
    let brief = json!({"steps": 8, "batch_size": 8, "learning_rate": 0.01});
    let deep = |model: Value| json!({"model": model, "train": brief});
    vec![
        json!({}),
        json!({"model": {"quantiles": [0.1, 0.9], "holidays": "US", "growth": "linear"}}),
        json!({"model": {"trend_penalty": 0.01}, "train": {"loss": "mae", "recent_weight": 5}}),
        json!({"data": {"future": ["price", "promo"]}, "model": {"quantiles": [0.8], "normalization_sharing": "local"}}),
        json!({"data": {"weight": "price"}}),
        json!({"model": {"quantiles": [0.2, 0.8], "intervals": "conformal"}}),
        json!({"model": {"seasonality_mode": "multiplicative"}, "train": {"epochs": 3}}),
        json!({"data": {"past": "price"}, "model": {"lags": 7, "ar_layers": [4]}, "train": brief}),
        deep(json!({"kind": "dlinear"})),
        json!({"data": {"future": "promo"}, "model": {"kind": "nhits", "lags": 14, "hidden_size": 4}, "train": brief}),
        deep(json!({"kind": "deepar", "hidden_size": 4, "samples": 5, "quantiles": [0.9]})),
        deep(json!({"kind": "tft", "lags": 7, "hidden_size": 4})),
        deep(json!({"kind": "lag_llama", "lags": 4, "hidden_size": 8, "layers": 1, "lag_steps": [1, 7], "samples": 3})),
    ]
}

#[test]
fn each_model_is_the_plain_fit_of_its_series_in_any_company() {
    let stores = stores();
    for settings in every_setting() {
        let config = fleet_config(&settings).with_json(r#"{"run": {"threads": 3}}"#).unwrap();
        let fleet = fit(&table(&stores), &config).unwrap().0;
        let bytes = fleet.to_bytes().unwrap();
        let serial = fit(&table(&stores), &config.with_json(r#"{"run": {"threads": 1}}"#).unwrap()).unwrap().0;
        assert!(serial.to_bytes().unwrap() == bytes, "{settings}");
        let together = predict(&Model::from_bytes(&bytes).unwrap(), &stores);
        assert_eq!(texts(&together.status().unwrap(), "status"), ["ok"; 5], "{settings}");

        for store in stores.chunks(1) {
            let [alone, plain] =
                [&config, &plain_config(&fleet)].map(|it| predict(&fit(&table(store), it).unwrap().0, store));
            for name in plain.table().columns()[2..].iter().map(Column::name) {
                let (found, expected) = (of_store(together.table(), name, store[0].0), values(&plain, name));
                assert_eq!(found, values(&alone, name), "{settings}");
                assert_near(&found, expected, if name == "forecast" { 0.0 } else { 1e-4 * expected[0].abs() });
            }
        }
    }
}

#[test]
fn backtests_hindcasts_and_scores_are_those_of_the_plain_fits() {
    let mut stores = stores();
    stores[1].2[..80].fill(3.0);
    let lagged = json!({"model": {"lags": 7, "quantiles": [0.9]}, "train": {"steps": 20, "learning_rate": 0.01}});
    for (settings, refit) in [(json!({}), Refit::None), (json!({}), Refit::Full), (lagged, Refit::Warm)] {
        let run = |stores: &[Store], config: &Config| {
            let (table, options) = (table(stores), BacktestOptions::new(10).with_stride(3).with_refit(refit));
            let mut backtest = Backtest::new(&Dataset::new(&table, config).unwrap(), config, options).unwrap();
            while !backtest.advance(2, 0).unwrap().is_done() {}
            let model = fit(&table, config).unwrap().0;
            let hindcast = Predictor::new(&model, "").unwrap().hindcast(&table).unwrap();
            ([backtest.forecasts().unwrap(), hindcast.table().clone()], model.evaluate(&table).unwrap(), model)
        };
        let (tables, score, fleet) = run(&stores, &fleet_config(&settings));
        let mut errors = 0.0;
        for store in stores.chunks(1) {
            let (plain, own, _) = run(store, &plain_config(&fleet));
            for (table, plain) in tables.iter().zip(&plain) {
                assert_eq!(of_store(table, "forecast", store[0].0), floats(plain, "forecast"), "{settings}");
            }
            errors += own["mae"].as_f64().unwrap() * own["windows"].as_f64().unwrap();
        }
        assert_near(&[score["mae"].as_f64().unwrap() * score["windows"].as_f64().unwrap() / errors], &[1.0], 1e-12);
    }
}

#[test]
fn components_add_up_and_parameters_name_their_series() {
    let mut stores = stores();
    stores.extend([("no week", 0, sales(9)), ("tiny", 0, vec![1.0, 4.0])]);
    let fleet = fit(&table(&stores), &fleet_config(&json!({"model": {"quantiles": [0.9]}}))).unwrap().0;
    let forecast = predict(&fleet, &stores);
    let terms = forecast.components(None).unwrap();
    let names: Vec<&str> = terms.columns()[3..].iter().map(Column::name).collect();
    assert_eq!(names, ["trend", "season_weekly", "fallback"]);
    let sum = |row: usize| names.iter().map(|name| floats(&terms, name)[row]).sum::<f64>();
    let shares: Vec<f64> = values(&forecast, "forecast").iter().enumerate().map(|(row, all)| sum(row) / all).collect();
    assert_near(&shares, &[1.0; 28], 1e-5);
    assert_eq!(of_store(&terms, "season_weekly", "no week"), [0.0; 4]);
    let above = of_store(&forecast.components(Some(0.9)).unwrap(), "fallback", "tiny")[0];
    assert_near(&[4.0 + above], &of_store(forecast.table(), "q0.9", "tiny")[..1], 1e-12);

    let plain = fit(&table(&stores[3..4]), &plain_config(&fleet)).unwrap().0;
    for (all, own) in [(fleet.parameters(), plain.parameters()), (fleet.seasons(), plain.seasons())] {
        let all = all.unwrap();
        let rows = floats(&all, "value").into_iter().zip(texts(&all, "series")).filter(|(_, series)| series == "d");
        assert_near(&rows.map(|(value, _)| value).collect::<Vec<_>>(), &floats(&own.unwrap(), "value"), 1e-3);
    }
}

#[test]
fn paths_and_explanations_are_those_of_the_plain_fits() {
    let (mut stores, settings) = (stores(), every_setting());
    stores.push(("tiny", 0, vec![1.0, 4.0]));
    type Detail = fn(&Forecast) -> ferrocast::Result<Table>;
    let details: [(usize, Detail, &str); 3] = [
        (10, Forecast::paths, "path_2"),
        (11, Forecast::importances, "importance"),
        (11, Forecast::attention, "attention"),
    ];
    for (setting, detail, column) in details {
        let fleet = fit(&table(&stores), &fleet_config(&settings[setting])).unwrap().0;
        let plain = fit(&table(&stores[4..5]), &plain_config(&fleet)).unwrap().0;
        let expected = floats(&detail(&predict(&plain, &stores[4..5])).unwrap(), column);
        assert_eq!(of_store(&detail(&predict(&fleet, &stores)).unwrap(), column, "e"), expected);
    }
}

#[test]
fn the_automatic_trend_of_a_short_series_starts_from_its_latest_level() {
    let shifted: Vec<f64> =
        noise(7, 60).iter().zip(0..).map(|(noise, day)| noise + if day < 49 { 20.0 } else { 50.0 }).collect();
    let stores = [("a", 0, shifted)];
    let error = |settings: Value| {
        let forecast = predict(&fit(&table(&stores), &fleet_config(&settings)).unwrap().0, &stores);
        values(&forecast, "forecast").iter().map(|value| (value - 50.0).abs()).sum::<f64>() / 4.0
    };
    let (automatic, linear) = (error(json!({})), error(json!({"model": {"growth": "linear"}})));
    assert!(automatic < 3.0 && automatic < linear, "{automatic} and {linear}");
}

#[test]
fn the_file_grows_by_little_more_than_each_models_weights() {
    let size = |count: usize| {
        let (keys, values): (Vec<String>, _) = ((0..count).map(|key| key.to_string()).collect(), sales(100));
        let series: Vec<(&str, &[f64])> = keys.iter().map(|key| (&**key, &values[..])).collect();
        let fleet = fit(&panel(&series), &fleet_config(&json!({}))).unwrap().0;
        (fleet.to_bytes().unwrap().len(), fleet.describe()["parameters"].as_u64().unwrap() as usize)
    };
    let ((few, few_weights), (many, many_weights)) = (size(2), size(102));
    assert!(many - few < 4 * (many_weights - few_weights) + 100 * 100, "{few} and {many} bytes");
}

#[test]
fn a_long_series_has_the_plain_trend_beside_a_short_one() {
    let stores = [("long", 0, sales(366)), ("short", 0, sales(365))];
    let fleet = predict(&fit(&table(&stores), &fleet_config(&json!({}))).unwrap().0, &stores);
    for (store, trend) in stores.chunks(1).zip([json!({}), json!({"growth": "discontinuous", "changepoint_range": 1})])
    {
        let plain = fleet_config(&json!({"model": trend, "train": {"per_series": false}}));
        let expected = predict(&fit(&table(store), &plain).unwrap().0, store);
        assert_eq!(of_store(fleet.table(), "forecast", store[0].0), values(&expected, "forecast"));
    }
}

#[test]
fn a_dataset_on_disk_gives_the_fleet_and_the_forecast_of_its_table() {
    let (folder, stores) = (tempfile::tempdir().unwrap(), [stores(), vec![("tiny", 0, vec![1.0, 4.0])]].concat());
    let config = fleet_config(&json!({"data": {"future": ["price", "promo"]}}));
    let mut preparer = ferrocast::Preparer::new(&folder.path().join("sales"), &config).unwrap();
    preparer.add_table(&table(&stores)).unwrap();
    let dataset = preparer.finish().unwrap();
    let fleet = Model::from_bytes(&finish(Trainer::new(&dataset, &config).unwrap())).unwrap();

    let future = rows_of(&stores[1..], |len| len..len + 4);
    let whole = fit(&table(&stores), &config).unwrap().0.predict(&table(&stores), Some(&future)).unwrap();
    let (expected, mut lines) = (csv(&whole.components(None).unwrap()), Vec::new());
    for part in Predictor::new(&fleet, "").unwrap().predict_parts(&dataset, Some(&future), 4).unwrap() {
        let text = csv(&part.unwrap().components(None).unwrap());
        assert_eq!(text.lines().next(), expected.lines().next());
        lines.extend(text.lines().skip(1).map(str::to_owned));
    }
    assert_eq!(lines, expected.lines().skip(1).collect::<Vec<_>>());
}
