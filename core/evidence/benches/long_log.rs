//! Reads and judges a long JSON log as `plumbline check` does, and times `jq` on the same file.
//!
//! `cargo bench -p plumbline-evidence [-- MEGABYTES]`

use std::{
    env,
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
    process::{Command, Stdio},
};

use jiff::Timestamp;
use nix::sys::{
    resource::{UsageWho, getrusage},
    time::TimeValLike,
};
use plumbline_evidence::{Evidence, Options};
use plumbline_history::History;
use plumbline_invariants::{Verdict, judge};

/// The same as the command's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const DEFAULT_MEGABYTES: u64 = 1000;
/// Each mix with its routine lines for every replacement, which itself takes nine, and what
/// ends a record.
const MIXES: [(&str, usize, &str); 3] = [
    ("one line in four about a node", 27, "\n"),
    ("every line about a node", 0, "\n"),
    ("one record in four about a node, with no newlines", 27, ""),
];
/// The one replacement in which the new node is late, which must be found among all the others.
const LATE: u64 = 77;

fn main() -> io::Result<()> {
    let arguments: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [flag, path] = &arguments[..]
        && flag == "--read"
    {
        return read(Path::new(path));
    }
    let megabytes =
        arguments.first().and_then(|size| size.parse().ok()).unwrap_or(DEFAULT_MEGABYTES);
    for (mix, routine_lines, end) in MIXES {
        let log = tempfile::NamedTempFile::new()?;
        write_log(log.path(), megabytes * 1_000_000, routine_lines, end)?;
        println!("{megabytes} MB, {mix}");
        let own = cpu_seconds(Command::new(env::current_exe()?).arg("--read").arg(log.path()))?;
        println!("  plumbline: {:.0} MB per CPU second", megabytes as f64 / own);
        let mut jq = Command::new("jq");
        match cpu_seconds(jq.args(["-c", ".message"]).arg(log.path()).stdout(Stdio::null())) {
            Ok(seconds) => {
                println!("  jq -c .message: {:.0} MB per CPU second", megabytes as f64 / seconds)
            }
            Err(error) => println!("  jq did not run: {error}"),
        }
    }
    Ok(())
}

/// Runs in a process of its own, so that its peak memory is that of one reading.
fn read(path: &Path) -> io::Result<()> {
    let weigh = |part: &History| {
        let findings = judge(part).findings;
        let records = findings
            .iter()
            .flat_map(|it| it.evidence.iter().map(|proof| (proof.record, it.verdict)));
        records.collect()
    };
    let mut evidence = Evidence::default();
    evidence.add_path(path).map_err(io::Error::other)?;
    let reading = evidence.finish(&Options::default(), weigh).map_err(io::Error::other)?;
    let findings = judge(&reading.history).findings;
    let violated: Vec<_> =
        findings.iter().filter(|finding| finding.verdict == Verdict::Violated).collect();
    assert!(
        !violated.is_empty()
            && violated.iter().all(|it| it.subjects.contains(&claim_name(LATE, "new")))
    );
    assert_eq!(reading.summary.map(|summary| summary.unread_lines), Some(0));
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    println!(
        "  peak memory: {} MB",
        getrusage(UsageWho::RUSAGE_SELF)?.max_rss() * unit / 1_000_000
    );
    Ok(())
}

/// CPU time, which other work on the machine disturbs less than the clock's.
fn cpu_seconds(command: &mut Command) -> io::Result<f64> {
    let used = || {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
        io::Result::Ok((usage.user_time() + usage.system_time()).num_microseconds())
    };
    let before = used()?;
    match command.status()? {
        status if status.success() => Ok((used()? - before) as f64 / 1e6),
        status => Err(io::Error::other(status.to_string())),
    }
}

fn write_log(path: &Path, bytes: u64, routine_lines: usize, end: &str) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let (mut written, mut number) = (0, 0);
    while written < bytes {
        let lines = replacement(number, routine_lines).replace('\n', end);
        file.write_all(lines.as_bytes())?;
        written += lines.len() as u64;
        number += 1;
    }
    file.flush()
}

fn claim_name(number: u64, age: &str) -> String {
    format!("general-{age}{number:05x}")
}

/// One drifted node's replacement as v1.14 logs it, under names that no other has.
fn replacement(number: u64, routine_lines: usize) -> String {
    let line = |second: u64, message: &str, controller: &str, fields: &str| {
        let at = Timestamp::from_second((1_750_000_000 + number * 100 + second) as i64)
            .expect("in range");
        format!(
            r#"{{"level":"INFO","time":"{at:.3}","logger":"controller","message":"{message}","commit":"0000000","controller":"{controller}","namespace":"","name":"","reconcileID":"{number:08x}-5790-482e-81d3-fcff2a3af4d4",{fields}}}"#
        ) + "\n"
    };
    let node =
        |octet| format!("ip-{octet}-{}-{}.us-east-2.compute.internal", number / 256, number % 256);
    let names = |age, octet| {
        let (claim, node) = (claim_name(number, age), node(octet));
        let object = format!(r#""NodeClaim":{{"name":"{claim}"}}"#);
        let instance =
            format!(r#"{object},"provider-id":"aws:///us-east-2b/i-0{octet}{number:014x}""#);
        (format!(r#"{instance},"Node":{{"name":"{node}"}}"#), instance, object)
    };
    let ((old, ..), (joined, launched, created)) = (names("old", 10), names("new", 11));
    let decision = format!(
        r#""command":"Drifted/{number:08x}-d0ed-482f-8f6d-05584ef8aa38: replace: nodepools=[general]: [{}] -> [1 replacement] (savings: $0.00)","decision":"replace","disrupted-node-count":1,"replacement-node-count":1,"pod-count":4,"disrupted-nodes":[{{{old}}}]"#,
        node(10)
    );
    let delay = if number == LATE { 1000 } else { 0 };
    let sizes = r#"{"cpu":"1930m","ephemeral-storage":"17Gi","memory":"6903Mi","pods":"29"}"#;
    let (lifecycle, termination) = ("nodeclaim.lifecycle", "node.termination");
    let demand = r#""Pods":"shop/api-6c9d7f8b54-k2x7q, shop/api-6c9d7f8b54-hn8tc","duration":"212.408113ms""#;
    [
        line(0, "marking drifted", "nodeclaim.disruption", &old),
        line(1, "disrupting node(s)", "disruption", &decision),
        line(1, "created nodeclaim", "disruption", &format!(r#"{created},"requests":{sizes}"#)),
        line(4, "launched nodeclaim", lifecycle, &format!(r#"{launched},"allocatable":{sizes}"#)),
        line(30, "registered nodeclaim", lifecycle, &joined),
        line(50 + delay, "initialized nodeclaim", lifecycle, &joined),
        line(51 + delay, "tainted node", termination, &old),
        line(80 + delay, "deleted node", termination, &old),
        line(81 + delay, "deleted nodeclaim", lifecycle, &old),
        line(90, "found provisionable pod(s)", "provisioner", demand).repeat(routine_lines),
    ]
    .concat()
}
