//! CSV with a column for each field, and JSON without newlines.

use crate::{judged::*, *};

const EXPORT: &str = "\
Date,Message,NodeClaim,Node
2025-05-16T08:00:00Z,launched nodeclaim,web-x7k2p,
2025-05-16T08:00:30Z,registered nodeclaim,web-x7k2p,ip-1
";

#[track_caller]
fn assert_same(text: &str) {
    assert_eq!(facts(&read(text)), facts(&read(EXPORT)), "{text}");
}

#[test]
fn any_delimiter_will_do_and_empty_cells_at_the_end_may_be_missing() {
    assert_eq!(facts(&read(EXPORT)).len(), 2);
    for delimiter in [",", ";", "\t", "|", " | "] {
        assert_same(&EXPORT.replace(',', delimiter));
        assert_same(&EXPORT.replace(",\n", "\n").replace(',', delimiter));
    }
    assert_same(
        &EXPORT.replace("Date,Message,NodeClaim", "Time Generated [Utc],Log Message,Node Claim"),
    );
    let drawn = each_line(EXPORT, |row| format!("| {} |", row.replace(',', " | ")));
    assert_same(&drawn.replacen('\n', "\n|---|---|---|---|\n", 1));
}

#[test]
fn a_record_may_hold_the_delimiter() {
    let record =
        about("web-x7k2p", 0, "launched nodeclaim", r#","note":"a|b","Node":{"name":"ip-1"}"#);
    let text = format!("time|message|pod\n{}|{}|karpenter-0\n", at(0), record.trim());
    assert_eq!(facts(&read(text)), facts(&read(record)));
}

#[test]
fn the_time_is_found_under_any_title_and_in_the_zone_of_its_title() {
    for (title, day, hour) in [
        ("TimeGenerated [UTC]", "2025-05-16 ", "08"),
        ("timestamp (UTC+02:00)", "2025-05-16 ", "10"),
        ("Event time (GMT-5)", "16.05.2025 ", "03"),
        ("datetime_utc", "16/05/2025 ", "08"),
        ("Date,Time [UTC]", "2025-05-16,", "08"),
    ] {
        let text = EXPORT
            .replace("Date", title)
            .replace("2025-05-16T08", &format!("{day}{hour}"))
            .replace("Z,", ",");
        assert_same(&text);
        assert_eq!(try_read(&text).unwrap().1.notes, [""; 0], "{title}");
    }
}

#[test]
fn azures_date_is_read_month_first_with_a_note_and_a_bare_one_is_not_guessed() {
    let azure = |suffix: &str| {
        let text = EXPORT.replace("Date,Message", "TimeGenerated [UTC],LogMessage");
        text.replace("2025-05-16T08", "\"5/6/2025, 8").replace("Z,", &format!(".000{suffix}\","))
    };
    let (history, summary) = try_read(azure(" AM")).unwrap();
    assert_eq!(facts(&history)[1].0, at(30));
    assert!(summary.notes[0].contains("month first"));
    assert!(try_read(azure("")).unwrap().1.notes[0].contains("No time could be read"));
}

#[test]
fn a_sentence_under_an_export_is_no_row() {
    let text = "Date,commit,logger,Message,Node\n2025-05-16T08:00:00Z,0871602,controller,routine\nwell, then, it, stopped\n";
    let (_, summary) = try_read(text).unwrap();
    assert_eq!((summary.log_records, summary.unread_lines), (1, 1));
}

#[test]
fn records_with_no_newline_are_not_held_to_the_limit_of_a_line() {
    let padding = format!(r#","padding":"{}}}{{""#, "a".repeat(9000));
    let log: String =
        (0..2000).map(|second| about("web-x7k2p", second, "tainted node", &padding)).collect();
    let (history, summary) = try_read(log.replace('\n', "") + "\nprose").unwrap();
    assert_eq!((facts(&history).len(), summary.first_unread.unwrap().place.line), (2000, 2));
}

#[test]
fn joined_records_may_begin_with_any_key_and_lie_in_an_envelope() {
    let log = healthy_join("web-x7k2p", 0).replace(r#"{"level""#, r#"{"a":1,"level""#);
    let envelope = serde_json::json!({ "log": log.replace('\n', "") }).to_string();
    for text in [log.replace('\n', ""), log.replace('\n', ", "), envelope] {
        assert_eq!(facts(&read(text)), facts(&read(&log)));
    }
}
