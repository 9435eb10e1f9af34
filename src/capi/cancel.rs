//! The cancel token handle.

use super::error::ferrocast_error;
use super::ffi::{free, give, guard, required};
use crate::CancelToken;

/// A flag by which any thread stops the trainers and backtests that watch it.
pub struct ferrocast_cancel_token(pub(super) CancelToken);

impl From<CancelToken> for ferrocast_cancel_token {
    fn from(inner: CancelToken) -> Self {
        Self(inner)
    }
}

/// Makes a token that is not cancelled.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_cancel_token_new(out: Option<&mut *mut ferrocast_cancel_token>) -> *mut ferrocast_error {
    give(out, || Ok(CancelToken::new()))
}

/// Makes running and later calls to `advance` and `fit` return FERROCAST_ERROR_CANCELLED. With a token that
/// is not NULL, it is safe in a signal handler.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_cancel_token_cancel(token: Option<&ferrocast_cancel_token>) -> *mut ferrocast_error {
    guard(|| required(token, "token").map(|token| token.0.cancel()))
}

/// Clears the flag, so that the work can carry on from where it stopped.
#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_cancel_token_reset(token: Option<&ferrocast_cancel_token>) -> *mut ferrocast_error {
    guard(|| required(token, "token").map(|token| token.0.reset()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrocast_cancel_token_free(token: Option<Box<ferrocast_cancel_token>>) {
    free(token);
}
