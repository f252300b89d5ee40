use plumbline_settings::{Duration, FormatVersion, SettingsError, Spanned, parse, read};
use serde::Deserialize;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sample {
    version: FormatVersion,
    name: String,
    join_timeout: Duration,
    nodes: u32,
    keep: bool,
    zones: Vec<String>,
    cluster: Option<Cluster>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Cluster {
    kind: Kind,
    region: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Local,
    Existing,
}

#[test]
fn each_mistake_gets_its_place_and_cure() {
    let mistakes = [
        "name: a\njoinTimeout: 5m",
        "timeout: 5m",
        "colour: red",
        "cluster:\n  kind: exsting",
        "name: a\ncluster:\n  region: x\nnodes: 1",
        "name: a\njoin_timeout: 90",
        "join_timeout: soon",
        "join_timeout: -5m",
        "nodes: -1",
        "keep: maybe",
        "zones: a",
        "cluster: local",
        "name: [a]",
        "name:",
        "name: a\nname: b",
        "cluster:\n\tkind: local",
        "name: \"a",
        "name: a\n---\nname: b",
        "version: 0",
        "version: 2\nanything: new",
        "\"\\e[31m\": 1",
    ];
    let errors = mistakes.map(|text| parse::<Sample>(text, "a.yaml").unwrap_err().to_string());
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let text = "version: 1\nname: é\ncluster:\n  kind: local\n";
    let expected: Sample = parse(text, "a").unwrap();
    let windows = text.replace('\n', "\r\n");
    let folder = tempfile::tempdir().unwrap();
    let marked = format!("\u{feff}{windows}");
    let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [windows.into_bytes(), marked.into_bytes(), little, big] {
        std::fs::write(folder.path().join("a"), bytes).unwrap();
        assert_eq!(read::<Sample>(folder.path().join("a")).unwrap(), expected);
    }
}

#[test]
fn a_missing_or_binary_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.yaml");
    assert!(matches!(read::<Sample>(&path), Err(SettingsError::Unreadable { .. })));
    for bytes in [&b"\x1f\x8b\xff"[..], b"a\0:\0 \0b\0"] {
        std::fs::write(&path, bytes).unwrap();
        assert!(matches!(read::<Sample>(&path), Err(SettingsError::NotText { .. })));
    }
}

#[test]
fn a_file_of_only_comments_gives_the_defaults() {
    assert_eq!(parse::<Sample>("# nothing\n", "a").unwrap(), Sample::default());
}

#[test]
fn durations_read_as_written_and_print_so_that_they_read_again() {
    let cases = [("90s", 90.0), ("15m", 900.0), ("1h30m", 5400.0), ("1.5s", 1.5), ("2d", 172800.0)];
    for (text, seconds) in cases {
        let duration: Duration = text.parse().unwrap();
        assert_eq!(duration.0.as_secs_f64(), seconds);
        assert_eq!(duration.to_string().parse(), Ok(duration));
    }
}

#[test]
fn a_later_check_can_point_at_a_value() {
    let text = "- a\n- b";
    let items: Vec<Spanned<String>> = parse(text, "a.yaml").unwrap();
    let error = SettingsError::at(&items[1], text, "a.yaml", "no such pool");
    assert_eq!(error.to_string(), "a.yaml, line 2, column 3: no such pool\n    - b\n      ^");
}
