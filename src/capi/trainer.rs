//! The trainer handle.

use std::ffi::{c_char, c_void};

use super::cancel::ferrocast_cancel_token;
use super::config::parse;
use super::dataset::ferrocast_dataset;
use super::error::ferrocast_error;
use super::exclusive::Exclusive;
use super::ffi::{CText, free, give, give_text, guard, json, required, shared, write_struct};
use super::model::ferrocast_model;
use super::progress::{ferrocast_callback, ferrocast_progress, fit, report};
use super::table::ferrocast_table;
use crate::Trainer;

/// A fit in progress, which the host advances. Exclusive.
pub struct ferrocast_trainer(Exclusive<Trainer>);

impl From<Trainer> for ferrocast_trainer {
    fn from(inner: Trainer) -> Self {
        Self(Exclusive::new("trainer", inner))
    }
}

/// Starts a fit. It returns quickly: all the work is done in ferrocast_trainer_advance.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_trainer_new(
    dataset: Option<&ferrocast_dataset>,
    config: CText,
    out: Option<&mut *mut ferrocast_trainer>,
) -> *mut ferrocast_error {
    give(out, || Trainer::new(&required(dataset, "dataset")?.0, &parse(&config)?))
}

/// Starts a fit from the weights of `model`, with its configuration and `changes` on top. Make the dataset
/// with ferrocast_model_dataset.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_trainer_warm(
    dataset: Option<&ferrocast_dataset>,
    changes: CText,
    model: Option<&ferrocast_model>,
    out: Option<&mut *mut ferrocast_trainer>,
) -> *mut ferrocast_error {
    give(out, || {
        let model = &required(model, "model")?.0;
        Trainer::warm(&required(dataset, "dataset")?.0, &model.config().with_json(changes.settings("changes")?)?, model)
    })
}

/// Carries on exactly from the checkpoint at `path`, which must come from the same data and configuration.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_trainer_resume(
    dataset: Option<&ferrocast_dataset>,
    config: CText,
    path: CText,
    out: Option<&mut *mut ferrocast_trainer>,
) -> *mut ferrocast_error {
    give(out, || Trainer::resume(&required(dataset, "dataset")?.0, &parse(&config)?, path.path()?))
}

/// Makes the trainer watch `token`, or no token if it is NULL. The token's handle may be freed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_trainer_set_cancel_token(
    trainer: *mut ferrocast_trainer,
    token: Option<&ferrocast_cancel_token>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let trainer = unsafe { shared(trainer) };
    guard(|| {
        required(trainer, "trainer")?.0.change(|trainer| {
            trainer.set_cancel_token(token.map(|token| token.0.clone()));
            Ok(())
        })
    })
}

/// Validates on every window of `table` after each epoch, in place of steps that train.validation holds out. Call it
/// before the first advance, and again with the same table after ferrocast_trainer_resume.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_trainer_set_validation(
    trainer: *mut ferrocast_trainer,
    table: Option<&ferrocast_table>,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let trainer = unsafe { shared(trainer) };
    guard(|| required(trainer, "trainer")?.0.change(|trainer| trainer.set_validation(&required(table, "table")?.table)))
}

/// Trains for at most `max_steps` steps and about `max_ms` milliseconds; 0 is no limit. Call it until the phase
/// is FERROCAST_PHASE_DONE. `progress` may be NULL; otherwise set its `size`, and a success fills the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_trainer_advance(
    trainer: *mut ferrocast_trainer,
    max_steps: u64,
    max_ms: u64,
    progress: *mut ferrocast_progress,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let trainer = unsafe { shared(trainer) };
    let advance = || required(trainer, "trainer")?.0.change(|trainer| trainer.advance(max_steps, max_ms));
    // SAFETY: the host passes NULL or a struct that starts with its size.
    guard(|| unsafe { report(progress, advance) })
}

/// Trains to the end. `callback`, which may be NULL, gets `context` ten times a second and once at the end.
/// If it stops the fit early, the result is FERROCAST_ERROR_CANCELLED and the trainer can carry on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_trainer_fit(
    trainer: *mut ferrocast_trainer,
    callback: ferrocast_callback,
    context: *mut c_void,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let trainer = unsafe { shared(trainer) };
    guard(|| {
        let trainer = &required(trainer, "trainer")?.0;
        let advance = |max_ms| trainer.change(|trainer| trainer.advance(0, max_ms));
        fit(callback, context, advance, || trainer.change(Trainer::cancel_other_ranks))
    })
}

/// How far training has come. Set `progress->size` first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_trainer_progress(
    trainer: Option<&ferrocast_trainer>,
    progress: *mut ferrocast_progress,
) -> *mut ferrocast_error {
    let current = || required(trainer, "trainer")?.0.read(|trainer| Ok(trainer.progress().into()));
    // SAFETY: the host passes NULL or a struct that starts with its size.
    guard(|| unsafe { write_struct(progress, "progress", current) })
}

/// A copy of the model as it stands, at any point in the fit. After FERROCAST_ERROR_DIVERGED it has the last
/// good weights.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_trainer_model(
    trainer: Option<&ferrocast_trainer>,
    out: Option<&mut *mut ferrocast_model>,
) -> *mut ferrocast_error {
    give(out, || required(trainer, "trainer")?.0.read(Trainer::model))
}

/// Writes all that ferrocast_trainer_resume needs. A failure leaves an older file whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrocast_trainer_save_checkpoint(
    trainer: *mut ferrocast_trainer,
    path: CText,
) -> *mut ferrocast_error {
    // SAFETY: the host passes NULL or a live handle.
    let trainer = unsafe { shared(trainer) };
    guard(|| required(trainer, "trainer")?.0.change(|trainer| trainer.save_checkpoint(path.path()?)))
}

/// The warnings so far, the dataset's included, as a JSON array of {code, message}.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_trainer_warnings(
    trainer: Option<&ferrocast_trainer>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || required(trainer, "trainer")?.0.read(|trainer| Ok(json(trainer.warnings()))))
}

/// A row for each series, which says how the fit treats it.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_trainer_status(
    trainer: Option<&ferrocast_trainer>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(trainer, "trainer")?.0.read(|trainer| Ok(trainer.status())))
}

/// A row for each epoch: epoch, step, seconds, learning_rate, loss, validation_loss, and the errors that were measured.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_trainer_history(
    trainer: Option<&ferrocast_trainer>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(trainer, "trainer")?.0.read(Trainer::history))
}

/// The range test's curve: learning_rate, loss, smoothed. It has no rows if the learning rate was given.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_trainer_range_test(
    trainer: Option<&ferrocast_trainer>,
    out: Option<&mut *mut ferrocast_table>,
) -> *mut ferrocast_error {
    give(out, || required(trainer, "trainer")?.0.read(Trainer::range_test))
}

/// The fit so far, as a JSON object.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_trainer_summary(
    trainer: Option<&ferrocast_trainer>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || required(trainer, "trainer")?.0.read(|trainer| Ok(json(trainer.summary()))))
}

/// Where the time went, as JSON that Perfetto also opens as a trace. See ferrocast_profile_text.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_trainer_profile(
    trainer: Option<&ferrocast_trainer>,
    out: Option<&mut *mut c_char>,
) -> *mut ferrocast_error {
    give_text(out, || required(trainer, "trainer")?.0.read(|trainer| Ok(trainer.profile().to_json())))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_trainer_free(trainer: Option<Box<ferrocast_trainer>>) {
    free(trainer);
}
