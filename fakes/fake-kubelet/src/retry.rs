use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::time::{sleep, timeout};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_BACKOFF: Duration = Duration::from_secs(2);

/// Repeats a request until the API server accepts it, or refuses it for what it says.
pub async fn until_answered<T, Request>(mut send: impl FnMut() -> Request) -> kube::Result<T>
where
    Request: Future<Output = kube::Result<T>>,
{
    let mut pauses = pauses();
    loop {
        // Boxed, or every idle pod and kubelet would keep room for a request.
        match Box::pin(timeout(REQUEST_TIMEOUT, send())).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) if is_final(&error) => return Err(error),
            _ => {}
        }
        sleep(pauses.next().unwrap_or(MAX_BACKOFF)).await;
    }
}

pub fn is_conflict(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == 409)
}

pub fn is_not_found(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == 404)
}

fn is_final(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if matches!(status.code, 400 | 403 | 404 | 409 | 422))
}

fn pauses() -> impl Iterator<Item = Duration> {
    let growing = ExponentialBuilder::new().with_min_delay(Duration::from_millis(100));
    growing.with_max_delay(MAX_BACKOFF).without_max_times().with_jitter().build()
}
