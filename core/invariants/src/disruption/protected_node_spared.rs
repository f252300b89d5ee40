use super::spared;
use crate::prelude::*;

pub const PROTECTED_NODE_SPARED: Invariant = Invariant {
    name: "protected-node-spared",
    topic: super::TOPIC,
    kind: Promise,
    statement: "No command picks a Node that has `do-not-disrupt` or is not initialized.",
    exceptions: &[
        "The annotation may come after the last check, and counts only on the Node.",
        "Forceful causes ignore it.",
    ],
    since: Some(Version::new(0, 32, 0)),
    needs: &[],
};

pub const CHECKS: &[Check] = &[Check::EachLife(&[Source::Claims, Source::Nodes], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let opted_out = life.opted_out();
    let uninitialized = life.node.spans(|node| node.meta.label(keys::INITIALIZED) != Some("true"));
    let protections = [(&opted_out, "had do-not-disrupt"), (&uninitialized, "was not initialized")];
    let breach = case.commands_of(life).find_map(|command| {
        let window = case.as_read_at(command.start.at);
        // A Node may well be gone before the look-ahead is over.
        let alive = window.ending_by(life.node.gone.map_or(Timestamp::MAX, |gone| gone.at));
        protections
            .iter()
            .find(|(spans, _)| spans.cover(alive))
            .map(|(_, why)| (command, window, why))
    });
    let node = life.node_name();
    if let Some((command, window, why)) = breach {
        let note = Note::on(life, format!("A command picked {node}, which {why}."))
            .cite(life.node.at(window.from));
        notes.violated_unless_missed(window, &[Source::Nodes], note.cite(command.start));
    } else if let Some(span) = spared(case, life, &opted_out) {
        let message = format!(
            "{node} had do-not-disrupt, and was left alone for {}.",
            format_duration(span.length())
        );
        notes.held(
            Note::on(life, message).cite(life.node.at(span.from)).cite(life.claim.at(span.from)),
        );
    }
}
