use std::sync::{Arc, Mutex};

use anyhow::{Error, Result};
use async_trait::async_trait;
use plumbline_history::{Action, FaultId, Injection};
use plumbline_invariants::Verdict;
use plumbline_reports::{Report, RunFolder};
use plumbline_runner::{Run, ScenarioFilter};
use plumbline_world::{
    Description, Environment, FactCollector, Progress, Sandbox, SandboxRequest, Scope,
};

/// Panics in one method, and notes what was removed.
#[derive(Clone)]
struct Buggy {
    description: Description,
    panics_in: &'static str,
    removed: Arc<Mutex<Vec<&'static str>>>,
}

impl Buggy {
    fn enter(&self, method: &str) {
        assert!(method != self.panics_in, "oops");
    }
}

#[async_trait]
impl Environment for Buggy {
    fn description(&self) -> &Description {
        &self.description
    }

    async fn up(&mut self, progress: &Progress) -> Result<()> {
        progress("creating");
        self.enter("up");
        Ok(())
    }

    async fn stage(&self, _: SandboxRequest) -> Result<Box<dyn Sandbox>> {
        self.enter("stage");
        Ok(Box::new(self.clone()))
    }

    async fn down(&mut self, progress: &Progress) -> Result<()> {
        progress("removing");
        self.removed.lock().unwrap().push("cluster");
        self.enter("down");
        Ok(())
    }
}

#[async_trait]
impl Sandbox for Buggy {
    fn client(&self) -> kube::Client {
        panic!("oops")
    }

    fn scope(&self) -> &Scope {
        unreachable!()
    }

    async fn inject(&self, _: FaultId, _: Injection) -> Result<()> {
        unreachable!()
    }

    async fn heal(&self, _: FaultId) -> Result<()> {
        unreachable!()
    }

    async fn perform(&self, _: Action) -> Result<()> {
        unreachable!()
    }

    async fn broken(&self) -> Error {
        unreachable!()
    }

    fn examiner(&self) -> Option<FactCollector> {
        self.enter("examiner");
        None
    }

    async fn keep_evidence(&self) -> Result<()> {
        self.enter("keep_evidence");
        Ok(())
    }

    async fn close(&self) -> Result<()> {
        self.removed.lock().unwrap().push("sandbox");
        self.enter("close");
        Ok(())
    }
}

#[tokio::test]
async fn whatever_panics_all_is_removed_and_the_run_is_an_error() {
    let filter = ScenarioFilter { filters: vec!["join::one_node".into()], profiles: Vec::new() };
    let scenario = filter.select(&plumbline_suites::catalogue()).unwrap()[0];
    for panics_in in ["up", "stage", "examiner", "client", "keep_evidence", "close", "down"] {
        let out = tempfile::tempdir().unwrap();
        let folder = RunFolder::create(out.path()).unwrap();
        let description = plumbline_local::Options::default().describe("buggy");
        let buggy = Buggy { description, panics_in, removed: Arc::default() };
        let run = Run {
            parts: vec![scenario.into()],
            repeat: 1,
            folder: &folder,
            rerun_flags: Vec::new(),
            listener: Arc::new(|_| panic!("the terminal has gone")),
            interrupt: Default::default(),
        };
        run.on(Box::new(buggy.clone())).await.unwrap();

        let made: &[_] = match panics_in {
            "up" | "stage" => &["cluster"],
            _ => &["sandbox", "cluster"],
        };
        assert_eq!(*buggy.removed.lock().unwrap(), made, "{panics_in}");
        let report = Report::of(&folder).unwrap();
        assert_eq!(report.verdict, Verdict::Error, "{panics_in}");
        let mut said = report.errors.iter().chain(&report.scenarios[0].reason);
        assert!(said.any(|it| it.ends_with("a bug in it: oops")), "{panics_in}");
    }
}
