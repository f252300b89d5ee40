//! Carries out faults on a watch's stream. Each piece that the API server sends is one occasion.

use std::sync::Arc;

use anyhow::{Result, bail};
use bytes::Bytes;
use futures::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use plumbline_fault_board::Strike;
use plumbline_history::Disturbance;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep},
};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    Shared,
    exchange::{Body, strike},
    target::Target,
};

struct Piece {
    frame: Result<Frame<Bytes>>,
    arrived: Instant,
    strike: Option<Strike<Disturbance>>,
}

pub(crate) fn breaks_stream(effect: &Disturbance) -> bool {
    matches!(effect, Disturbance::Refuse { .. } | Disturbance::LoseReply)
}

/// Reads ahead, so that delays do not add up and the API server never drops the watch as too slow.
pub(crate) fn disturbed(mut upstream: Body, shared: Arc<Shared>, target: Target) -> Body {
    let (sender, receiver) = mpsc::unbounded_channel();
    let reader = AbortOnDropHandle::new(tokio::spawn(async move {
        while let Some(frame) = upstream.frame().await {
            let strike = frame.is_ok().then(|| strike(&shared, &target, |_| true)).flatten();
            let _ = sender.send(Piece { frame, arrived: Instant::now(), strike });
        }
    }));
    let pieces = stream::unfold((receiver, reader), |(mut receiver, reader)| async {
        Some((receiver.recv().await?, (receiver, reader)))
    });
    StreamBody::new(pieces.then(Piece::release)).boxed_unsync()
}

impl Piece {
    async fn release(self) -> Result<Frame<Bytes>> {
        let Some(strike) = self.strike else { return self.frame };
        match &strike.effect {
            effect if breaks_stream(effect) => bail!("a fault broke the watch"),
            Disturbance::Delay(delay) => {
                sleep(delay.unsigned_abs().saturating_sub(self.arrived.elapsed())).await;
            }
            _ => strike.healed().await,
        }
        self.frame
    }
}
