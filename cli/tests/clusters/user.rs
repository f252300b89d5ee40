//! Runs `plumbline` as a user with a home folder of their own, and looks at their cluster.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Result, ensure};
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind},
};
pub use plumbline_fixtures::poll_until as until;
use plumbline_history::History;
use plumbline_reports::RunFolder;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

pub struct User {
    home: TempDir,
}

impl User {
    pub fn new() -> Result<Self> {
        let user = Self { home: TempDir::new()? };
        fs::create_dir(user.path("bin"))?;
        Ok(user)
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.path().join(name)
    }

    /// Puts a program on the user's PATH, which starts out empty.
    pub fn install(&self, name: &str, program: &Path) -> Result<()> {
        Ok(std::os::unix::fs::symlink(program, self.path("bin").join(name))?)
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
        command.args(words.split(' ')).current_dir(self.home.path()).env_clear();
        command.env("HOME", self.home.path()).env("PATH", self.path("bin"));
        command.env("KUBECONFIG", self.path("kubeconfig"));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        command
    }

    /// Runs it, and demands this exit code and these words in its output.
    pub async fn expect(&self, words: &str, code: i32, said: &str) -> Result<()> {
        let output = self.command(words).output().await?;
        let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        let unwrapped = text.split_whitespace().collect::<Vec<_>>().join(" ");
        ensure!(
            output.status.code() == Some(code) && unwrapped.contains(said),
            "`plumbline {words}` should exit with {code} and say {said:?}, but {}:\n{text}",
            output.status
        );
        Ok(())
    }
}

pub fn api(
    client: &Client,
    api_version: &str,
    kind: &str,
    namespace: Option<&str>,
) -> Api<DynamicObject> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
    match namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
        None => Api::all_with(client.clone(), &resource),
    }
}

pub async fn create(client: &Client, manifest: Value) -> Result<()> {
    let text = |pointer| manifest.pointer(pointer).and_then(Value::as_str);
    let (api_version, kind) =
        (text("/apiVersion").unwrap_or("v1"), text("/kind").unwrap_or_default());
    let api = api(client, api_version, kind, text("/metadata/namespace"));
    api.create(&Default::default(), &serde_json::from_value(manifest)?).await?;
    Ok(())
}

/// All but the status of every object of a kind that a scenario makes, by kind and name.
pub async fn inventory(client: &Client) -> Result<BTreeMap<String, Value>> {
    let mut objects = BTreeMap::new();
    for (api_version, kind) in [
        ("v1", "Namespace"),
        ("v1", "Node"),
        ("v1", "Pod"),
        ("apps/v1", "Deployment"),
        ("karpenter.sh/v1", "NodePool"),
        ("karpenter.sh/v1", "NodeClaim"),
        ("karpenter.k8s.aws/v1", "EC2NodeClass"),
    ] {
        for object in api(client, api_version, kind, None).list(&Default::default()).await? {
            let deleting = object.metadata.deletion_timestamp.is_some();
            let state = json!([object.uid(), object.labels(), deleting, object.data["spec"]]);
            objects.insert(format!("{kind} {}", object.name_any()), state);
        }
    }
    let leases = api(client, "coordination.k8s.io/v1", "Lease", Some("default"));
    for lease in leases.list(&Default::default()).await? {
        objects.insert(format!("Lease {}", lease.name_any()), Value::Null);
    }
    Ok(objects)
}

/// The text of every history in a run's folder.
pub fn histories(folder: &Path) -> Result<String> {
    let mut text = String::new();
    for scenario in RunFolder::open(folder)?.scenarios()? {
        text += &serde_json::to_string(&History::open(&scenario.history())?.records)?;
    }
    Ok(text)
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|it| it.join(program)).find(|it| it.is_file())
}
