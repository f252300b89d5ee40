use std::{
    fs::{self, File},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::{Child, Command},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;
use tempfile::TempDir;

pub const PLUMBLINE: &str = env!("CARGO_BIN_EXE_plumbline");

/// A user's working folder, in which one command runs at a time.
pub struct User {
    folder: TempDir,
    child: Option<Child>,
}

impl User {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), child: None }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The file is executable.
    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Both of its streams go to the file `output`.
    pub fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        for choice in ["ENV", "KARPENTER", "DEFECT", "UPGRADE_FROM", "CONTROLLER_ENV", "DRY_RUN"] {
            command.env_remove(format!("PLUMBLINE_{choice}"));
        }
        let output = File::create(self.path("output")).unwrap();
        command.args(line.split_whitespace()).current_dir(&self.folder);
        command.stdout(output.try_clone().unwrap()).stderr(output);
        command
    }

    pub fn start(&mut self, command: &mut Command) {
        self.child = Some(command.spawn().unwrap());
    }

    #[track_caller]
    pub fn expect(&mut self, line: &str, code: i32) -> String {
        self.start(&mut self.command(PLUMBLINE, line));
        self.expect_exit(code)
    }

    #[track_caller]
    pub fn expect_exit(&mut self, code: i32) -> String {
        let status = self.child.take().unwrap().wait().unwrap();
        let output = self.read("output");
        assert_eq!(status.code(), Some(code), "{output}");
        output
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.as_ref().unwrap().id().try_into().unwrap()), signal).unwrap();
    }

    /// The command has to stay alive meanwhile.
    #[tokio::main(flavor = "current_thread")]
    pub async fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        let probe = async || {
            let status = self.child.as_mut().unwrap().try_wait()?;
            anyhow::ensure!(status.is_none(), "it ended early: {}", self.read("output"));
            Ok(holds(self))
        };
        plumbline_fixtures::poll_until(what, probe).await.unwrap();
    }

    pub fn verdicts(&self) -> Vec<Value> {
        let report: Value = serde_json::from_str(&self.read("out/report.json")).unwrap();
        report["scenarios"].as_array().unwrap().iter().map(|it| it["verdict"].clone()).collect()
    }
}

impl Drop for User {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
