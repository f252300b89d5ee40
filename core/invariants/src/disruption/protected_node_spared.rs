use super::left_alone;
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

pub const LINK: Option<&str> = core_source!("state/statenode.go#L212-L237");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let do_not_disrupt = timeline.do_not_disrupt();
    let uninitialized =
        timeline.node.spans(|node| node.meta.label(keys::INITIALIZED) != Some("true"));
    let protections =
        [(&do_not_disrupt, "had do-not-disrupt"), (&uninitialized, "was not initialized")];
    let picks = history.commands_of(timeline).flat_map(|command| {
        let window = history.as_read_at(command.start.at);
        // A Node may well be gone before the look-ahead is over.
        let alive = window.ending_by(timeline.node.gone.map_or(Timestamp::MAX, |gone| gone.at));
        let broken =
            protections.iter().filter(|(spans, _)| spans.touch(Span::instant(command.start.at)));
        broken.map(move |(spans, why)| (command, window, why, spans.cover(alive)))
    });
    let node = timeline.node_name();
    if let Some((command, window, why, is_certain)) = picks.min_by_key(|it| !it.3) {
        let note = timeline.note(format!("A command picked {node}, which {why}."));
        let note = note.cite(timeline.node.at(command.start.at)).cite(command.start);
        match is_certain {
            true => findings.violated_unless_missed(window, &[Source::Nodes], note),
            false => findings.too_close(note),
        }
    } else if let Some(span) = left_alone(history, timeline, &do_not_disrupt) {
        let message = format!(
            "{node} had do-not-disrupt, and was left alone for {}.",
            format_duration(span.length())
        );
        findings.held(
            timeline
                .note(message)
                .cite(timeline.node.at(span.from))
                .cite(timeline.claim.at(span.from)),
        );
    }
}
