use std::{
    io::{ErrorKind, Write},
    path::PathBuf,
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use backon::{BackoffBuilder, ExponentialBuilder};
use plumbline_evidence::scrub;
use tempfile::NamedTempFile;
use tokio::process::Command;

use super::{Installation, crds};

const RELEASE: &str = "karpenter";
const NAMESPACE: &str = "--namespace=kube-system";
/// The first release with `uninstall --cascade`.
const OLDEST: (u32, u32) = (3, 12);
const PULL_RETRIES: usize = 6;

/// Helm, pointed at one cluster.
pub struct Helm {
    kubeconfig: PathBuf,
}

impl Helm {
    pub fn new(kubeconfig: PathBuf) -> Self {
        Self { kubeconfig }
    }

    /// Helm's version, or how to get one that serves.
    pub async fn check() -> Result<String> {
        let version = output(helm().args(["version", "--template={{.Version}}"])).await?;
        let version = version.trim().to_owned();
        ensure!(
            major_and_minor(&version).is_none_or(|found| found >= OLDEST),
            "Helm {version} is too old; install {}.{} or later",
            OLDEST.0,
            OLDEST.1
        );
        Ok(version)
    }

    /// The manifests that [`Self::install`] would apply. It needs no cluster, so it tells early
    /// whether the chart can be fetched, accepts its values and deploys the image that was asked for.
    pub async fn render(&self, installation: &Installation<'_>) -> Result<String> {
        let values = values_file(installation)?;
        let mut command = helm();
        command.args(["template", RELEASE, NAMESPACE, "--values"]).arg(values.path());
        command.args(installation.settings.arguments(installation.version)?);
        let manifests = output(&mut command).await?;
        installation.check_manifests(&manifests)?;
        Ok(manifests)
    }

    /// Installs or upgrades the release, and waits until its pods are Ready.
    pub async fn install(&self, installation: &Installation<'_>) -> Result<()> {
        let chart = installation.settings.arguments(installation.version)?;
        let manifests = output(helm().args(["show", "crds"]).args(&chart)).await?;
        crds::replace_present(&self.kubeconfig, &manifests).await?;

        let values = values_file(installation)?;
        let mut command = self.waiting("upgrade", installation.timeout);
        command.args(["--install", "--values"]).arg(values.path());
        // Helm 4 applies on the server, which refuses a variable that overrides one of the chart's.
        if Self::is_v4_or_later().await? {
            command.arg("--server-side=false");
        }
        output(command.args(chart)).await.map(drop)
    }

    /// Does nothing if there is no release.
    pub async fn uninstall(&self, timeout: Duration) -> Result<()> {
        let mut command = self.waiting("uninstall", timeout);
        // Helm 4's own way to wait can give up at once on what is still terminating.
        if Self::is_v4_or_later().await? {
            command.arg("--wait=legacy");
        }
        match output(command.arg("--cascade=foreground")).await {
            Err(error) if error.to_string().contains("release: not found") => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    async fn is_v4_or_later() -> Result<bool> {
        Ok(major_and_minor(&Self::check().await?).is_some_and(|(major, _)| major >= 4))
    }

    fn waiting(&self, verb: &str, timeout: Duration) -> Command {
        let mut command = helm();
        command.args([verb, RELEASE, NAMESPACE, "--kubeconfig"]).arg(&self.kubeconfig);
        command.arg("--wait").arg(format!("--timeout={}s", timeout.as_secs()));
        command
    }
}

fn helm() -> Command {
    let mut command = Command::new("helm");
    // These would send Helm to another cluster, whatever the kubeconfig says.
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("HELM_KUBE") {
            command.env_remove(name);
        }
    }
    command.stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// Helm fetches the chart before it changes anything, so a command that a registry refused can be repeated.
async fn output(command: &mut Command) -> Result<String> {
    let mut pauses = ExponentialBuilder::new().with_jitter().with_max_times(PULL_RETRIES).build();
    loop {
        let outcome = output_once(command).await;
        match pauses.next().filter(|_| outcome.as_ref().is_err_and(is_over_a_limit)) {
            Some(pause) => tokio::time::sleep(pause).await,
            None => return outcome,
        }
    }
}

/// Helm shows a registry's status or its error code, and never its `Retry-After`.
fn is_over_a_limit(error: &anyhow::Error) -> bool {
    let message = error.to_string();
    ["429 Too Many Requests", "status code 429", "toomanyrequests"]
        .iter()
        .any(|it| message.contains(it))
}

async fn output_once(command: &mut Command) -> Result<String> {
    let output = match command.output().await {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("`helm` is not on the PATH; install it: https://helm.sh/docs/intro/install/")
        }
        output => output.context("cannot run `helm`")?,
    };
    if !output.status.success() {
        let verb = command.as_std().get_args().next().unwrap_or_default().display();
        bail!("`helm {verb}` failed: {}", scrub(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Values can hold secrets, so they stay off the command line.
fn values_file(installation: &Installation) -> Result<NamedTempFile> {
    let mut file =
        NamedTempFile::new().context("cannot make a temporary file for Helm's values")?;
    file.write_all(installation.merged_values().to_string().as_bytes())?;
    Ok(file)
}

fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.trim_start_matches('v').split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a command that fails with `message` the first time only.
    async fn after(message: &str) -> Result<String> {
        let folder = tempfile::tempdir()?;
        let script = r#"if mkdir tried; then echo "$0" >&2; exit 1; fi; printf pulled"#;
        output(Command::new("sh").args(["-c", script, message]).current_dir(&folder)).await
    }

    #[tokio::test]
    async fn only_a_pull_over_a_registrys_limit_is_repeated() {
        let limited = "Error: response status code 429: toomanyrequests: Rate exceeded";
        assert_eq!(after(limited).await.unwrap(), "pulled");
        assert!(after("Error: karpenter:1.429.0: not found").await.is_err());
    }
}
