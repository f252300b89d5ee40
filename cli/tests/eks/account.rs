//! An account with bystanders in it, and a way to run Plumbline against it.

use std::{
    collections::BTreeSet,
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    time::Duration,
};

use plumbline_fixtures::poll_until;
use plumbline_history::keys;
use plumbline_loopback_aws::{Kind, LoopbackAws, Program, TaggedResource, write_chart};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};
use tokio::process::{Child, Command};

pub const AS_REFERENCE: &str = "--as-reference";
pub const RUN_TAG: &str = "plumbline.test/run";
pub const EXPIRES_TAG: &str = "plumbline.test/expires";
/// What can be left of a run outside its stack.
pub const STANDALONE: [Kind; 4] =
    [Kind::Instance, Kind::LaunchTemplate, Kind::Volume, Kind::NetworkInterface];

const TIMEOUT: Duration = Duration::from_secs(10 * 60);

pub struct TestAccount {
    pub aws: LoopbackAws,
    pub bystanders: BTreeSet<String>,
    folder: TempDir,
}

impl TestAccount {
    pub async fn start() -> Self {
        let controller =
            Program { path: env::current_exe().unwrap(), arguments: vec![AS_REFERENCE.into()] };
        let aws = LoopbackAws::start(controller).await.unwrap();
        let production = [(keys::CLUSTER_TAG, "production"), (keys::NODE_CLASS, "default")];
        let neighbour = [(RUN_TAG, "plumbline-neighbour0"), (EXPIRES_TAG, "2999-01-01T00:00:00Z")];
        for tags in [production, neighbour] {
            for kind in STANDALONE.into_iter().chain([Kind::Vpc, Kind::Role]) {
                aws.add_resource(TaggedResource::new(kind).tagged(tags)).unwrap();
            }
            let profile =
                TaggedResource::new(Kind::InstanceProfile).named(format!("{}_1", tags[0].1));
            aws.add_resource(profile.tagged(tags)).unwrap();
        }
        let account = Self { bystanders: aws.resource_ids(), aws, folder: TempDir::new().unwrap() };
        write_chart(&account.path("chart")).unwrap();
        account.configure(json!({}));
        account
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes the environment file, with these settings in its `eks` section.
    pub fn configure(&self, mut settings: Value) {
        settings["helm"] = json!({"chart": "./chart"});
        settings["intervals"] = json!({"poll": "200ms", "recheck": "300ms"});
        fs::write(self.path("eks.yaml"), json!({"eks": settings}).to_string()).unwrap();
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
        command.args(words.split(' ')).current_dir(&self.folder).env_clear();
        command.envs(self.aws.variables()).env("PATH", env::var_os("PATH").unwrap());
        command.envs(["HOME", "TMPDIR"].map(|name| (name, self.folder.path())));
        command.env("PLUMBLINE_ENV", "eks.yaml").env("PLUMBLINE_STATE_DIR", self.path("state"));
        command
    }

    pub fn spawn(&self, words: &str) -> Process {
        Process::spawn(self.command(words))
    }

    /// Runs a command to its end, and gives all that it printed.
    pub async fn expect(&self, code: i32, words: &str) -> String {
        self.spawn(words).ends_with(code).await
    }

    /// The id in the state file.
    pub fn run_id(&self) -> Option<String> {
        let state: Value =
            serde_json::from_slice(&fs::read(self.path("state/eks/eks/state.json")).ok()?).unwrap();
        Some(state["run"]["id"].as_str().unwrap().to_owned())
    }

    pub fn created(&self) -> Vec<String> {
        self.aws.resource_ids().difference(&self.bystanders).cloned().collect()
    }

    #[track_caller]
    pub fn assert_only_bystanders_remain(&self) {
        assert_eq!(self.aws.resource_ids(), self.bystanders);
        assert_eq!(self.run_id(), None, "the state outlived its run");
    }
}

/// Leaves what IAM would have been asked for `.ci/iam.mjs`.
impl Drop for TestAccount {
    fn drop(&mut self) {
        if let Some(folder) = env::var_os("PLUMBLINE_AUTHORIZATIONS") {
            let file = Path::new(&folder).join(self.folder.path().file_name().unwrap());
            fs::write(file, json!(self.aws.authorizations()).to_string()).unwrap();
        }
    }
}

pub struct Process {
    child: Child,
    group: Pid,
    output: NamedTempFile,
}

impl Process {
    pub fn spawn(mut command: Command) -> Self {
        let output = NamedTempFile::new().unwrap();
        let sink = || File::options().append(true).open(&output).unwrap();
        let child = command.stdout(sink()).stderr(sink()).process_group(0).spawn().unwrap();
        let group = Pid::from_raw(child.id().unwrap().cast_signed()).unwrap();
        Self { child, group, output }
    }

    fn output(&self) -> String {
        fs::read_to_string(&self.output).unwrap()
    }

    /// Waits, while the process runs, until its output so far meets the condition.
    pub async fn until(&mut self, condition: impl Fn(&str) -> bool) {
        let met = poll_until("the condition", async || {
            let is_met = condition(&self.output());
            anyhow::ensure!(is_met || self.child.try_wait()?.is_none(), "it ended early");
            Ok(is_met)
        });
        met.await.unwrap_or_else(|error| panic!("{error}:\n{}", self.output()));
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.group, signal).unwrap();
    }

    /// Reaches only Plumbline itself, so its Helm goes on.
    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }

    pub async fn ends_with(mut self, code: i32) -> String {
        let status = tokio::time::timeout(TIMEOUT, self.child.wait()).await;
        let ended = status.ok().and_then(|status| status.unwrap().code());
        assert_eq!(ended, Some(code), "{}", self.output());
        self.output()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The group is usually empty by now.
        let _ = kill_process_group(self.group, Signal::KILL);
    }
}

#[track_caller]
pub fn assert_says(output: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(output.contains(phrase), "{phrase:?} is missing from:\n{output}");
    }
}
