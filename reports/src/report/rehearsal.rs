//! What a change does to a user's own configuration, as `plumbline rehearse` finds it.

use std::{collections::BTreeMap, io};

use jiff::Timestamp;
use plumbline_invariants::{InvariantKind, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{RunError, ScenarioFolder, ScenarioReport, stored::Stored, text};

const FILE: &str = "rehearsal.json";

/// What a change does to a configuration, or with no change, what the configuration does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rehearsal {
    /// In words. Absent if the configuration was rehearsed as it stands.
    pub change: Option<String>,
    /// When the controller started on the cluster as it was given.
    pub started_at: Option<Timestamp>,
    pub changed_at: Option<Timestamp>,
    pub fail_on_drift: bool,
    /// How many objects of each kind were read.
    pub read: BTreeMap<String, usize>,
    /// How many there were of each kind that is of no use.
    pub passed_over: BTreeMap<String, usize>,
    #[serde(flatten)]
    pub effects: Effects,
    /// AWS actions that the new release calls and the old one did not.
    pub new_actions: Vec<String>,
    /// Metrics that the old release served and the new one does not.
    pub metrics_gone: Vec<String>,
    /// What was made up or not simulated.
    pub assumptions: Vec<String>,
    /// Those of the assumptions that leave a part of the cluster out. With any, it cannot hold.
    pub not_simulated: Vec<String>,
    /// What was so before the change. None of it fails the run.
    pub already: Effects,
    /// Absent if there was no change.
    pub before: Option<Fleet>,
    pub after: Fleet,
    /// The program and arguments that rehearse it again.
    pub command: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Effects {
    pub rejected: Vec<Rejected>,
    pub drifted: Vec<Drifted>,
    pub blocked: Vec<Blocked>,
    pub pending: Vec<Pending>,
    pub unavailable: Vec<Unavailable>,
    /// AWS actions that the controller calls and the IAM policy does not allow.
    pub denied_actions: Vec<String>,
    /// The invariants that were violated. Only a promise fails the run by itself.
    pub broken: Vec<Broken>,
}

/// An object that the API server refuses, or that is not Ready.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rejected {
    /// Such as `NodePool/default`.
    pub object: String,
    /// The file and the line.
    pub origin: Option<String>,
    /// Otherwise it is stored, and not Ready.
    pub refused: bool,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Drifted {
    pub claim: String,
    pub node: Option<String>,
    pub pool: String,
    /// Karpenter's own, such as `NodePoolDrifted`.
    pub reason: String,
    /// The field of the pool or the class that caused it. Several have commas between them.
    pub field: String,
    pub replaced: bool,
}

/// A drifted node that is not replaced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Blocked {
    pub claim: String,
    pub node: Option<String>,
    pub pool: String,
    pub cause: BlockCause,
    pub reason: String,
    /// Set if it is only delayed, which does not fail the run.
    pub until: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BlockCause {
    Pdb,
    DoNotDisrupt,
    ZeroBudget,
    ScheduledBudget,
    /// No pool can take its pods.
    NoPool,
    Other,
}

/// A workload that gets no node, or a pool that can launch none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pending {
    /// `namespace/name`, or `any pod of NodePool/NAME`.
    pub workload: String,
    pub pods: usize,
    pub reason: String,
}

/// A workload that loses all its pods, or more than its PodDisruptionBudget allows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unavailable {
    pub workload: String,
    /// In all. Here no image is pulled, and a pod is Ready at once.
    pub seconds: f64,
    pub fewest_ready: usize,
    /// The budget that was overrun, which fails the run.
    pub pdb: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Broken {
    pub invariant: String,
    pub kind: InvariantKind,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fleet {
    pub nodes: usize,
    /// In US dollars. The assumptions say where the prices come from.
    pub hourly_cost: f64,
    pub groups: Vec<NodeGroup>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NodeGroup {
    pub pool: String,
    pub instance_type: String,
    pub capacity_type: String,
    pub nodes: usize,
    pub hourly_cost: f64,
}

impl Stored for Rehearsal {
    const FORMAT: &str = "plumbline-rehearsal";
}

impl Rehearsal {
    /// The name under which it stands in its run.
    pub const SCENARIO: &str = "rehearse::cluster";

    /// Beside its history, where the run's reports find it.
    pub fn keep_in(&self, folder: &ScenarioFolder) -> io::Result<()> {
        self.save(&folder.path().join(FILE))
    }

    /// If the scenario is a rehearsal, gives it a rehearsal's verdict.
    pub(super) fn judge(
        folder: &ScenarioFolder,
        scenario: &mut ScenarioReport,
    ) -> Result<Option<Self>, RunError> {
        let path = folder.path().join(FILE);
        if scenario.name != Self::SCENARIO {
            return Ok(None);
        }
        scenario.rerun.clear();
        if !path.exists() {
            if scenario.verdict == Verdict::Held {
                scenario.verdict = Verdict::Inconclusive;
                scenario.reason = Some(format!("its {FILE} is missing; rehearse it again"));
            }
            return Ok(None);
        }
        let mut rehearsal = Self::load_part(&path)?;
        rehearsal.weigh(scenario);
        Ok(Some(rehearsal))
    }

    fn weigh(&mut self, scenario: &mut ScenarioReport) {
        // Beside a violation, only a fault of the harness is given as the reason.
        let mut verdict = match (scenario.verdict, &scenario.reason) {
            (Verdict::Violated, Some(_)) => Verdict::Error,
            (verdict, Some(_)) => verdict,
            (_, None) if scenario.outweighed.is_some() => Verdict::Inconclusive,
            (_, None) => Verdict::Held,
        };
        let mut reasons = Vec::from_iter(scenario.reason.take().or(scenario.outweighed.take()));
        for finding in scenario.findings.iter_mut().filter(|it| it.verdict > Verdict::Held) {
            let last = finding.evidence.last().map(|it| it.at);
            let is_earlier =
                last.zip(self.changed_at).is_some_and(|(last, changed)| last < changed);
            finding.expected = is_earlier || finding.kind == InvariantKind::Outcome;
            if !finding.expected {
                verdict = verdict.max(finding.verdict);
            }
            if finding.verdict == Verdict::Violated {
                let (invariant, message) = (finding.invariant.clone(), finding.message.clone());
                let effects = if is_earlier { &mut self.already } else { &mut self.effects };
                effects.broken.push(Broken { invariant, kind: finding.kind, message });
            }
        }
        // Nodes that are restored look launched for nothing, and a new controller complains for a moment.
        scenario
            .not_shown
            .retain(|it| it.evidence.last().is_none_or(|last| Some(last.at) > self.started_at));
        scenario.troubles.retain(|it| it.lasting && it.last >= self.changed_at);
        let harms = self.harms();
        if !harms.is_empty() {
            verdict = Verdict::Violated;
            reasons.insert(0, harms.join(", "));
        }
        if !self.not_simulated.is_empty() {
            verdict = verdict.max(Verdict::Inconclusive);
            reasons
                .push("a part of the cluster is not simulated, so nothing is shown of it".into());
        }
        scenario.verdict = verdict;
        scenario.reason = (!reasons.is_empty()).then(|| reasons.join("\n"));
        scenario.rerun = self.command.clone();
    }

    /// What fails the run, such as `2 nodes blocked`.
    pub(crate) fn harms(&self) -> Vec<String> {
        let Effects { rejected, drifted, blocked, pending, unavailable, denied_actions, broken } =
            &self.effects;
        let counts = [
            (rejected.len(), "object", "rejected"),
            (if self.fail_on_drift { drifted.len() } else { 0 }, "node", "drifted"),
            (blocked.iter().filter(|it| it.until.is_none()).count(), "node", "blocked"),
            (pending.len(), "workload", "pending"),
            (unavailable.iter().filter(|it| it.pdb.is_some()).count(), "PDB", "overrun"),
            (denied_actions.len(), "action", "denied"),
            (
                broken.iter().filter(|it| it.kind == InvariantKind::Promise).count(),
                "promise",
                "broken",
            ),
        ];
        let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
        counts.map(|(count, noun, what)| format!("{} {what}", text::count(count, noun))).collect()
    }
}
