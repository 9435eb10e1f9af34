//! A dataset on disk, which is then fitted, forecast or appended to. An input is the manifest's header on one line, the
//! rest of the manifest, the values, and their size in two bytes. See docs/compatibility.md.
#![no_main]

use std::fs;
use std::path::Path;

use ferrocast::{Dataset, Predictor, Preparer, Result, Trainer};
use ferrocast_fuzz::{faults, forgery, jobs, json, seeds};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use serde_json::{Value, json};

const MANIFEST: &str = "ferrocast.manifest";
const LEAD: &[u8] = b"FERRODAT\x01\0\0\0";

fn values_name(header: &Value) -> String {
    format!("ferrocast.values.{}", header["generation"].as_u64().unwrap_or(0))
}

fn write_seeds() {
    let sections = [
        json!({"target": "y"}),
        json!({"static": "region", "past": "heat", "future": "promo", "weight": "weight"}),
        json!({"target": ["y", "heat"], "series": ["unique_id", "region"], "duplicates": "mean", "timezone": "Asia/Tokyo"}),
    ];
    let seed = |data| {
        let config = jobs::confined(json!({"data": data}).to_string().as_bytes()).unwrap();
        let folder = jobs::empty_folder("dataset");
        let mut preparer = Preparer::new(&folder, &config).unwrap();
        preparer.add_table(&jobs::history_and_future(&seeds::daily_panel(), &config).unwrap().0).unwrap();
        preparer.finish().unwrap();
        let manifest = fs::read(folder.join(MANIFEST)).unwrap();
        let (length, rest) = manifest[LEAD.len()..].split_first_chunk().unwrap();
        let (header, rest) = rest.split_at(usize::from_le_bytes(*length));
        let values = fs::read(folder.join(values_name(&serde_json::from_slice(header).unwrap()))).unwrap();
        [header, b"\n", rest, &values, &(values.len() as u16).to_le_bytes()].concat()
    };
    seeds::write("dataset", sections.map(seed));
}

/// Gives each plane the checksum and the count of missing values that its cells have, as far as they can be found.
fn repair(header: &Value, rest: &mut [u8], values: &[u8]) -> Option<()> {
    let (schema, keys) = (&header["schema"], header["keys"].as_u64()? as usize);
    let varying = schema["covariates"].as_array()?.iter().filter(|covariate| covariate["role"] != "static").count();
    let planes = schema["targets"].as_array()?.len() + usize::from(!schema["weight"].is_null()) + varying;
    let (spans, digests) =
        rest.split_at_mut_checked(keys.checked_mul(32)?).filter(|_| header["data"]["duplicates"] == "error")?;
    let mut digests = digests.as_chunks_mut::<8>().0.iter_mut();
    for span in spans.chunks(32) {
        let [offset, len, room] = [8, 24, 28].map(|at| u32::from_le_bytes(*span[at..].first_chunk().unwrap()) as usize);
        for plane in 0..planes {
            let cells = values.get(8 * (offset + plane * room)..)?.get(..8 * len)?;
            let missing = cells.as_chunks().0.iter().filter(|cell| f64::from_le_bytes(**cell).is_nan()).count();
            *digests.next()? = (u64::from(crc32fast::hash(cells)) | (missing as u64) << 32).to_le_bytes();
        }
    }
    Some(())
}

fn lay_out(input: &[u8], folder: &Path) -> Option<()> {
    let (line, rest) = json::split(input);
    let (rest, size) = rest.split_last_chunk()?;
    let (rest, values) = rest.split_at(rest.len().checked_sub(u16::from_le_bytes(*size).into())?);
    let (header, mut rest) = (serde_json::from_slice(line).unwrap_or_default(), rest.to_vec());
    repair(&header, &mut rest, values);
    let manifest = forgery::sealed(&[LEAD, &line.len().to_le_bytes(), line, &rest].concat());
    fs::write(folder.join(MANIFEST), manifest)
        .and_then(|()| fs::write(folder.join(values_name(&header)), values))
        .unwrap();
    Some(())
}

fn run(input: &[u8]) -> Result<()> {
    let folder = jobs::empty_folder("dataset");
    lay_out(input, &folder);
    let (dataset, choice) = (Dataset::open(&folder)?, crc32fast::hash(input));
    dataset.describe();
    jobs::show([Ok(dataset.status())]);
    let settings =
        json!({"model": {"lags": 2}, "train": {"steps": 1, "learning_rate": 0.1, "per_series": choice % 4 == 1}});
    let config = jobs::confined(settings.to_string().as_bytes()).unwrap();
    if choice % 4 == 0 {
        let mut preparer = Preparer::append(&folder, &config)?;
        let rows =
            "unique_id,ds,y,promo,heat,region,weight\nnorth,2024-01-26,1,new,2,a,0\nwest,2024-01-02,1,on,2,c,1\n";
        preparer.add_reader(rows.as_bytes(), "the new rows")?;
        return preparer.finish()?.verify();
    }
    let model = jobs::train(&mut Trainer::new(&dataset, &config)?, 2)?;
    jobs::explain(&Predictor::new(&model, jobs::ONE_THREAD)?.predict_dataset(&dataset, None)?);
    Ok(())
}

fuzz_target!(init: write_seeds(), |input: &[u8]| faults::watch(input, || _ = jobs::checked(run(input))));
fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| {
    json::mutate_job(data, size, max, seed, &[], 4)
});
