//! A disruption command, which is a sentence up to v1.2 and a set of fields after.

use plumbline_history::{Candidate, Command, DisruptionReason};
use serde_json::Value;

use super::Fields;
use crate::redaction::distinct_name;

/// `... via [<method>] <decision>, terminating 1 nodes [(2 pods)] <node>/<type>/<capacity>, ...
/// [and replacing with ...]`
pub fn from_sentence(fields: &Fields) -> Command {
    let message = fields.message();
    let (head, rest) = message.split_once(", terminating ").unwrap_or((message, ""));
    let (nodes, replacing) = rest.split_once(" and replacing with ").unwrap_or((rest, ""));
    let nodes = nodes.split(", ").filter_map(|entry| entry.split('/').next()?.rsplit(' ').next());
    let nodes = nodes.filter(|word| !["nodes", "machines", "candidates", "pods)"].contains(word));
    let stated = from_fields(fields);
    // Some builds say `replace` although the pods need no new node.
    let replaces = head.ends_with(" replace") && (!replacing.is_empty() || fields.partial);
    Command {
        id: stated.id,
        reason: stated.reason.or_else(|| head.split(' ').find_map(reason)),
        candidates: candidates(nodes),
        replacements: if replaces { fewest_replacements(replacing) } else { 0 },
    }
}

/// In `2 spot and 3 on-demand` one claim can count twice, so the sum could be too many.
fn fewest_replacements(replacing: &str) -> u32 {
    let counts = replacing.split("from types").next().unwrap_or_default().split(' ');
    let counts: Vec<u32> = counts.filter_map(|word| word.parse().ok()).collect();
    let floor = if counts.len() > 1 { 2 } else { 1 };
    counts.into_iter().fold(floor, u32::max)
}

/// From v1.9 `command` is `<Reason>/<id>: <decision>: nodepools=[..]: [<nodes>] -> [1 replacement]`.
pub fn from_fields(fields: &Fields) -> Command {
    let summary = fields.command.as_deref().unwrap_or_default();
    let (summary_reason, summary_id) =
        summary.split_once(':').and_then(|(head, _)| head.split_once('/')).unzip();
    let between = |start, end| Some(summary.split_once(start)?.1.split_once(end)?.0);
    let named = || {
        let names = between(": [", ']').or(fields.nodes.as_deref()).unwrap_or_default();
        candidates(names.split(','))
    };
    let replacements = fields.replacement_count.as_deref().or_else(|| between("-> [", ' '));
    Command {
        id: fields.command_id.as_deref().or(summary_id).map(str::to_owned),
        reason: fields.reason.as_deref().or(summary_reason).and_then(reason),
        candidates: fields.disrupted_nodes.as_deref().and_then(listed).unwrap_or_else(named),
        replacements: replacements.and_then(|count| count.parse().ok()).unwrap_or(0),
    }
}

/// In the field `disrupted-nodes`.
pub fn first_claim(json: &str) -> Option<&str> {
    #[derive(serde::Deserialize)]
    struct Entry<'a> {
        #[serde(borrow, rename = "NodeClaim")]
        claim: Named<'a>,
    }
    #[derive(serde::Deserialize)]
    struct Named<'a> {
        name: &'a str,
    }
    Some(serde_json::from_str::<Vec<Entry>>(json).ok()?.first()?.claim.name)
}

fn listed(json: &str) -> Option<Vec<Candidate>> {
    let entries: Vec<Value> = serde_json::from_str(json).ok()?;
    let candidate = |entry: &Value| {
        let name = |kind: &str| distinct_name(entry[kind]["name"].as_str()?).map(str::to_owned);
        Some(Candidate { node: name("Node")?, claim: name("NodeClaim") })
    };
    Some(entries.iter().filter_map(candidate).collect())
}

fn candidates<'a>(nodes: impl Iterator<Item = &'a str>) -> Vec<Candidate> {
    nodes
        .filter_map(distinct_name)
        .map(|node| Candidate { node: node.into(), claim: None })
        .collect()
}

fn reason(word: &str) -> Option<DisruptionReason> {
    match word.to_ascii_lowercase().as_str() {
        "drift" | "drifted" => Some(DisruptionReason::Drifted),
        "emptiness" | "empty" => Some(DisruptionReason::Empty),
        "consolidation" | "underutilized" => Some(DisruptionReason::Underutilized),
        "expiration" | "expired" => Some(DisruptionReason::Expired),
        _ => None,
    }
}
