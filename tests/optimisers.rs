//! Optimisers, schedules, losses, clipping and accumulation beside PyTorch's, without installing it.
//! tests/peers/pytorch_fits.py records the expected values.

use ferrocast::{Column, Config, Dataset, Table, Trainer};
use serde_json::{Value, from_value, json};

#[test]
fn fits_of_100_steps_follow_pytorch() {
    let record: Value = serde_json::from_str(include_str!("data/pytorch.json")).unwrap();
    let series: Vec<f64> = from_value(record["series"].clone()).unwrap();
    let steps: Vec<usize> = from_value(record["steps"].clone()).unwrap();
    let times = Column::integers("ds", (0..series.len() as i64).collect());
    let table = Table::new(vec![times, Column::floats("y", series)]).unwrap();
    let shared = Config::from_json(&record["config"].to_string()).unwrap();

    for (name, case) in record["cases"].as_object().unwrap() {
        let config = shared.with_json(&json!({"train": case["train"]}).to_string()).unwrap();
        let mut trainer = Trainer::new(&Dataset::new(&table, &config).unwrap(), &config).unwrap();
        assert!(trainer.advance(0, 0).unwrap().is_done());
        // Every step sees all the windows, so the history has a row for each.
        let history = trainer.history().unwrap();
        for column in ["learning_rate", "loss"] {
            let values = history.column(column).unwrap().as_floats().unwrap();
            for (index, &step) in steps.iter().enumerate() {
                let (ours, expected) = (values[step - 1], case[column][index].as_f64().unwrap());
                let near = (ours - expected).abs() <= 1e-5 * expected;
                assert!(near, "{name}: the {column} at step {step} is {ours}, and PyTorch's is {expected}");
            }
        }
    }
}
