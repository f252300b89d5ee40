//! Encodings, folders, and the limits past which input is refused.

use std::{
    fs,
    io::{self, Read, Write},
};

use flate2::{Compression, write::GzEncoder};

use crate::*;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn refusal(input: impl Read) -> String {
    Evidence::default().add("paste", input).unwrap_err().to_string()
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    for text in [sample(SPOT), sample(DELETING_CLAIM)] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
            text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()
        };
        let (first, second) = text.as_bytes().split_at(500);
        for bytes in [
            utf16(&windows, u16::to_le_bytes),
            utf16(&windows, u16::to_be_bytes),
            utf16(&text, u16::to_le_bytes),
            gzip(&utf16(&windows, u16::to_le_bytes)),
            [gzip(first), gzip(second)].concat(),
            text.replace('\n', "\r").into_bytes(),
            windows.into_bytes(),
        ] {
            assert_eq!(read(bytes), read(&text));
        }
    }
}

#[test]
fn files_that_overlap_repeat_nothing() {
    let log = sample(SPOT);
    let tail = &log[log.find('\n').unwrap()..];
    assert_eq!(
        read_files(&[tail.as_bytes(), log.as_bytes()], &Options::default()).unwrap().0,
        read(&log)
    );
}

#[test]
fn a_cut_gzip_file_gives_what_it_has_and_says_so() {
    let compressed = gzip(sample(SPOT).as_bytes());
    let (history, summary) = try_read(&compressed[..compressed.len() * 3 / 4]).unwrap();
    assert!(!facts(&history).is_empty());
    assert!(summary.notes[0].contains("paste ends in the middle"));
}

#[test]
fn a_folder_is_read_without_its_hidden_files_images_and_earlier_results() {
    let folder = tempfile::tempdir().unwrap();
    let put = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    };
    put("logs/controller.gz", &gzip(sample(SPOT).as_bytes()));
    put("claim.yaml", sample(DELETING_CLAIM).as_bytes());
    put("screenshot.png", b"\x89PNG");
    put("result/history.jsonl", b"");
    put(".git/config", b"prose");
    let mut evidence = Evidence::default();
    evidence.add_path(folder.path()).unwrap();
    let (_, summary) = finish(evidence, &Options::default()).unwrap();
    assert_eq!((summary.files, summary.log_records, summary.objects), (2, 11, 1));
    assert_eq!((summary.unread_lines, summary.notes.len()), (0, 2));
}

#[test]
fn a_saved_history_comes_back_as_it_is_and_is_never_merged() {
    let (history, mut saved) = (read(sample(SPOT)), Vec::new());
    history.write(&mut saved).unwrap();
    assert_eq!(read(gzip(&saved)), history);
    let mixed = read_files(&[&saved, sample(SPOT).as_bytes()], &Options::default());
    assert!(matches!(mixed, Err(EvidenceError::SavedAmongOthers { .. })));
}

#[test]
fn input_with_nothing_recognisable_is_an_error() {
    for text in [
        "",
        "\n\n",
        "10:02 the node went away",
        "{}",
        "[]",
        "a,b\n1,2\n",
        "kind: Secret\n",
        "$ kubectl get nodes\n",
    ] {
        assert!(matches!(try_read(text), Err(EvidenceError::NothingRecognised { .. })), "{text}");
    }
    assert!(refusal(&b"PK\x03\x04"[..]).contains("zip archive"));
}

#[test]
fn an_endless_line_is_refused() {
    assert!(
        refusal(b"\r\n\r\n".chain(io::repeat(b'a')))
            .starts_with("paste, line 3: the line is longer than 16 MiB")
    );
}

#[test]
fn deep_nesting_is_refused() {
    let indented: String = (0..100).map(|depth| format!("{:depth$}spec:\n", "")).collect();
    for text in [
        r#"{"a":"#.repeat(100_000),
        "[\n".repeat(100_000),
        format!("spec: {}", "[".repeat(100_000)),
        indented,
    ] {
        assert!(refusal(text.as_bytes()).contains("nested deeper than 64"), "{}", &text[..20]);
    }
}

#[test]
fn aliases_that_multiply_are_refused() {
    let levels = (1..10)
        .map(|level| format!("l{level}: &l{level} [{}]\n", format!("*l{},", level - 1).repeat(9)));
    let yaml = format!("kind: Node\nl0: &l0 [a]\n{}", levels.collect::<String>());
    assert!(refusal(yaml.as_bytes()).contains("100 aliases"));
}

#[test]
fn gzip_that_grows_out_of_proportion_is_refused() {
    let spaces = format!("{}\n", " ".repeat(1 << 20));
    assert!(
        refusal(&gzip(spaces.as_bytes()).repeat(10_000)[..]).contains("over 500 times its size")
    );
}
