//! A model file, which is then used.
#![no_main]

use ferrocast::{Model, Result};
use ferrocast_fuzz::{archive, faults, forgery, jobs, seeds};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fn write_seeds() {
    seeds::write("model", seeds::trainers().map(|trainer| trainer.model().unwrap().to_bytes().unwrap()));
}

fn run(input: &[u8]) -> Result<()> {
    let model = Model::from_bytes(&forgery::sealed(input))?;
    model.to_bytes()?;
    let (history, future) = jobs::history_and_future(&seeds::daily_panel(), model.config())?;
    jobs::examine(&model, &history, &future, crc32fast::hash(&input[..input.len() - 4]))
}

fuzz_target!(init: write_seeds(), |input: &[u8]| faults::watch(input, || _ = jobs::checked(run(input))));
fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| { archive::mutate(data, size, max, seed) });
