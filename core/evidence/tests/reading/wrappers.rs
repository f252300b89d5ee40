//! However a log was collected or pasted, it states the same facts.

use plumbline_history::{Autoscaler, Event, Fact, Source, Version};
use serde_json::{Value, json};

use crate::*;

#[track_caller]
fn assert_unchanged_by(change: impl Fn(&str) -> String) {
    for log in [sample(SPOT), sample(CONSOLE)] {
        let changed = change(&log);
        assert_eq!(facts(&read(&changed)), facts(&read(&log)), "{changed}");
    }
}

fn records() -> Vec<Value> {
    sample(SPOT).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn csv_cell(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

pub fn wrapped(line: &str, width: usize) -> Vec<String> {
    line.chars().collect::<Vec<_>>().chunks(width).map(String::from_iter).collect()
}

#[test]
fn prefixes_and_suffixes_change_nothing() {
    for (before, after) in [
        ("karpenter-7c5f9d8b46-m2xlp controller ", ""),
        ("[pod/karpenter-7c5f9d8b46-m2xlp/controller] ", ""),
        ("2031-01-01 05:00:00.000\t", ""),
        ("2031-01-01T05:00:00.123456789Z stdout F ", ""),
        ("|  1925010000000 | 2031-01-01T05:00:00.123456789Z stdout F ", "   |"),
        ("| 1925010000000 | ", "  \n      | karpenter-0.controller.9427c2d4 |"),
        ("controller.log:17:", ""),
        ("\x1b[32mkarpenter-0\x1b[0m ", "\x1b[0m"),
        ("> `", "`\n>"),
        ("- ", "\r\n"),
        ("    ", "  "),
    ] {
        assert_unchanged_by(|log| each_line(log, |line| format!("{before}{line}{after}")));
    }
}

#[test]
fn commands_banners_and_fences_change_nothing() {
    let top = "$ stern karpenter\n+ karpenter-0 › controller\n```json\n-----\n| timestamp | message |\n|---|---|\n";
    assert_unchanged_by(|log| format!("{top}{log}...\n```\n"));
}

#[test]
fn tabs_may_become_spaces() {
    for spaces in [" ", "    ", "\u{a0}"] {
        assert_unchanged_by(|log| log.replace('\t', spaces));
    }
}

#[test]
fn newest_first_is_put_in_order() {
    assert_unchanged_by(|log| log.lines().rev().flat_map(|line| [line, "\n"]).collect());
}

#[test]
fn records_glued_into_one_line_are_parted() {
    assert_unchanged_by(|log| log.replace('\n', " "));
}

#[test]
fn collectors_envelopes_are_opened() {
    let envelopes: [fn(&str) -> Value; 4] = [
        |line| json!({ "time": "2031-01-01T00:00:00Z", "stream": "stdout", "log": line, "kubernetes": { "pod_name": "k" } }),
        |line| json!({ "timestamp": 1925010000000_u64, "message": json!({ "log": line }).to_string() }),
        |line| json!({ "line": format!("2031-01-01T00:00:00Z stdout F {line}\n"), "fields": {} }),
        |line| json!({ "resourceLogs": [{ "logRecords": [{ "body": { "stringValue": line } }] }] }),
    ];
    for envelope in envelopes {
        assert_unchanged_by(|log| each_line(log, |line| envelope(line).to_string()));
        assert_unchanged_by(|log| {
            format!("{:#}", json!({ "events": log.lines().map(envelope).collect::<Value>() }))
        });
    }
}

#[test]
fn a_csv_export_may_hold_whole_lines() {
    for delimiter in [",", ";", "\t", "|"] {
        assert_unchanged_by(|log| {
            let rows = each_line(log, |line| {
                format!("2031-01-01 00:00:00.000{delimiter}{}", csv_cell(line))
            });
            format!("@timestamp{delimiter}@message\n{rows}")
        });
    }
}

#[test]
fn a_csv_export_may_hold_a_column_for_each_field() {
    let export = "Date,Host,@NodeClaim.name,@Node.name,Content\n\
        \"2025-01-01T00:00:00.000Z\",\"h,1\",\"\"\"c-1\"\"\",,\"deleted nodeclaim\"\n";
    let (at, line) = &facts(&read(export))[0];
    assert_eq!((*at, line.claim.as_deref()), (time("2025-01-01T00:00:00Z"), Some("c-1")));
    assert_eq!(line.fact, Some(Fact::ClaimReleased { launched: None, registered: None }));
}

#[test]
fn k9s_borders_and_hard_wraps_are_undone() {
    for width in [61, 80, 133] {
        assert_unchanged_by(|log| {
            each_line(&log.replace('\t', " "), |line| {
                wrapped(line, width).iter().map(|row| format!("│ {row:width$} │\n")).collect()
            })
        });
    }
}

#[test]
fn pretty_printed_records_are_read_singly_or_as_a_list() {
    let expected = facts(&read(sample(SPOT)));
    let singly: String = records().iter().map(|record| format!("{record:#}\n")).collect();
    assert_eq!(facts(&read(&singly)), expected);
    assert_eq!(facts(&read(singly.replace("}\n{", "}{"))), expected);
    assert_eq!(facts(&read(singly.replace("tainted node", "tainted\n    node"))), expected);
    assert_eq!(facts(&read(format!("{:#}", Value::from(records())))), expected);
}

#[test]
fn a_time_outside_the_record_stands_in_for_its_own() {
    let stripped = records().into_iter().map(|mut record| {
        let fields = record.as_object_mut().unwrap();
        fields.retain(|key, _| key != "level" && key != "logger");
        format!("{} {record}\n", fields.remove("time").unwrap().as_str().unwrap())
    });
    assert_eq!(facts(&read(stripped.collect::<String>())), facts(&read(sample(SPOT))));
}

#[test]
fn a_cut_record_keeps_its_whole_fields_and_the_one_glued_to_it() {
    let history = read(sample("spot-warning-truncated-line-v0.32/input.log"));
    let facts = facts(&history);
    let last: Vec<_> =
        facts[2..].iter().map(|(_, line)| (line.message.as_str(), line.claim.as_deref())).collect();
    let claim = Some("general-m2rzh");
    assert_eq!(last, [("created nodeclaim", claim), ("launched nodeclaim", claim)]);
    assert!(history.header.coverage.is_empty());
}

#[test]
fn a_cut_does_not_turn_a_missing_node_into_one_that_never_joined() {
    let log = sample(SPOT);
    let last = log.lines().last().unwrap();
    let history = read(&last[..last.find(r#""Node""#).unwrap()]);
    assert_eq!(
        facts(&history)[0].1.fact,
        Some(Fact::ClaimReleased { launched: Some(true), registered: None })
    );
}

#[test]
fn blanked_node_names_do_not_mean_that_nothing_joined() {
    let log = sample(SPOT).replace("ip-10-77-2-73.us-east-2.compute.internal", "");
    let released = facts(&read(log)).pop().unwrap().1.fact;
    assert_eq!(released, Some(Fact::ClaimReleased { launched: Some(true), registered: None }));
}

#[test]
fn records_without_times_keep_their_order_and_have_no_clock() {
    let (history, summary) =
        try_read(each_line(&sample(CONSOLE), |line| line[25..].to_owned())).unwrap();
    let untimed =
        |(_, line): (Timestamp, LogLine)| LogLine { details: None, untimed: false, ..line };
    let lines = |history| facts(history).into_iter().map(untimed).collect::<Vec<_>>();
    assert_eq!(lines(&history), lines(&read(sample(CONSOLE))));
    assert!(history.header.clockless && summary.notes[0].contains("8 log records"));
}

#[test]
fn only_a_log_that_looks_whole_is_covered() {
    let log = sample(SPOT);
    let is_covered = |text: &str| try_read(text).unwrap().0.header.coverage.contains(&Source::Log);
    let filtered: String =
        log.split_inclusive('\n').filter(|line| line.contains("y7g2p")).collect();
    assert!(is_covered(&log));
    assert!(!is_covered(&filtered));
    assert!(!is_covered(&format!("{log}and then it stopped\n")));
}

#[test]
fn another_programs_lines_are_unread_and_do_not_move_the_clock() {
    let foreign = r#"{"level":"info","time":"2031-01-01T00:00:00Z","msg":"password: hunter2"}"#;
    let (history, summary) = try_read(format!("{}\n{foreign}\nprose\n", sample(SPOT))).unwrap();
    assert_eq!(history.records, read(sample(SPOT)).records);
    let first = summary.first_unread.unwrap();
    assert_eq!((summary.unread_lines, first.place.line), (2, 13));
    assert!(first.text.starts_with(r#"{"level":"info""#) && !first.text.contains("hunter2"));
}

#[test]
fn the_newest_commit_names_the_release_whatever_is_stated() {
    let (old, new) = (sample(CONSOLE), sample(SPOT));
    let options = Options { version: Some(Version::new(1, 0, 0)), ..Options::default() };
    let (history, summary) = read_files(&[new.as_bytes(), old.as_bytes()], &options).unwrap();
    assert_eq!(
        history.header.autoscaler,
        Autoscaler::Karpenter { version: Some(Version::new(1, 4, 0)) }
    );
    assert!(summary.notes[0].contains("v1.4.0, not v1.0.0"));
    let count =
        |is: fn(&Event) -> bool| history.records.iter().filter(|record| is(&record.event)).count();
    assert_eq!(count(|event| matches!(event, Event::Controller(_))), 2);
    assert_eq!(count(|event| matches!(event, Event::Gap { .. })), 1);
}

#[test]
fn a_controller_without_a_commit_may_announce_its_release() {
    let line = r#"{"level":"DEBUG","time":"2025-01-01T00:00:00Z","logger":"controller","message":"discovered karpenter version","version":"1.6.2"}"#;
    assert_eq!(read(line).header.autoscaler.to_string(), "Karpenter v1.6.2");
}
