//! Runs the user's `kind`.

use std::{ffi::OsStr, io::ErrorKind, path::PathBuf, process::Stdio};

use anyhow::{Context, Result, bail};
use plumbline_world::Progress;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::Command,
};

use crate::Settings;

/// `kind`, for one cluster.
pub struct Program {
    pub cluster: String,
    /// Given to every command, since kind would otherwise edit the user's own.
    pub kubeconfig: PathBuf,
}

impl Program {
    pub async fn cluster_exists(&self) -> Result<bool> {
        self.run(["version"], &|_| ()).await?;
        let names = self.run(["get", "clusters"], &|_| ()).await.context(
            "kind cannot reach a container engine; start Docker or Podman, or use --env local, \
             which needs none",
        )?;
        Ok(names.lines().any(|name| name.trim() == self.cluster))
    }

    pub async fn create(&self, settings: &Settings, progress: &Progress) -> Result<()> {
        let mut words =
            ["create", "cluster", "--name", &self.cluster, "--wait", "5m"].map(OsStr::new).to_vec();
        if let Some(image) = &settings.image {
            words.extend(["--image", image].map(OsStr::new));
        }
        if let Some(config) = &settings.config {
            words.extend([OsStr::new("--config"), config.as_os_str()]);
        }
        // kind marks a step that it begins with a bullet; the rest is advice about kubectl.
        let steps =
            |line: &str| line.strip_prefix('•').into_iter().for_each(|it| progress(it.trim()));
        self.run(words, &steps).await.map(drop)
    }

    pub async fn delete(&self) -> Result<()> {
        self.run(["delete", "cluster", "--name", &self.cluster], &|_| ()).await.map(drop)
    }

    pub async fn kubeconfig_text(&self) -> Result<String> {
        self.run(["get", "kubeconfig", "--name", &self.cluster], &|_| ()).await
    }

    async fn run(
        &self,
        words: impl IntoIterator<Item = impl AsRef<OsStr>>,
        on_stderr: &(dyn Fn(&str) + Sync),
    ) -> Result<String> {
        let mut command = Command::new("kind");
        command.args(words).env("KUBECONFIG", &self.kubeconfig).kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = match command.spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => bail!(
                "`kind` is not on the PATH; install it (https://kind.sigs.k8s.io), or use --env local"
            ),
            spawned => spawned.context("cannot run `kind`")?,
        };
        let (mut stdout, stderr) =
            child.stdout.take().zip(child.stderr.take()).context("no pipes")?;
        let (mut output, mut stderr_lines) = (String::new(), Vec::new());
        let read_stderr = async {
            let mut lines = BufReader::new(stderr).split(b'\n');
            while let Some(line) = lines.next_segment().await? {
                let line = String::from_utf8_lossy(&line).trim().to_owned();
                on_stderr(&line);
                stderr_lines.push(line);
            }
            Ok(())
        };
        let (_, (), status) =
            tokio::try_join!(stdout.read_to_string(&mut output), read_stderr, child.wait())?;
        if !status.success() {
            let verb: Vec<_> =
                command.as_std().get_args().take(2).map(OsStr::to_string_lossy).collect();
            let from_error =
                stderr_lines.iter().position(|line| line.starts_with("ERROR")).unwrap_or(0);
            let said: Vec<_> = stderr_lines.into_iter().skip(from_error).take(20).collect();
            bail!("`kind {}` failed: {}", verb.join(" "), said.join("\n").trim());
        }
        Ok(output)
    }
}
