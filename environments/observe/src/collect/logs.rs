//! The logs of the controller's containers, the crashed ones too.

use std::{
    io::{BufWriter, Write},
    pin::pin,
    time::Duration,
};

use anyhow::{Context, Result};
use futures::AsyncBufReadExt;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, ResourceExt, api::LogParams};
use plumbline_evidence::redact;
use plumbline_shared_cluster::{status_of, with_timeout};
use tempfile::NamedTempFile;

use crate::{
    Cluster,
    cluster::{Controller, is_refusal, missing_log},
};

const SILENCE_LIMIT: Duration = Duration::from_secs(30);

pub struct Log {
    pub pod: String,
    pub is_previous: bool,
    /// On disk, since a log can be large and has to be read twice.
    pub file: NamedTempFile,
}

/// The logs, and why any could not be read.
pub async fn read(cluster: &Cluster, since: Duration) -> Result<(Vec<Log>, Vec<String>)> {
    let (place, pods) = match &cluster.controller {
        Controller::Pods(place, pods) => (place, pods),
        Controller::Forbidden(why) => return Ok((Vec::new(), vec![why.clone()])),
        Controller::NotFound(_) => return Ok(Default::default()),
    };
    let api = Api::<Pod>::namespaced(cluster.client.clone(), &place.namespace);
    let (mut logs, mut unread) = (Vec::new(), Vec::new());
    for (pod, status) in pods.iter().filter_map(|pod| Some((pod.name_any(), status_of(pod)?))) {
        let has_ended = status.last_state.as_ref().is_some_and(|it| it.terminated.is_some());
        let has_started = status.state.as_ref().is_some_and(|it| it.waiting.is_none());
        for previous in
            [has_ended.then_some(true), has_started.then_some(false)].into_iter().flatten()
        {
            let params = LogParams {
                container: Some(status.name.clone()),
                previous,
                since_seconds: Some(since.as_secs().clamp(1, i32::MAX as u64) as i64),
                // A panic's lines have no time of their own.
                timestamps: true,
                ..LogParams::default()
            };
            let file = NamedTempFile::new().context("cannot make a temporary file")?;
            match download(&api, &pod, &params, &file).await {
                Err(error) if is_refusal(&error) => return Ok((logs, vec![missing_log(place)])),
                Err(error) => {
                    let which = if previous { "previous log" } else { "log" };
                    unread.push(format!("the {which} of {pod} could not be read whole: {error}"));
                }
                Ok(()) => {}
            }
            if file.as_file().metadata()?.len() > 0 {
                logs.push(Log { pod: pod.clone(), is_previous: previous, file });
            }
        }
    }
    Ok((logs, unread))
}

async fn download(api: &Api<Pod>, pod: &str, params: &LogParams, to: &NamedTempFile) -> Result<()> {
    let mut stream = pin!(with_timeout(api.log_stream(pod, params)).await?);
    let (mut file, mut line) = (BufWriter::new(to.as_file()), Vec::new());
    while tokio::time::timeout(SILENCE_LIMIT, stream.read_until(b'\n', &mut line)).await?? > 0 {
        writeln!(file, "{}", redact(String::from_utf8_lossy(&line).trim_end()))?;
        line.clear();
    }
    Ok(file.flush()?)
}
