//! From the user's files to a script.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Result, ensure};
use plumbline_reports::rehearsal::Rehearsal;
use plumbline_runner::Runnable;
use plumbline_steps::{
    Assumptions, Mirror, Observations, Script, Step,
    manifests::{Kind, Manifest, Manifests, ObjectId},
};

use crate::{consolidation, policy::Policy, values::Values};

const MOST_NODES: u64 = 5_000;
const MOST_PODS: u64 = 150_000;

pub struct Request {
    pub inputs: Vec<PathBuf>,
    pub changes: Vec<PathBuf>,
    pub values: Vec<PathBuf>,
    pub policies: Vec<PathBuf>,
    pub upgrade: Option<Upgrade>,
    pub fail_on_drift: bool,
    pub timeout: Duration,
    /// The program and arguments that ask for it.
    pub command: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Upgrade {
    WithCrds,
    KeepingCrds,
}

pub struct Prepared {
    /// All that is known before it runs.
    pub outline: Rehearsal,
    pub(crate) upgrade: Option<Upgrade>,
    /// The objects of `--change`.
    pub(crate) changed: Vec<ObjectId>,
    pub(crate) origins: BTreeMap<ObjectId, String>,
    pub(crate) policy: Option<Policy>,
    pub(crate) observations: Arc<Mutex<Observations>>,
}

impl Request {
    pub fn prepare(self) -> Result<(Prepared, Runnable)> {
        let from_stdin = self.inputs.iter().chain(&self.changes).filter(|it| it.as_os_str() == "-");
        ensure!(
            from_stdin.count() < 2,
            "standard input can be read only once; give the rest as files"
        );
        let (start, mut change) = (Manifests::read(&self.inputs)?, Manifests::read(&self.changes)?);
        for (id, _) in
            change.objects.extract_if(.., |id, _| matches!(id.kind, Kind::Node | Kind::NodeClaim))
        {
            *change.passed_over.entry(id.kind.to_string()).or_default() += 1;
        }
        ensure!(
            self.changes.is_empty() || !change.objects.is_empty(),
            "--change {} holds no pool, class, workload or budget; give the whole manifests of those that change",
            self.changes[0].display(),
        );
        check_size(&start, &change)?;
        let (values, policy) = (Values::read(&self.values)?, Policy::read(&self.policies)?);

        let mut outline = Rehearsal {
            change: self.change_in_words(&change),
            fail_on_drift: self.fail_on_drift,
            command: self.command.clone(),
            ..Rehearsal::default()
        };
        for id in start.objects.keys() {
            *outline.read.entry(id.kind.to_string()).or_default() += 1;
        }
        for (kind, count) in start.passed_over.iter().chain(&change.passed_over) {
            *outline.passed_over.entry(kind.clone()).or_default() += count;
        }
        let all = start.objects.values().chain(change.objects.values());
        let origins = all.map(|it| (it.id.clone(), it.origin.clone())).collect();

        let mut mirror = Mirror::of(start, &mut [&mut change], values.region.as_deref());
        consolidation::adjust(&mut mirror, &mut change);
        let mut assumptions = std::mem::take(&mut mirror.assumptions);
        values.describe(&mut assumptions);
        self.describe(&mut assumptions);
        add_assumptions(&mut outline, assumptions);

        let changed = change.objects.keys().cloned().collect();
        let script = Script {
            summary: outline.change.clone().unwrap_or("the configuration as it stands".into()),
            variables: values.variables.into_iter().collect(),
            interruption_queue: values.interruption_queue,
            timeout: self.timeout,
            ..Script::new(Some(mirror), self.steps(change))
        };
        let (upgrade, observations) = (self.upgrade, script.observations.clone());
        let prepared = Prepared { outline, upgrade, changed, origins, policy, observations };
        Ok((prepared, script.runnable(Rehearsal::SCENARIO.into(), Vec::new())))
    }

    /// [`Prepared::result`] counts on the order of the observations.
    fn steps(&self, change: Manifests) -> Vec<Step> {
        let trial = Step::TryPools { wakes_workloads: self.upgrade.is_some() };
        let mut steps = vec![Step::Settle, Step::Observe];
        // Most metrics appear only once something happens, so both releases get a life alike.
        steps.extend(self.upgrade.map(|_| Step::RestartController));
        steps.push(trial.clone());
        if self.upgrade.is_none() && self.changes.is_empty() {
            return steps;
        }
        steps.push(Step::Observe);
        // A release that stamps claims with a new hash version would swallow an edit that came first.
        steps.extend(self.upgrade.into_iter().flat_map(|upgrade| match upgrade {
            Upgrade::WithCrds => [Step::Upgrade, Step::Settle],
            Upgrade::KeepingCrds => [Step::UpgradeKeepingCrds, Step::Settle],
        }));
        if !change.objects.is_empty() {
            steps.extend([Step::try_to_apply(change), Step::Settle]);
        }
        steps.extend([Step::Observe, trial]);
        steps
    }

    fn change_in_words(&self, change: &Manifests) -> Option<String> {
        let upgrade = self.upgrade.map(|it| match it {
            Upgrade::WithCrds => "upgrade the CRDs and the controller".to_owned(),
            Upgrade::KeepingCrds => "upgrade the controller alone".to_owned(),
        });
        let apply = (!self.changes.is_empty())
            .then(|| format!("apply {}", Manifest::tally(change.objects.values())));
        let parts = Vec::from_iter(upgrade.into_iter().chain(apply));
        (!parts.is_empty()).then(|| parts.join(", then "))
    }

    fn describe(&self, assumptions: &mut Assumptions) {
        assumptions.made_up.push(
            "EC2 sells every instance type in every zone, and never runs out. No user data runs: every \
             instance joins in seconds, its startup taints are lifted, and its pods are Ready at once."
                .into(),
        );
        assumptions.make_up(
            "Of {}, only the names of actions count, and not resources or conditions.",
            self.policies.iter().map(|it| it.display()),
        );
    }
}

pub(crate) fn add_assumptions(rehearsal: &mut Rehearsal, assumptions: Assumptions) {
    let Assumptions { made_up, not_simulated } = assumptions;
    rehearsal.assumptions.extend(made_up);
    rehearsal.assumptions.extend(not_simulated.iter().map(|it| format!("Not simulated: {it}")));
    rehearsal.not_simulated.extend(not_simulated);
}

fn check_size(start: &Manifests, change: &Manifests) -> Result<()> {
    let all = || start.objects.values().chain(change.objects.values());
    ensure!(
        all().any(|it| it.id.kind == Kind::NodePool),
        "the input holds no NodePool; give the output of `kubectl get nodepools,ec2nodeclasses,\
         nodeclaims,nodes,deploy,sts,ds,pdb,priorityclasses -A -o yaml`, or the manifests themselves"
    );
    for manifests in [start, change] {
        let replicas = |kinds: &[Kind]| {
            let of_kinds = manifests.objects.values().filter(|it| kinds.contains(&it.id.kind));
            of_kinds
                .filter_map(|it| it.body["spec"]["replicas"].as_u64())
                .fold(0, u64::saturating_add)
        };
        let pods = replicas(&[Kind::Deployment, Kind::StatefulSet]);
        let nodes =
            (manifests.of_kind(Kind::NodeClaim).count() as u64).max(replicas(&[Kind::NodePool]));
        ensure!(
            pods <= MOST_PODS && nodes <= MOST_NODES,
            "the input asks for {nodes} nodes and {pods} pods, and a cluster holds {MOST_NODES} and \
             {MOST_PODS} at most; rehearse a part of it"
        );
    }
    Ok(())
}
