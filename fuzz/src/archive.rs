//! Mutations of model files and checkpoints that leave their container sound.

use libfuzzer_sys::fuzzer_mutate;
use serde_json::Value;

use crate::forgery::{self, Forgery};
use crate::json::{self, Random};

/// Where the settings stand in a single fit's file, or in a fleet's.
pub fn settings(forgery: &mut Forgery) -> Option<&mut Value> {
    let places = ["/0/contents/blueprint/config", "/0/contents/config"];
    let place = places.into_iter().find(|place| forgery.contents.pointer(place).is_some())?;
    forgery.contents.pointer_mut(place)
}

pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = Random(seed.into());
    let Some(mut forgery) = Forgery::of(&data[..size]).filter(|_| random.below(30) > 0) else {
        return fuzzer_mutate(data, size, max_size);
    };
    match (random.below(20), settings(&mut forgery)) {
        (0, _) => json::change(&mut forgery.header, &mut random),
        (1, _) => {
            let odd = [f32::NAN, f32::INFINITY, f32::MAX, f32::MIN, -1.0, 1e-44][random.below(6)];
            let first = random.below(forgery.floats.len() / 4);
            let values = forgery.floats.as_chunks_mut().0.iter_mut().skip(first);
            values.take(1 << random.below(8)).for_each(|value| *value = odd.to_le_bytes());
        }
        (2..5, Some(config)) => json::change_setting(config, &["data", "model", "model", "train"], &mut random),
        (5..11, _) => {
            let place = random.pick(forgery::numbers(&forgery.contents)).unwrap_or_default();
            json::change(forgery.contents.pointer_mut(&place).unwrap(), &mut random);
        }
        _ => json::change(&mut forgery.contents, &mut random),
    }
    json::put(&forgery.into_bytes(), data, max_size)
}
