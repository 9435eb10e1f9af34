//! One iteration over many rows can outlast the host's patience. So iterations are written as
//! futures, which stop at each [`pause`] and go on from there when they are next polled. There is
//! no executor and no thread.

use std::future::poll_fn;
use std::task::Poll;

/// Lets the trainer look at its clock and its cancel token.
pub(in crate::train) async fn pause() {
    let mut paused = false;
    poll_fn(|_| if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}
