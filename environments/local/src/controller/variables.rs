//! The controller's environment, which holds nothing of the user's but what they name.

use std::path::Path;

use anyhow::{Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use plumbline_fake_aws::FakeAws;
use plumbline_world::ControllerSettings;

pub(crate) const BASE_VARIABLES: [(&str, &str); 6] = [
    ("LOG_LEVEL", "debug"),
    // Port 0 takes a free one, which matters where the controller cannot be confined.
    ("METRICS_PORT", "0"),
    ("HEALTH_PROBE_PORT", "0"),
    ("LEADER_ELECTION_NAMESPACE", "kube-system"),
    // These two are for v1.0.x.
    ("SYSTEM_NAMESPACE", "kube-system"),
    ("DISABLE_WEBHOOK", "true"),
];
const FEATURE_GATES: &str = "FEATURE_GATES";
const RESERVED: [&str; 4] =
    ["KUBECONFIG", "CLUSTER_NAME", "INTERRUPTION_QUEUE", "DISABLE_LEADER_ELECTION"];

/// Refuses what could lead the controller to a real cloud or cluster, or undo a scenario's settings.
pub(crate) fn check_variable(name: &str, value: &str) -> Result<()> {
    ensure!(
        !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0'),
        "the controller cannot be given a variable {name:?}: its name is empty or holds `=`, or it holds a NUL",
    );
    let upper = name.to_ascii_uppercase();
    ensure!(
        !(upper.starts_with("AWS_") || upper.ends_with("_PROXY") || RESERVED.contains(&name)),
        "remove {name} from the controller's variables: Plumbline decides which cloud and cluster \
         the controller reaches, and how",
    );
    Ok(())
}

/// All but `KUBECONFIG`. Of two with one name the later counts.
pub(super) fn variables(
    users: &[(String, String)],
    settings: &ControllerSettings,
    aws: &FakeAws,
    ca_bundle: &Path,
) -> Vec<(String, String)> {
    let cluster = aws.settings();
    // Or else nodes would be told to trust the API proxy.
    let mut all = vec![("CLUSTER_CA_BUNDLE".into(), BASE64_STANDARD.encode(&cluster.cluster_ca))];
    all.extend(settings_variables(users, settings, &cluster.cluster_name, aws.queue_name()));
    all.extend(aws.controller_variables(ca_bundle));
    all
}

/// Those that are known before there is a cluster or a cloud.
pub(super) fn settings_variables(
    users: &[(String, String)],
    settings: &ControllerSettings,
    cluster: &str,
    queue: &str,
) -> Vec<(String, String)> {
    let owned = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
    let mut all = Vec::from(BASE_VARIABLES.map(owned));
    all.extend_from_slice(users);
    all.extend(settings.variables.iter().copied().map(owned));
    all.extend(feature_gates(&all, settings).map(|gates| owned((FEATURE_GATES, &gates))));
    all.push(owned(("CLUSTER_NAME", cluster)));
    all.push(owned(("DISABLE_LEADER_ELECTION", &(settings.replicas < 2).to_string())));
    if settings.interruption_queue {
        all.push(owned(("INTERRUPTION_QUEUE", queue)));
    }
    all
}

fn feature_gates(variables: &[(String, String)], settings: &ControllerSettings) -> Option<String> {
    let given = variables.iter().filter(|(name, _)| name == FEATURE_GATES);
    let needed = settings.feature_gates.iter().map(|gate| format!("{gate}=true"));
    let gates: Vec<_> = given.map(|(_, gates)| gates.clone()).chain(needed).collect();
    (!gates.is_empty()).then(|| gates.join(","))
}
