//! The cluster's clock. The times inside objects are on it, and a laptop's may be far off.

use std::{convert::Infallible, time::Duration};

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimeParser};
use kube::{Client, client::Body};
use plumbline_history::{Event, Recorder};
use plumbline_shared_cluster::with_timeout;

const CHECK_PERIOD: Duration = Duration::from_secs(5);
/// A `Date` header is cut to the second.
const PRECISION: SignedDuration = SignedDuration::from_secs(1);

/// This machine's time, unless the API server contradicts it.
pub async fn cluster_time(client: &Client) -> Result<Timestamp> {
    let asked = Timestamp::now();
    let date = server_date(client).await?;
    let now = Timestamp::now();
    let agrees = |date: &Timestamp| *date <= now && asked.duration_since(*date) <= PRECISION;
    Ok(date.filter(|date| !agrees(date)).map_or(now, |date| date + PRECISION / 2))
}

/// A history's clock stands still while the machine is suspended. This puts it forward again, and
/// records the time that was lost.
pub async fn keep_in_step(client: &Client, recorder: &Recorder) -> Infallible {
    let mut checked = recorder.now();
    loop {
        tokio::time::sleep(CHECK_PERIOD).await;
        let Ok(Some(date)) = server_date(client).await else { continue };
        if date.duration_since(recorder.now()) > PRECISION {
            recorder.set_clock(date);
            recorder.record(Event::Stall(date.duration_since(checked)));
        }
        checked = recorder.now();
    }
}

async fn server_date(client: &Client) -> Result<Option<Timestamp>> {
    let request = http::Request::get("/version").body(Body::empty())?;
    let response = with_timeout(client.send(request)).await;
    let response = response.context("the API server does not answer")?;
    let date = response.headers().get(http::header::DATE);
    Ok(date.and_then(|date| DateTimeParser::new().parse_timestamp(date).ok()))
}
