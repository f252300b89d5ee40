//! Fixed bugs of Karpenter. They only add a hint to a message, and never change a verdict.

use plumbline_history::Version;

use crate::Finding;

const HINT: &str = "This matches ";
/// GitHub leads on from here where the number is a pull request's.
const CORE_ISSUES: &str = "https://github.com/kubernetes-sigs/karpenter/issues";

pub struct KnownBug {
    upstream: &'static str,
    introduced: Version,
    /// The first fixed release of each line that got the fix, oldest first.
    fixed: &'static [Version],
}

const fn v1(minor: u16, patch: u16) -> Version {
    Version::new(1, minor, patch)
}

const fn bug(upstream: &'static str, introduced: Version, fixed: &'static [Version]) -> KnownBug {
    KnownBug { upstream, introduced, fixed }
}

pub const SPEC_IS_IMMUTABLE: KnownBug = bug("core#1578", v1(0, 0), &[v1(0, 4)]);
pub const FINALIZED_DURING_LAUNCH: KnownBug = bug("core#1721", v1(0, 0), &[v1(1, 0)]);
pub const CANDIDATE_STAYS_MARKED: KnownBug = bug("core#2300", v1(2, 0), &[v1(6, 0)]);
pub const EMPTY_DRIFTED_NODE_STAYS: KnownBug = bug("core#2423", v1(5, 0), &[v1(5, 4), v1(6, 3)]);
pub const DEADLINE_IGNORES_TERMINATING_POD: KnownBug = bug("core#2316", v1(0, 0), &[v1(6, 0)]);
pub const TIERS_OVERLAP: KnownBug = bug("core#1478", v1(0, 0), &[v1(1, 0)]);
pub const UNTAINTED_NODE_NOT_REGISTERED: KnownBug =
    bug("core#1991", v1(0, 0), &[v1(0, 9), v1(1, 4), v1(2, 2)]);
pub const LAUNCH_FORGOTTEN: KnownBug = bug("core#2307", v1(0, 0), &[v1(6, 0)]);
pub const DELETING_NODE_UNTAINTED: KnownBug = bug("core#1370", v1(0, 0), &[v1(2, 0)]);
pub const EMPTY_PROVIDER_ID_MATCHES: KnownBug = bug("core#2507", v1(0, 0), &[v1(8, 0)]);
pub const NO_GRACE_LEFT: KnownBug = bug("core#3038", v1(0, 0), &[v1(12, 2)]);

/// What to do until the upgrade. The first is from aws/karpenter-provider-aws#6895, and the others
/// undo the bug's trigger or the state that it leaves.
const WORKAROUNDS: [(KnownBug, &str); 4] = [
    (SPEC_IS_IMMUTABLE, "Once its instance is gone, remove the NodeClaim's finalizer by hand."),
    (CANDIDATE_STAYS_MARKED, "Restart the controller, which holds the mark only in memory."),
    (EMPTY_DRIFTED_NODE_STAYS, "Give the NodePool a consolidateAfter other than Never."),
    (
        UNTAINTED_NODE_NOT_REGISTERED,
        "Have the kubelet register with the taint karpenter.sh/unregistered:NoExecute.",
    ),
];

/// The bug that a finding's message names.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UpstreamBug {
    /// Such as `core#1578`.
    pub name: String,
    pub url: String,
    pub workaround: Option<&'static str>,
}

impl Finding {
    /// Read from the message, so that a stored report has it too.
    #[doc(hidden)]
    pub fn upstream_bug(&self) -> Option<UpstreamBug> {
        let (name, _) = self.message.rsplit_once(HINT)?.1.split_once(',')?;
        let number: u32 = name.strip_prefix("core#")?.parse().ok()?;
        let workaround = WORKAROUNDS.iter().find(|(bug, _)| bug.upstream == name).map(|it| it.1);
        Some(UpstreamBug { name: name.into(), url: format!("{CORE_ISSUES}/{number}"), workaround })
    }
}

impl KnownBug {
    /// Nothing if the release is known not to have this bug.
    pub fn hint(&self, release: Option<Version>) -> Option<String> {
        let fixed = match release {
            None => self.fixed.first()?,
            Some(release) if release < self.introduced => return None,
            Some(release) => {
                let line = |version: &Version| (version.major, version.minor);
                let nearest = self.fixed.iter().find(|fixed| line(fixed) >= line(&release))?;
                (release < *nearest).then_some(nearest)?
            }
        };
        Some(format!("{HINT}{}, fixed in {fixed}.", self.upstream))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_names_the_fix_on_the_releases_own_line() {
        let fix = |minor, patch| EMPTY_DRIFTED_NODE_STAYS.hint(Some(v1(minor, patch)));
        assert_eq!(fix(5, 3).unwrap(), "This matches core#2423, fixed in v1.5.4.");
        assert_eq!(fix(6, 2).unwrap(), "This matches core#2423, fixed in v1.6.3.");
        assert_eq!([fix(4, 0), fix(5, 4), fix(6, 3), fix(14, 0)], [None, None, None, None]);
    }
}
