//! A program for the first release. Later releases must build and run it unchanged.

use std::f64::consts::TAU;
use std::ops::Range;
use std::path::Path;

use ferrocast::*;

const DAYS: i64 = 140;
/// 2024-01-01, in days from 1970.
const START: i64 = 19_723;
const SETTINGS: &str = r#"{
    "data": {"time": "day", "target": "sales", "series": "store", "future": "price"},
    "model": {"horizon": 7, "quantiles": [0.1, 0.9]}
}"#;
const DESCENT: &str = r#"{"train": {"solver": "gradient", "epochs": 100, "learning_rate": 0.02, "seed": 1}}"#;

fn price(day: i64) -> f64 {
    (day * 7 % 11) as f64 / 5.0
}

fn truth(store: i64, day: i64) -> f64 {
    50.0 + 20.0 * store as f64 + 0.1 * day as f64 + 5.0 * (TAU * day as f64 / 7.0).sin() - 3.0 * price(day)
}

fn rows(days: Range<i64>, with_sales: bool) -> Result<Table> {
    let each = || (0..2).flat_map(|store| days.clone().map(move |day| (store, day)));
    let mut columns = vec![
        Column::text("store", each().map(|(store, _)| ["north", "south"][store as usize])),
        Column::times("day", each().map(|(_, day)| START + day).collect(), TimeUnit::Days, None)?,
        Column::floats("price", each().map(|(_, day)| price(day)).collect()),
    ];
    columns.extend(with_sales.then(|| Column::floats("sales", each().map(|(store, day)| truth(store, day)).collect())));
    Table::new(columns)
}

fn floats<'a>(table: &'a Table, name: &str) -> &'a [f64] {
    table.column(name).unwrap().as_floats().unwrap()
}

#[track_caller]
fn check(forecast: &Forecast) {
    let table = forecast.table();
    let names: Vec<&str> = table.columns().iter().map(Column::name).collect();
    assert_eq!((names, table.rows()), (vec!["store", "day", "forecast", "q0.1", "q0.9"], 14));
    assert_eq!(table.columns()[0].as_text().unwrap().last(), Some(Some("south")));
    let (days, unit, zone) = table.columns()[1].as_times().unwrap();
    assert_eq!((days[0], unit, zone), (START + DAYS, TimeUnit::Days, None));
    for (row, &value) in floats(table, "forecast").iter().enumerate() {
        assert!((value - truth(row as i64 / 7, DAYS + row as i64 % 7)).abs() < 1.5, "row {row} is {value}");
        assert!(floats(table, "q0.1")[row] <= floats(table, "q0.9")[row]);
    }
}

fn kind<T>(outcome: Result<T>) -> Option<ErrorKind> {
    outcome.err().map(|error: Error| error.kind())
}

#[test]
fn runs_unchanged() -> Result<()> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("frozen-v1");
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    let (config, future) = (Config::from_json(SETTINGS)?, rows(DAYS..DAYS + 7, false)?);
    assert_eq!(Config::from_json(&config.to_json())?, config);
    assert!(Config::json_schema().contains("horizon") && devices()[0]["name"] == "cpu");

    // Tables, through a file, through text and through Arrow.
    rows(0..DAYS, true)?.write(&folder.join("sales.parquet"))?;
    let (mut text, mut stream) = (Vec::new(), [0usize; 5]);
    Table::read(&folder.join("sales.parquet"), &config)?.write_csv(&mut text)?;
    let table = Table::from_reader(&text[..], "sales", &config)?;
    assert!(table.describe()["rows"] == 280 && table.warnings().is_empty());
    // SAFETY: an ArrowArrayStream is five pointers.
    let table = unsafe {
        table.to_arrow_stream(stream.as_mut_ptr().cast())?;
        Table::from_arrow_stream(stream.as_mut_ptr().cast())?
    };
    let dataset = Dataset::new(&table, &config)?;
    assert!(dataset.describe()["frequency"] == "D" && dataset.warnings().is_empty());
    assert_eq!(dataset.status().column("rows").unwrap().as_integers(), Some(&[DAYS, DAYS][..]));

    // A fit that is stepped, cancelled and resumed.
    let (descent, token) = (config.with_json(DESCENT)?, CancelToken::new());
    let mut trainer = Trainer::new(&dataset, &descent)?;
    trainer.set_cancel_token(Some(token.clone()));
    let Progress { phase, step, total_steps, total_epochs, loss, .. } = trainer.advance(5, 0)?;
    assert!((phase, step, total_epochs) == (Phase::Training, 5, 100) && total_steps > 5 && loss > 0.0);
    token.cancel();
    assert!(token.is_cancelled() && kind(trainer.advance(0, 0)) == Some(ErrorKind::Cancelled));
    token.reset();
    trainer.save_checkpoint(&folder.join("checkpoint"))?;
    let mut trainer = Trainer::resume(&dataset, &descent, &folder.join("checkpoint"))?;
    assert_eq!(trainer.progress().step, 5);
    while !trainer.advance(0, 10)?.is_done() {}
    assert!(trainer.history()?.rows() == 100 && trainer.range_test()?.rows() == 0 && trainer.status().rows() == 2);
    assert!(trainer.summary()["steps"] == total_steps && trainer.warnings().iter().all(|it| !it.code.is_empty()));
    let profile = Profile::from_json(&trainer.profile().to_json())?;
    let comparison: Comparison = profile.compare(&profile);
    assert!(comparison.slowdown() == 0.0 && comparison.summary()["actions"].is_array());

    // The model, saved and loaded.
    trainer.model()?.save(&folder.join("model"))?;
    let model = Model::from_bytes(&Model::load(&folder.join("model"))?.to_bytes()?)?;
    assert!(model.describe()["kind"] == "additive" && model.evaluate(&table)?["mae"].as_f64().unwrap() < 1.0);
    assert!(model.parameters()?.column("effect").is_some() && model.seasons()?.column("position").is_some());
    let forecast = model.predict(&table, Some(&future))?;
    check(&forecast);
    assert!(forecast.components(None)?.column("trend").is_some() && forecast.status()?.rows() == 2);
    assert!(forecast.history()?.rows() == 280 && forecast.warnings().is_empty());
    let mut warm = Trainer::warm(&dataset, &model.config_for(&table, model.config()), &model)?;
    assert_eq!(warm.advance(1, 0)?.step, 1);

    // A predictor, on a dataset on disk.
    let mut preparer = Preparer::new(&folder.join("store"), &config)?;
    preparer.add_table(&rows(0..100, true)?)?;
    preparer.finish()?;
    let mut preparer = Preparer::append(&folder.join("store"), &Config::default())?;
    preparer.add_table(&rows(100..DAYS, true)?)?;
    preparer.finish()?;
    let (stored, mut predictor) = (Dataset::open(&folder.join("store"))?, Predictor::new(&model, "")?);
    check(&predictor.predict(&table, Some(&future))?);
    check(&predictor.predict_dataset(&stored, Some(&future))?);
    let parts: Parts = predictor.predict_parts(&stored, Some(&future), 7)?;
    assert_eq!(parts.collect::<Result<Vec<Forecast>>>()?.len(), 2);
    assert_eq!(predictor.hindcast(&table)?.table().rows(), 280);

    // A backtest, a group of one, and a deep model.
    let options = BacktestOptions::new(14).with_stride(7).with_refit(Refit::Full);
    let mut backtest = Backtest::new(&dataset, &config, options)?;
    assert!(backtest.advance(0, 0)?.is_done());
    let summary = backtest.summary()?;
    assert!(summary["mae"].as_f64().unwrap() < 1.0 && summary["baseline"]["mae"].as_f64().unwrap() > 2.0);
    assert_eq!([backtest.forecasts()?, backtest.by_series()?, backtest.by_step()?].map(|it| it.rows()), [28, 2, 7]);
    let mut trainer = Trainer::new(&dataset.in_group(&Group::new(0, 1, |_| Ok(()))?)?, &descent)?;
    trainer.advance(0, 0)?;
    check(&trainer.model()?.predict(&table, Some(&future))?);
    let deep = config.with_json(r#"{"model": {"kind": "deepar", "lags": 14, "samples": 5}, "train": {"steps": 2}}"#)?;
    let mut trainer = Trainer::new(&dataset, &deep)?;
    trainer.advance(0, 0)?;
    assert_eq!(floats(&trainer.model()?.predict(&table, Some(&future))?.paths()?, "path_5").len(), 14);
    assert!(holidays("US", Some(2024..=2024))?.rows() >= 10 && holiday_regions()?.rows() > 100);

    assert!(Config::from_json(r#"{"model": {"horizn": 7}}"#).unwrap_err().message().contains("horizon"));
    assert_eq!(kind(config.with_json(r#"{"model": {"horizon": 0}}"#)), Some(ErrorKind::Config));
    assert_eq!(kind(model.predict(&table, None)), Some(ErrorKind::Data));
    assert_eq!(kind(Model::load(&folder.join("absent"))), Some(ErrorKind::NotFound));
    assert_eq!(kind(Model::from_bytes(b"no model")), Some(ErrorKind::Format));
    Ok(())
}
