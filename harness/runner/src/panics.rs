//! A panic must not keep a cluster from being removed.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use anyhow::{Result, anyhow};
use futures::FutureExt;

use crate::Listener;

/// Turns a panic into an error, so that the caller goes on to its teardown.
#[doc(hidden)]
pub async fn catch_panic<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(anyhow!("Plumbline panicked, which is a bug in it: {message}"))
    })
}

/// Showing progress is never worth a scenario or a teardown.
pub fn ignoring_panics(listener: &Listener) -> Listener {
    let listener = listener.clone();
    Arc::new(move |event| drop(catch_unwind(AssertUnwindSafe(|| listener(event)))))
}
