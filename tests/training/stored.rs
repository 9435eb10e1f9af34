//! Model files of every format version still give the forecasts that they gave when written.

use std::path::Path;

use ferrocast::Model;

use super::common::{assert_near, csv, parse, values};
use super::floats;

#[test]
fn version_1() {
    check("additive.ferrocast", "forecast.csv");
    check("fleet.ferrocast", "fleet-forecast.csv");
}

fn check(model: &str, forecast: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/models/v1");
    let model = Model::load(&folder.join(model)).unwrap();
    let read = |name: &str| parse(&std::fs::read_to_string(folder.join(name)).unwrap(), model.config());
    let (forecast, expected) =
        (model.predict(&read("history.csv"), Some(&read("future.csv"))).unwrap(), read(forecast));
    for column in ["forecast", "q0.1", "q0.9"] {
        // Instruction sets round differently.
        assert_near(values(&forecast, column), &floats(&expected, column), 1e-3);
    }
    let keys_and_times =
        |table| csv(table).lines().map(|line| line.split(',').take(2).collect::<String>()).collect::<Vec<_>>();
    assert_eq!(keys_and_times(forecast.table()), keys_and_times(&expected));
}
