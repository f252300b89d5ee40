//! Asks a controller for its version, which it logs before it contacts anything.

use std::{path::Path, thread, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use plumbline_history::Version;
use plumbline_process::{Launch, Output, ReservedPort, TempFolder};
use serde_json::Value;
use tokio::{runtime, sync::mpsc, time::timeout};

const ANNOUNCEMENT: &str = "discovered karpenter version";
const LIMIT: Duration = Duration::from_secs(30);

/// On a thread of its own, because the caller may be inside a runtime or outside any.
pub(crate) fn ask(controller: &Path) -> Result<Version> {
    let ask =
        || runtime::Builder::new_current_thread().enable_all().build()?.block_on(run(controller));
    thread::scope(|scope| scope.spawn(ask).join()).map_err(|_| anyhow!("asking it failed"))?
}

async fn run(controller: &Path) -> Result<Version> {
    let (temp, closed_port) = (TempFolder::new()?, ReservedPort::new()?);
    let nowhere = format!("http://127.0.0.1:{}", closed_port.number());
    let kubeconfig =
        temp.write("kubeconfig", plumbline_control_plane::kubeconfig(&nowhere, "", ""))?;
    let (sender, mut lines) = mpsc::unbounded_channel();
    let output = Output::Lines(Box::new(move |line| drop(sender.send(line.to_owned()))));
    let _child = Launch::new(controller, output)
        .variables([("KUBECONFIG", kubeconfig)])
        .variables(crate::controller::BASE_VARIABLES)
        .variables([
            ("CLUSTER_NAME", "plumbline"),
            ("DISABLE_LEADER_ELECTION", "true"),
            ("HTTPS_PROXY", &nowhere),
            ("AWS_CONFIG_FILE", "/dev/null"),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ])
        .in_folder(temp.path())
        .confined_to([])
        .start()
        .await?;
    let announced = async {
        while let Some(line) = lines.recv().await {
            if let Some(version) = announced(&line) {
                return version
                    .parse()
                    .ok()
                    .with_context(|| format!("it calls itself {version:?}"));
            }
        }
        bail!("it ended without logging one")
    };
    timeout(LIMIT, announced).await.unwrap_or_else(|_| bail!("it logged none in {LIMIT:?}"))
}

fn announced(line: &str) -> Option<String> {
    let line: Value = serde_json::from_str(line).ok()?;
    line["version"].as_str().filter(|_| line["message"] == ANNOUNCEMENT).map(str::to_owned)
}
