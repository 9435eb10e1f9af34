//! A checkpoint, from which a fit goes on.
#![no_main]

use std::fs;

use ferrocast::{Dataset, Result, Trainer};
use ferrocast_fuzz::forgery::{self, Forgery};
use ferrocast_fuzz::{archive, faults, jobs, seeds};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fn write_seeds() {
    let path = jobs::scratch("saved");
    let checkpoint = |trainer: Trainer| trainer.save_checkpoint(&path).map(|()| fs::read(&path).unwrap()).unwrap();
    seeds::write("checkpoint", seeds::trainers().map(checkpoint));
}

fn run(input: &[u8]) -> Result<()> {
    // Any other settings than the checkpoint's own are refused at once.
    let own = Forgery::of(input).and_then(|mut forgery| Some(archive::settings(&mut forgery)?.to_string()));
    let config = own.and_then(|own| jobs::confined(own.as_bytes())).or(jobs::confined(b"")).unwrap();
    let (history, future) = jobs::history_and_future(&seeds::daily_panel(), &config)?;
    let path = jobs::scratch("saved");
    fs::write(&path, forgery::sealed(input)).unwrap();
    let mut trainer = Trainer::resume(&Dataset::new(&history, &config)?, &config, &path)?;
    jobs::predict(&jobs::train(&mut trainer, 5)?, &history, &future).map(drop)
}

fuzz_target!(init: write_seeds(), |input: &[u8]| faults::watch(input, || _ = jobs::checked(run(input))));
fuzz_mutator!(|data: &mut [u8], size: usize, max: usize, seed: u32| { archive::mutate(data, size, max, seed) });
