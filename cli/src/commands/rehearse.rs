use std::{path::PathBuf, sync::Arc};

use anyhow::{Result, bail, ensure};
use plumbline_history::History;
use plumbline_rehearse::{Prepared, Request, Upgrade};
use plumbline_reports::RunFolder;
use plumbline_runner::{Listener, Run, RunEvent, interrupt_on_signal};
use plumbline_selection::Selection;
use plumbline_settings::Duration;
use plumbline_world::Capability;

use super::run::{begin, finish, take_over_given};
use crate::{
    exit::Exit,
    output::{VerboseFlag, print, printable},
    progress,
};

const EXAMPLES: &str = "Examples:
  kubectl get nodepools,ec2nodeclasses,nodeclaims,nodes,deploy,sts,ds,pdb,priorityclasses -A -o yaml > cluster.yaml
  plumbline rehearse cluster.yaml --upgrade-from 1.8.6 --karpenter 1.14.0 --values helm.yaml --iam-policy policy.json
  plumbline rehearse gitops/ --karpenter 1.14.0 --change new-pool.yaml
  plumbline rehearse gitops/ --karpenter 1.14.0                          the configuration as it stands";

const TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// Flags of `run` that mean nothing for one sandbox on this machine.
const UNUSED_FLAGS: [&str; 4] = ["jobs", "context", "allow_existing_cluster", "keep"];

/// Shows what an upgrade or a change would do to your own configuration, without touching your cluster.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_args(|flag| {
    let is_unused = UNUSED_FLAGS.contains(&flag.get_id().as_str());
    if is_unused { flag.hide(true) } else { flag }
}))]
pub struct Args {
    /// Files or folders from kubectl, Helm, a repository or `collect`, or `-` for standard input
    #[arg(value_name = "PATH", required = true)]
    inputs: Vec<PathBuf>,
    /// Manifests to apply as the change. Repeat the flag for several
    #[arg(long = "change", value_name = "PATH")]
    changes: Vec<PathBuf>,
    /// Upgrade the controller alone, as `helm upgrade` does
    #[arg(long)]
    keep_crds: bool,
    /// Your values for Karpenter's chart. Of several files the later wins
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// An IAM policy of the controller's role. Repeat the flag for several
    #[arg(long = "iam-policy", value_name = "FILE")]
    policies: Vec<PathBuf>,
    /// Exit with 1 if any node drifts
    #[arg(long)]
    fail_on_drift: bool,
    /// How long the fleet may take to settle, each time
    #[arg(long, value_name = "TIME", default_value_t = TIMEOUT)]
    timeout: Duration,
    /// Where the reports and the history go, replacing an earlier run's [default: plumbline-runs/<time>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    verbose: VerboseFlag,
    #[command(flatten)]
    selection: Selection,
}

pub async fn run(args: Args) -> Result<Exit> {
    let given = take_over_given(args.out.as_deref(), &args.selection)?;
    let environment = args.selection.open()?;
    let is_upgrade = environment.description().capabilities.contains(&Capability::Upgrade);
    ensure!(is_upgrade || !args.keep_crds, "--keep-crds is for an upgrade; add --upgrade-from");
    let upgrade =
        is_upgrade.then_some(if args.keep_crds { Upgrade::KeepingCrds } else { Upgrade::WithCrds });

    let request = Request {
        command: args.command(),
        inputs: args.inputs,
        changes: args.changes,
        values: args.values,
        policies: args.policies,
        upgrade,
        fail_on_drift: args.fail_on_drift,
        timeout: args.timeout.into(),
    };
    let (prepared, runnable) = request.prepare()?;
    if let Some(reason) = runnable.scenario.skip_reason(environment.description()) {
        bail!("a rehearsal {reason}; leave out --env, or name a file with `local` settings");
    }
    if args.selection.is_dry_run() {
        return print(&printable(&outline(&prepared))).map(|()| Exit::Success);
    }

    let writer = begin(given)?;
    let run = Run {
        parts: vec![runnable],
        repeat: 1,
        folder: writer.folder(),
        rerun_flags: Vec::new(),
        listener: without_verdict(progress::listener()),
        interrupt: interrupt_on_signal()?,
    };
    run.on(environment).await?;
    drop(run);
    keep_result(&prepared, writer.folder())?;
    finish(&writer, args.verbose)
}

/// A scenario's verdict is not a rehearsal's, which leaves out what was so before the change.
fn without_verdict(listener: Listener) -> Listener {
    Arc::new(move |event| match event {
        RunEvent::Planned { .. } | RunEvent::Finished { .. } => {}
        event => listener(event),
    })
}

fn keep_result(prepared: &Prepared, folder: &RunFolder) -> Result<()> {
    for scenario in folder.scenarios()?.iter().filter(|it| it.history().exists()) {
        let result = prepared.result(&History::open(&scenario.history())?);
        result.iter().try_for_each(|rehearsal| rehearsal.keep_in(scenario))?;
    }
    Ok(())
}

fn outline(prepared: &Prepared) -> String {
    let outline = &prepared.outline;
    let read = outline.read.iter().map(|(kind, count)| format!("read {count} {kind}\n"));
    let passed =
        outline.passed_over.iter().map(|(kind, count)| format!("passed over {count} {kind}\n"));
    read.chain(passed).chain(outline.assumptions.iter().map(|it| format!("{it}\n"))).collect()
}

impl Args {
    fn command(&self) -> Vec<String> {
        let mut words = Vec::from(["plumbline", "rehearse"].map(String::from));
        words.extend(self.inputs.iter().map(|path| path.display().to_string()));
        for (flag, paths) in [
            ("--change", &self.changes),
            ("--values", &self.values),
            ("--iam-policy", &self.policies),
        ] {
            words.extend(
                paths.iter().flat_map(|path| [flag.to_owned(), path.display().to_string()]),
            );
        }
        let switches = [("--keep-crds", self.keep_crds), ("--fail-on-drift", self.fail_on_drift)];
        words.extend(
            switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()),
        );
        if self.timeout != TIMEOUT {
            words.extend(["--timeout".to_owned(), self.timeout.to_string()]);
        }
        words.extend(self.selection.rerun_flags());
        words
    }
}
