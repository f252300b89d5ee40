//! Takes apart the error of a pod that cannot be scheduled, which has a clause for each pool.

use super::prelude::*;

/// Karpenter adds these to every pool's requirements.
const IMPLIED_KEYS: [&str; 4] = [
    "karpenter.sh/nodepool ",
    "karpenter.sh/initialized ",
    "karpenter.sh/registered ",
    "karpenter.k8s.aws/ec2nodeclass ",
];

/// Why a pool cannot take a pod. Those that say only that the pool is meant for others are last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Obstacle {
    Limit,
    Topology,
    Volume,
    MinValues,
    Resources,
    Offering,
    InstanceTypes,
    Other,
    NoPool,
    UnknownLabel,
    Requirement,
    Taint,
}

pub struct Clause<'t> {
    pub obstacle: Obstacle,
    pub pool: Option<&'t str>,
    text: &'t str,
}

/// The clauses of a log line or an event that says why a pod cannot be scheduled.
pub fn clauses<'t>(it: &'t Symptom) -> Vec<Clause<'t>> {
    let starts = ["ould not schedule pod: ", "ould not schedule pod, ", "ailed to schedule pod, "];
    let error = starts.into_iter().find_map(|start| after(&it.text, start));
    // A report may quote only the part that matters to its author.
    let bare = || {
        let starts = ["incompatible with ", "no instance type ", "all available instance types "];
        (it.is_error_line() && starts.iter().any(|start| it.text.starts_with(start)))
            .then_some(&*it.text)
    };
    let Some(error) = error.or_else(bare) else { return Vec::new() };
    let mut clauses: Vec<Clause> = Vec::new();
    for text in error.split("; ") {
        let pool =
            ["with nodepool ", "with provisioner ", "for nodepool", "for provisioner", "NodePool "]
                .into_iter()
                .find_map(|start| {
                    after(text, start)?.trim_start_matches([':', ' ']).strip_prefix('"')
                })
                .and_then(word)
                .or_else(|| value_of(text, "NodePool"))
                .or_else(|| among_requirements(text));
        let obstacle = obstacle(text);
        // A pool's clause can hold several errors, of which the first is enough.
        if pool.is_none() && error.contains("incompatible with ") && !clauses.is_empty() {
            continue;
        }
        let pool =
            pool.or(it.pool.filter(|_| obstacle == Obstacle::Limit || !error.contains("; ")));
        let text =
            after(text, "daemonset overhead=").and_then(|it| after(it, "}, ")).unwrap_or(text);
        clauses.push(Clause { obstacle, pool, text });
    }
    clauses.sort_by_key(|clause| (clause.obstacle, clause.pool));
    clauses
}

/// From v1.5 a clause names its pool only there.
fn among_requirements(text: &str) -> Option<&str> {
    let pools = between(after(text, ", requirements=")?, "karpenter.sh/nodepool In [", "]")?;
    (!pools.contains(' ')).then_some(pools)
}

fn obstacle(text: &str) -> Obstacle {
    const SIGNS: [(&[&str], Obstacle); 11] = [
        (&["exceed limits for", "limits have been exhausted"], Obstacle::Limit),
        (&["unsatisfiable topology"], Obstacle::Topology),
        (&["did not tolerate"], Obstacle::Taint),
        (
            &[
                "pvc",
                "ersistent volume",
                "persistentvolume",
                "volume requirements",
                "storage class",
            ],
            Obstacle::Volume,
        ),
        (&["does not have known values"], Obstacle::UnknownLabel),
        (&["incompatible requirements"], Obstacle::Requirement),
        (&["minValues"], Obstacle::MinValues),
        (&["has enough resources", "had the required resources"], Obstacle::Resources),
        (&["has the required offering", "resources, had a required offering"], Obstacle::Offering),
        (&["no instance type", "filtered out all"], Obstacle::InstanceTypes),
        (&["nodepools found", "provisioners found"], Obstacle::NoPool),
    ];
    let found = SIGNS.into_iter().find(|(signs, _)| signs.iter().any(|sign| text.contains(sign)));
    found.map_or(Obstacle::Other, |(_, obstacle)| obstacle)
}

impl<'t> Clause<'t> {
    pub fn new(pool: Option<&'t str>, text: &'t str) -> Self {
        Self { obstacle: obstacle(text), pool, text }
    }

    /// What stays the same for the pods of one workload. An event may lack the pool's name.
    pub fn key(&self) -> (Obstacle, Option<&'t str>) {
        let starts = ["key=", ", key ", "label "];
        (self.obstacle, starts.into_iter().find_map(|start| word_after(self.text, start)))
    }

    /// The one thing that fails.
    pub fn reason(&self) -> String {
        let text = self.text;
        let short = match self.obstacle {
            Obstacle::Limit => Some("the pool is at its limit".to_owned()),
            Obstacle::Taint => (value_of(text, "taint")
                .or_else(|| word_after(text, "did not tolerate ")))
            .map(|taint| format!("the pod does not tolerate the taint {taint}")),
            Obstacle::Requirement => (after(text, ", key ").and_then(|rest| after(rest, ", ")))
                .and_then(|rest| before(rest, " (NodePool=").split_once(" not in "))
                .map(|(pod, pool)| format!("the pod needs {pod}, but the pool has {pool}")),
            Obstacle::UnknownLabel => word_after(text, "label ").map(|label| {
                let typo = word_after(text, "typo of ").map(|it| format!(" (a typo of {it}?)"));
                format!(
                    "the pod needs the label {label}{}, which the pool does not define",
                    typo.unwrap_or_default()
                )
            }),
            Obstacle::Topology => topology(text),
            Obstacle::Resources | Obstacle::Offering | Obstacle::InstanceTypes => {
                return instance_types(text, self.obstacle);
            }
            _ => None,
        };
        quoted(short.as_deref().unwrap_or(before(text, ", requirements=")))
    }
}

fn topology(text: &str) -> Option<String> {
    let (kind, key) = (between(text, "constraint for ", ", key=")?, word_after(text, "key=")?);
    let domains = || {
        let (counts, rest) = after(text, "(counts = ")?.split_once(", podDomains = ")?;
        let (pod, pool) = rest.split_once(", nodeDomains = ")?;
        let values = |domain: &str| {
            before(domain, " (").trim_start_matches(key).trim_matches([' ', ')']).to_owned()
        };
        let counts = if counts.trim().is_empty() { "none" } else { counts };
        Some(format!(
            " (pods so far: {counts}; the pod allows {}; the pool allows {})",
            values(pod),
            values(pool)
        ))
    };
    Some(format!(
        "its {kind} on {key} is an unsatisfiable topology constraint{}",
        domains().unwrap_or_default()
    ))
}

/// Up to v1.2 the reason comes last, in brackets. Since then it comes first.
fn instance_types(text: &str, obstacle: Obstacle) -> String {
    let (reason, requirements, resources) = match after(text, "satisfied resources ") {
        Some(rest) => {
            let (resources, rest) = rest.split_once(" and requirements ").unwrap_or((rest, ""));
            let (requirements, reason) =
                rest.split_at(rest.find(" (no instance type").unwrap_or(rest.len()));
            let reason = reason.strip_prefix(" (").map(|it| it.strip_suffix(')').unwrap_or(it));
            (reason.unwrap_or("no instance type satisfied the pod"), requirements, resources)
        }
        None => {
            let (reason, rest) = text.split_once(", requirements=").unwrap_or((text, ""));
            let (requirements, resources) = rest.split_once(", resources=").unwrap_or((rest, ""));
            (reason, requirements, resources)
        }
    };
    let mut said = quoted(reason);
    let resources = before(resources, "}").trim_start_matches('{').replace(['"', '\\'], "");
    if !resources.is_empty() {
        said += &format!(", for {}", quoted(&resources.replace(':', " ").replace(',', ", ")));
    }
    let is_chosen =
        |it: &&str| !it.is_empty() && !IMPLIED_KEYS.iter().any(|key| it.starts_with(key));
    // Where room is what lacks, only the bounds on size matter.
    let matters = |it: &&str| obstacle != Obstacle::Resources || it.contains("instance-");
    let chosen: Vec<_> =
        requirements.split(", ").filter(is_chosen).filter(matters).map(quoted).collect();
    if !chosen.is_empty() {
        said += &format!(", with {}", chosen.join(", "));
    }
    said
}
