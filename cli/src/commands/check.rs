use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use plumbline_evidence::{Evidence, HISTORY_FILE, Options, Reading, Summary, capture_time};
use plumbline_history::{History, Version};
use plumbline_invariants::{Finding, NotShown, Verdict, judge};
use plumbline_reports::{NodeTimings, Report, RunError, RunFolder, terminal};
use plumbline_troubles::Trouble;
use serde::Serialize;

use crate::{
    exit::Exit,
    limit_flags::LimitFlags,
    output::{TextOrJson, print},
};

/// Names the trouble in logs and dumps and judges them, or judges a saved run.
///
/// Reads controller logs, kubectl's output for NodeClaims, Machines, Nodes and Events, and that of
/// `aws ec2 describe-instances`, in any mix and as they were pasted.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumbline check karpenter.log nodeclaims.yaml --at now
  kubectl logs -n kube-system deployment/karpenter | plumbline check -
  plumbline check tonight --format json")]
pub struct Args {
    /// Files, archives and folders; `-` is standard input.
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// When the dumps were taken, such as 2024-08-29T13:30:00Z or `now`.
    #[arg(long, value_name = "TIME", value_parser = capture_time)]
    at: Option<Timestamp>,
    /// The release, if the evidence does not show it.
    #[arg(long, value_name = "VERSION")]
    karpenter: Option<Version>,
    #[command(flatten)]
    limits: LimitFlags,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
    /// Writes report.html, the other formats and the merged history to this folder.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// A report, with what it was made from unless that was a whole run.
struct Checked {
    report: Report,
    history: Option<History>,
    read: Option<Summary>,
}

#[derive(Serialize)]
struct Answer<'a> {
    format: &'static str,
    version: u32,
    verdict: Verdict,
    /// Why the verdict is an error or inconclusive, where no finding says so.
    reasons: Vec<&'a String>,
    autoscaler: Option<String>,
    troubles: Vec<&'a Trouble>,
    findings: Vec<&'a Finding>,
    not_shown: Vec<&'a NotShown>,
    nodes: Vec<&'a NodeTimings>,
    read: Option<&'a Summary>,
}

pub async fn run(args: Args) -> Result<Exit> {
    let checked = args.check()?;
    if let Some(out) = &args.out {
        args.refuse_overwriting(out)?;
        checked.write(out)?;
    }
    let output = match args.format {
        TextOrJson::Text => checked.text(),
        TextOrJson::Json => checked.json()?,
    };
    print(&output)?;
    Ok(checked.report.verdict.into())
}

impl Args {
    fn check(&self) -> Result<Checked> {
        if let Some(run) = self.saved_run()? {
            self.refuse_options()?;
            return Ok(Checked { report: Report::of(&run)?, history: None, read: None });
        }
        let mut evidence = Evidence::default();
        for path in &self.paths {
            match path.as_os_str() == "-" {
                true => evidence.add("standard input", io::stdin().lock())?,
                false => evidence.add_path(path)?,
            }
        }
        let Reading { history, summary: read } = evidence.finish(&self.options(), cited_records)?;
        if read.is_none() {
            self.refuse_options()?;
        }
        let name = history.header.scenario.as_ref().map_or("evidence", |scenario| &scenario.name);
        Ok(Checked { report: Report::of_history(name, &history), history: Some(history), read })
    }

    fn saved_run(&self) -> Result<Option<RunFolder>> {
        for path in self.paths.iter().filter(|path| path.is_dir()) {
            match RunFolder::open(path) {
                Err(RunError::NotARun { .. }) => {}
                Ok(_) if self.paths.len() > 1 => {
                    bail!(
                        "{} is a saved run, which is judged as it is; check it by itself",
                        path.display()
                    )
                }
                run => return Ok(Some(run?)),
            }
        }
        Ok(None)
    }

    /// A run's reports may be rewritten only from that run.
    fn refuse_overwriting(&self, out: &Path) -> Result<()> {
        let holds_a_run = RunFolder::open(out).is_ok();
        let is_checked = |path: &PathBuf| path.canonicalize().ok() == out.canonicalize().ok();
        let holds_a_scenario =
            History::open(&out.join(HISTORY_FILE)).is_ok_and(|old| old.header.scenario.is_some());
        ensure!(
            if holds_a_run { self.paths.iter().all(is_checked) } else { !holds_a_scenario },
            "{} holds a saved run, which would be overwritten; give --out another folder",
            out.display()
        );
        Ok(())
    }

    fn options(&self) -> Options {
        Options { captured: self.at, version: self.karpenter, limits: self.limits.limits() }
    }

    fn refuse_options(&self) -> Result<()> {
        ensure!(
            self.limits.are_absent() && self.at.is_none() && self.karpenter.is_none(),
            "a saved history has its own clock, release and limits; leave out the flags that set them"
        );
        Ok(())
    }
}

impl Checked {
    fn text(&self) -> String {
        let timelines = self.history.as_ref().map(terminal::timelines);
        let read = self.read.as_ref().map(Summary::to_string);
        terminal::summary_with(&self.report, timelines.into_iter().chain(read).collect())
    }

    fn json(&self) -> Result<String> {
        let scenarios = || self.report.scenarios.iter();
        let ran = scenarios().filter(|scenario| scenario.verdict != Verdict::Skipped);
        let answer = Answer {
            format: "plumbline-check",
            version: 1,
            verdict: self.report.verdict,
            reasons: ran.flat_map(|scenario| &scenario.reason).chain(&self.report.errors).collect(),
            autoscaler: self.history.as_ref().map(|history| history.header.autoscaler.to_string()),
            troubles: scenarios().flat_map(|scenario| &scenario.troubles).collect(),
            findings: scenarios().flat_map(|scenario| &scenario.findings).collect(),
            not_shown: scenarios().flat_map(|scenario| &scenario.not_shown).collect(),
            nodes: scenarios().flat_map(|scenario| &scenario.timings.nodes).collect(),
            read: self.read.as_ref(),
        };
        Ok(serde_json::to_string_pretty(&answer)? + "\n")
    }

    fn write(&self, out: &Path) -> Result<()> {
        let history = out.join(HISTORY_FILE);
        self.report.write(out)?;
        let Some(merged) = self.history.as_ref().filter(|_| self.read.is_some()) else {
            return Ok(());
        };
        let written = File::create(&history).map(BufWriter::new).and_then(|mut file| {
            merged.write(&mut file)?;
            file.flush()
        });
        written.with_context(|| format!("cannot write {}", history.display()))
    }
}

/// The records behind each finding, so that a very long log keeps its worst nodes.
fn cited_records(part: &History) -> Vec<(usize, Verdict)> {
    let findings = judge(part).findings;
    let records =
        |finding: Finding| finding.evidence.into_iter().map(move |it| (it.record, finding.verdict));
    findings.into_iter().flat_map(records).collect()
}
