//! Which Kubernetes a release supports, by the matrix at karpenter.sh/docs/upgrading/compatibility.

use anyhow::{Result, bail};
use plumbline_history::Version;

/// The first release that supports each minor version of Kubernetes 1. Every v1 supports those before.
const FIRST_RELEASES: [(u16, Version); 6] = [
    (31, Version::new(1, 0, 5)),
    (32, Version::new(1, 2, 0)),
    (33, Version::new(1, 5, 0)),
    (34, Version::new(1, 6, 0)),
    (35, Version::new(1, 9, 0)),
    (36, Version::new(1, 13, 0)),
];
/// The matrix is this release's, so it says nothing against a later one.
const MATRIX_OF: Version = Version::new(1, 14, 1);

/// `kubernetes` is such as `1.35`, or an API server's `v1.35.2-eks-1a2b3c`.
pub fn check_compatibility(release: Version, kubernetes: &str) -> Result<()> {
    let supported = FIRST_RELEASES.iter().take_while(|(_, first)| *first <= release);
    let newest = supported.last().map_or(FIRST_RELEASES[0].0 - 1, |(minor, _)| *minor);
    match minor(kubernetes) {
        Some(minor) if minor > newest && release <= MATRIX_OF => {
            let cure = match FIRST_RELEASES.iter().find(|(known, _)| *known == minor) {
                Some((_, first)) => format!("{first} or later"),
                None => format!("a release after {MATRIX_OF}"),
            };
            bail!(
                "Karpenter {release} does not support Kubernetes 1.{minor}; set `kubernetes` to \
                 1.{newest} or earlier, or test {cure}"
            )
        }
        _ => Ok(()),
    }
}

fn minor(kubernetes: &str) -> Option<u16> {
    kubernetes.split('.').nth(1)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_refused_a_later_kubernetes_than_it_supports() {
        let check = |release: &str, kubernetes| {
            check_compatibility(release.parse().unwrap(), kubernetes).map_err(|it| it.to_string())
        };
        for (release, last, next, cure) in [
            ("1.0.4", "1.30", "1.31", "to 1.30 or earlier, or test v1.0.5 or later"),
            ("1.0.5", "1.31", "1.34", "to 1.31 or earlier, or test v1.6.0 or later"),
            (
                "1.12.2",
                "1.35",
                "v1.36.1-eks-1a2b3c",
                "to 1.35 or earlier, or test v1.13.0 or later",
            ),
            ("1.14.1", "1.36", "1.37", "to 1.36 or earlier, or test a release after v1.14.1"),
        ] {
            assert_eq!(check(release, last), Ok(()));
            assert!(check(release, next).unwrap_err().ends_with(cure), "{release}");
        }
        assert_eq!(check("1.15.0", "1.37"), Ok(()));
    }
}
