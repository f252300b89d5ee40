//! What to fetch next: commands that suit the release, and nothing that was given already.

use plumbline_history::{Version, keys};

use crate::analysis::{IndexedHistory, NodeTimeline, is_manifest};

const FIRST_WITH_MACHINES: Version = Version::new(0, 28, 0);
const FIRST_WITH_NODE_CLAIMS: Version = Version::new(0, 32, 0);
/// Before it, the guide installed the controller in a namespace of its own.
const FIRST_IN_KUBE_SYSTEM: Version = Version::new(0, 33, 0);

/// What the input holds about the subject of a finding.
#[derive(Clone, Copy, Default)]
pub struct Given {
    manifest: bool,
    /// Objects or events, which `--at` would date.
    dump: bool,
    untimed_lines: bool,
}

impl Given {
    pub fn of(timeline: &NodeTimeline) -> Self {
        Self {
            manifest: timeline.claim.find(is_manifest).is_some(),
            dump: timeline.claim.first().is_some()
                || timeline.node.first().is_some()
                || !timeline.events.is_empty(),
            untimed_lines: timeline.lines.iter().any(|line| line.untimed),
        }
    }
}

/// The same for every finding, so it is worked out once.
pub struct Advice {
    /// What kubectl calls the objects that track launches.
    pub claims: &'static str,
    namespace: &'static str,
    pub has_manifests: bool,
    has_log: bool,
    clockless: bool,
}

impl Advice {
    pub fn of(history: &IndexedHistory) -> Self {
        let release = history.release(history.end);
        let is_before = |first| release.is_some_and(|release| release < first);
        let claims = || history.all.claims.iter().filter_map(|claim| claim.last());
        // v0.32 has both kinds, and a dump does not name its release.
        let mut words =
            history.all.lines.iter().rev().filter_map(|it| it.message.rsplit(' ').next());
        let shows_machines = match words.find(|word| ["machine", "nodeclaim"].contains(word)) {
            Some(word) => word == "machine",
            None => claims().any(|claim| claim.meta.label(keys::PROVISIONER).is_some()),
        };
        let resource = if is_before(FIRST_WITH_MACHINES) {
            "nodes"
        } else if is_before(FIRST_WITH_NODE_CLAIMS) || shows_machines {
            "machines"
        } else {
            "nodeclaims"
        };
        let is_old = is_before(FIRST_IN_KUBE_SYSTEM) || shows_machines;
        Self {
            claims: resource,
            namespace: if is_old { "karpenter" } else { "kube-system" },
            has_manifests: claims().any(|claim| is_manifest(&claim))
                || resource == "nodes" && history.all.nodes.iter().next().is_some(),
            has_log: history.log_end > jiff::Timestamp::MIN
                && !history.all.lines.iter().any(|it| it.untimed),
            clockless: history.header.clockless,
        }
    }

    pub fn get_claims(&self) -> String {
        format!("`kubectl get {} -o yaml`", self.claims)
    }

    pub fn get_log(&self) -> String {
        format!(
            "`kubectl logs -n {} -l app.kubernetes.io/name=karpenter --tail=-1`",
            self.namespace
        )
    }

    /// For something that had not ended when the evidence did.
    pub fn to_see_the_rest(&self, given: Given) -> String {
        let (claims, log) = (self.get_claims(), self.get_log());
        let which = if self.has_log { "a later log" } else { "the log" };
        if self.clockless && given.dump {
            "A dump has no clock: give the time of its capture with `--at`.".into()
        } else if given.untimed_lines {
            format!("Its lines have no times: get them with {log}.")
        } else if given.manifest || given.dump && self.claims == "nodes" {
            format!("To see how it went on, add {which} from {log}.")
        } else {
            format!("To see how it went on, add {claims} and {which} from {log}.")
        }
    }

    /// For evidence in which nothing happens to any node.
    pub fn to_see_anything(&self) -> String {
        let which = if self.has_log { "more of the log" } else { "the log" };
        let log = format!("{which} from {}", self.get_log());
        match self.has_manifests {
            true => format!("add {log}"),
            false => format!("add {} and {log}", self.get_claims()),
        }
    }
}
