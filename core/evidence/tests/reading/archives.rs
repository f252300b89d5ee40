//! Archives, and evidence that was left unread.

use std::{
    fs,
    io::{Cursor, Write},
};

use plumbline_invariants::judge;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{files::gzip, judged::*, *};

const NEVER_JOINS: &str = "never-joins-15-minute-loop-v0.34/input.log";

fn xz(bytes: &[u8]) -> Vec<u8> {
    let options = lzma_rust2::XzOptions::with_preset(0);
    let mut writer = lzma_rust2::XzWriter::new(Vec::new(), options).unwrap();
    writer.write_all(bytes).unwrap();
    writer.finish().unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut writer = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    writer.write_all(bytes).unwrap();
    writer.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn tar_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

type Pack = fn(&[u8]) -> Vec<u8>;
const COMPRESSORS: [Pack; 4] = [gzip, xz, bzip2, zstd];
const ARCHIVERS: [Pack; 2] = [|it| tar_of(&[("logs/a", it)]), |it| zip_of(&[("logs/a", it)])];

fn judged_folder(files: &[(&str, &[u8])]) -> Judged {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let mut evidence = Evidence::default();
    evidence.add_path(folder.path()).unwrap();
    let (history, summary) = finish(evidence, &Options::default()).unwrap();
    Judged { judgement: judge(&history), summary }
}

fn beside_a_healthy_log(name: &str, bytes: &[u8]) -> Judged {
    judged_folder(&[("healthy.log", sample(SPOT).as_bytes()), (name, bytes)])
}

fn saved(history: &History) -> Vec<u8> {
    let mut bytes = Vec::new();
    history.write(&mut bytes).unwrap();
    bytes
}

#[test]
fn every_packing_and_every_mix_of_two_gives_the_log() {
    let (log, packings) = (sample(NEVER_JOINS), [&COMPRESSORS[..], &ARCHIVERS].concat());
    let expected = read(&log);
    for inner in &packings {
        let packed = inner(log.as_bytes());
        assert_eq!(read(&packed), expected);
        packings.iter().for_each(|outer| assert_eq!(read(outer(&packed)), expected));
    }
    let (first, second) = log.as_bytes().split_at(700);
    for compress in COMPRESSORS {
        assert_eq!(read([compress(first), compress(second)].concat()), expected);
    }
}

#[test]
fn the_violations_in_a_folders_archive_are_found() {
    let judged = beside_a_healthy_log("old.log.xz", &xz(sample(NEVER_JOINS).as_bytes()));
    assert_eq!(judged.judgement.findings.iter().filter(|it| it.verdict == Violated).count(), 4);
}

#[test]
fn an_archive_is_read_like_a_folder() {
    let log = sample(SPOT) + "prose\n";
    let files = [
        ("./a/b.log", log.as_bytes()),
        ("__MACOSX/a/b.log", b"\x01\x02"),
        ("a/._b.log", b"\x01\x02"),
    ];
    for pack in [tar_of, zip_of] {
        let judged = judged_files(&[&pack(&files)], None);
        let place = &judged.is(Held).summary.first_unread.as_ref().unwrap().place;
        assert!(
            place.file.starts_with("paste:") && place.file.ends_with("a/b.log") && place.line == 12
        );
        let with_image = pack(&[files[0], ("shot.png", b"\x89PNG")]);
        judged_files(&[&with_image], None).is(Inconclusive).says("paste:shot.png is an image");
    }
}

#[test]
fn evidence_that_was_left_unread_is_never_held() {
    let (log, tar) = (sample(SPOT), tar_of(&[("a", sample(SPOT).as_bytes())]));
    let (zip, compressed) = (zip_of(&[("a", log.as_bytes())]), gzip(log.as_bytes()));
    let mut encrypted = zip.clone();
    let index = encrypted.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
    (encrypted[6], encrypted[index + 8]) = (1, 1);
    let nested = (0..10).fold(log.clone().into_bytes(), |bytes, _| gzip(&bytes));
    let mut run = read(&log);
    run.header.scenario = Some(Default::default());
    let untimed = healthy_join("web-x7k2p", 0).replace("time", "removed");
    let journal = "2025-05-06 08:00:00 something else\n".repeat(3);
    for (name, bytes, cause) in [
        ("a.7z", &b"7z\xbc\xaf\x27\x1c"[..], "a 7z archive"),
        ("a.br", &compressed[10..], "not text"),
        ("a.gz", &compressed[..compressed.len() - 4], "ends in the middle"),
        ("a.tar", &tar[..3000], "not read"),
        ("a.zip", &zip[..zip.len() / 2], "damaged or cut short"),
        ("b.zip", &encrypted, "cannot be unpacked"),
        ("a.xlsx", &zip_of(&[("[Content_Types].xml", b"")]), "save it as CSV"),
        ("a.gz.gz", &nested, "too many times"),
        ("run/history.jsonl", &saved(&run), "a saved result"),
        ("untimed.log", untimed.as_bytes(), "no times at all"),
        (
            "a.txt",
            b"May  6 08:00:00 INF launched nodeclaim name=web-x7k2p",
            "line 1 looks like Karpenter's",
        ),
        (
            "a.json",
            b"{\n\"kind\": \"NodeClaim\",\n\"spec\": <removed>\n}",
            "line 1 looks like Karpenter's",
        ),
        ("journal.txt", journal.as_bytes(), "of no known form"),
    ] {
        beside_a_healthy_log(name, bytes).is(Inconclusive).says(cause);
    }
}

#[test]
fn notes_empty_files_and_an_earlier_result_are_no_evidence() {
    let result = saved(&read(sample(NEVER_JOINS)));
    for (name, bytes) in [
        ("README", &b"Taken 2025-05-06 08:00:00, after the upgrade."[..]),
        ("empty.log", b""),
        ("events.yaml", b"apiVersion: v1\nitems: []\nkind: List\n"),
        ("incident/history.jsonl", &result),
    ] {
        beside_a_healthy_log(name, bytes).is(Held);
    }
}

#[test]
fn a_saved_result_remembers_what_was_not_read_and_speaks_for_no_other_file() {
    let cut = gzip(sample(SPOT).as_bytes());
    let history = try_read(&cut[..cut.len() - 4]).unwrap().0;
    judged_folder(&[("history.jsonl", &saved(&history))]).is(Inconclusive);
    let healthy = saved(&read(sample(SPOT)));
    judged_folder(&[("history.jsonl", &healthy), ("report.html", b"")]).is(Held);
    judged_folder(&[("history.jsonl", &healthy), ("new.log", b"")])
        .is(Inconclusive)
        .says("new.log");
}

#[test]
fn what_grows_out_of_proportion_is_refused_however_it_is_packed() {
    let spaces = format!("{}\n", " ".repeat(1 << 20));
    let bomb = zstd(spaces.as_bytes()).repeat(100);
    let small = zstd(spaces.as_bytes()).repeat(8);
    let many = tar_of(&[("a", &small[..]); 9]);
    for bytes in [zip_of(&[("a", &bomb)]), xz(&many), bomb] {
        let refusal = try_read(bytes).unwrap_err().to_string();
        assert!(refusal.contains("over 500 times its size"), "{refusal}");
    }
}
