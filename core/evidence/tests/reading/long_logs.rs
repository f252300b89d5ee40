//! A log that is too long to hold is weighed in parts.

use std::collections::BTreeSet;

use plumbline_history::Fact;

use crate::*;

fn line(second: usize, logger: &str, message: &str, fields: &str) -> String {
    let at = Timestamp::from_second(1_700_000_000 + second as i64).unwrap();
    format!(r#"{{"time":"{at}","logger":"controller.{logger}","message":"{message}"{fields}}}"#)
        + "\n"
}

/// Node `old-N` is replaced by claim `new-N`, and the command overlaps the next.
fn replacement(n: usize) -> String {
    let decision = format!("disrupting via drift replace, terminating 1 nodes old-{n}/t/spot");
    let (new, old) = (format!(r#","nodeclaim":"new-{n}""#), format!(r#","node":"old-{n}""#));
    [
        line(n * 10, "disruption", &decision, ""),
        line(n * 10 + 1, "disruption", "created nodeclaim", &new),
        line(n * 10 + 12, "nodeclaim", "initialized nodeclaim", &new),
        line(n * 10 + 13, "node", "tainted node", &old),
    ]
    .concat()
}

#[test]
fn every_story_is_weighed_whole_and_the_heaviest_are_kept() {
    const STORIES: usize = 13_000;
    let mut evidence = Evidence::default();
    evidence.add("log", (0..STORIES).map(replacement).collect::<String>().as_bytes()).unwrap();
    evidence.add("dump", &b"kind: Node\nmetadata:\n  name: old-8\n"[..]).unwrap();
    let (mut weighed, mut ends) = (0, BTreeSet::new());
    let weigh = |part: &History| {
        let facts = facts(part);
        let count =
            |message| facts.iter().filter(|(_, line)| line.message.starts_with(message)).count();
        assert_eq!(
            ["disrupting", "created", "initialized", "tainted"].map(count),
            [facts.len() / 4; 4]
        );
        weighed += facts.len() / 4;
        ends.insert(part.records.last().unwrap().at);
        let is_heavy = |index: &usize| matches!(&part.records[*index].event, Event::Log(line) if line.node.as_deref() == Some("old-7"));
        (0..part.records.len()).filter(is_heavy).map(|index| (index, ())).collect()
    };
    let reading = evidence.finish(&Options::default(), weigh).unwrap();
    assert_eq!((weighed, ends.len()), (STORIES - 1, 1));
    let kept: BTreeSet<_> =
        facts(&reading.history).into_iter().filter_map(|(_, line)| line.claim).collect();
    assert!(["new-7", "new-8", "new-12999"].iter().all(|claim| kept.contains(*claim)));
    assert!(!kept.contains("new-9"));
    assert!(reading.summary.unwrap().notes[0].starts_with("All 52000 lines"));
}

#[test]
fn a_line_that_repeats_without_end_keeps_its_first_and_last() {
    let log: String =
        (0..51_000).map(|second| line(second, "node", "tainted node", r#","node":"a""#)).collect();
    let facts = facts(&read(log));
    assert_eq!((facts.len(), facts[399].0.duration_since(facts[0].0).as_secs()), (400, 50_999));
    assert_eq!(facts[0].1.fact, Some(Fact::TerminationStarted));
}
