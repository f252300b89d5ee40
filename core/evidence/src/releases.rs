//! Which release wrote a log.

use plumbline_history::Version;

const RELEASES: &str = include_str!("releases.txt");
const SHORT_COMMIT: usize = 7;

/// The release behind a log's `commit` field, which some official images end with `-dirty`.
pub fn of_commit(commit: &str) -> Option<Version> {
    let commit = commit.get(..SHORT_COMMIT)?;
    RELEASES.lines().find_map(|line| line.strip_prefix(commit)?.parse().ok())
}

/// The tag of an image such as `public.ecr.aws/karpenter/controller:1.0.4@sha256:...`, or of a
/// mirror's copy, anywhere in the text.
pub fn of_image(text: &str) -> Option<Version> {
    let names = ["karpenter/controller:", "karpenter-controller:", "/karpenter:"];
    let (_, tag) = names.into_iter().find_map(|name| text.split_once(name))?;
    tag.split(['@', ' ', '\t', '"', '\'', ',']).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commits_of_public_reports_name_their_releases() {
        for (commit, release) in [
            ("5a7faa0-dirty", "v0.23.0"),
            ("f013f7b", "v0.30.0"),
            ("6b868db", "v0.36.0"),
            ("a2875e3", "v1.0.8"),
            ("0871602", "v1.4.0"),
        ] {
            assert_eq!(of_commit(commit).unwrap().to_string(), release);
        }
        assert_eq!(of_commit("0000000"), None);
        assert_eq!(of_commit("6b8"), None);
    }

    #[test]
    fn only_the_controllers_image_names_a_release() {
        let image = "public.ecr.aws/karpenter/controller:1.0.4@sha256:6f2d";
        assert_eq!(of_image(image), Some(Version::new(1, 0, 4)));
        assert_eq!(of_image("registry.k8s.io/ingress-nginx/controller:v1.9.4"), None);
    }
}
