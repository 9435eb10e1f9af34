//! The Rust side of check.py, which describes the arguments and the output.

use std::path::Path;
use std::{env, fs};

use ferrocast::{Config, Dataset, Model, Table, TimeUnit, Trainer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [mode, history, future, settings, saved] = arguments.as_slice() else {
        return Err("usage: parity fit|load HISTORY FUTURE CONFIG MODEL".into());
    };
    let config = Config::from_json(&fs::read_to_string(settings)?)?;
    let (history, future) = (Table::read(Path::new(history), &config)?, Table::read(Path::new(future), &config)?);
    let model = if mode == "fit" {
        let mut trainer = Trainer::new(&Dataset::new(&history, &config)?, &config)?;
        trainer.advance(0, 0)?;
        let model = trainer.model()?;
        model.save(Path::new(saved))?;
        model
    } else {
        Model::load(Path::new(saved))?
    };

    let forecast = model.predict(&history, Some(&future))?;
    let [keys, times, numbers @ ..] = forecast.table().columns() else { return Err("too few columns".into()) };
    let terms = forecast.components(None)?;
    let (ticks, unit, _) = times.as_times().ok_or("no times")?;
    let per_second = TimeUnit::Seconds.nanos() / unit.nanos();
    for (row, key) in keys.as_text().ok_or("no keys")?.enumerate() {
        print!("{},{}", key.unwrap_or_default(), ticks[row] / per_second);
        for column in numbers.iter().chain(&terms.columns()[3..]) {
            print!(",{}", column.as_floats().ok_or("no numbers")?[row]);
        }
        println!();
    }
    Ok(())
}
