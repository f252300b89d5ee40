//! Carries out faults on a watch's stream. Each chunk that the API server sends is one occasion.

use std::sync::Arc;

use anyhow::{Result, bail};
use bytes::Bytes;
use futures::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use plumbline_fault_board::TriggeredFault;
use plumbline_history::FaultEffect;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep},
};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    Shared,
    exchange::{Body, trigger},
    target::Target,
};

struct Chunk {
    frame: Result<Frame<Bytes>>,
    arrived: Instant,
    fault: Option<TriggeredFault<FaultEffect>>,
}

pub(crate) fn breaks_stream(effect: &FaultEffect) -> bool {
    matches!(effect, FaultEffect::Refuse { .. } | FaultEffect::LoseReply)
}

/// Reads ahead, so that delays do not add up and the API server never drops the watch as too slow.
pub(crate) fn disturbed(mut upstream: Body, shared: Arc<Shared>, target: Target) -> Body {
    let (sender, receiver) = mpsc::unbounded_channel();
    let reader = AbortOnDropHandle::new(tokio::spawn(async move {
        while let Some(frame) = upstream.frame().await {
            let fault = frame.is_ok().then(|| trigger(&shared, &target, |_| true)).flatten();
            let _ = sender.send(Chunk { frame, arrived: Instant::now(), fault });
        }
    }));
    let chunks = stream::unfold((receiver, reader), |(mut receiver, reader)| async {
        Some((receiver.recv().await?, (receiver, reader)))
    });
    StreamBody::new(chunks.then(Chunk::release)).boxed_unsync()
}

impl Chunk {
    async fn release(self) -> Result<Frame<Bytes>> {
        let Some(fault) = self.fault else { return self.frame };
        match &fault.effect {
            effect if breaks_stream(effect) => bail!("a fault broke the watch"),
            FaultEffect::Delay(delay) => {
                sleep(delay.unsigned_abs().saturating_sub(self.arrived.elapsed())).await;
            }
            _ => fault.healed().await,
        }
        self.frame
    }
}
