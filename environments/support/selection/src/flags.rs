use std::num::NonZeroUsize;

use anyhow::{Result, anyhow};
use clap::{
    Args, FromArgMatches,
    builder::{BoolishValueParser, NonEmptyStringValueParser},
};

use crate::{
    build::Build,
    variable::{Variable, VariableParser},
};

// Which environment to use, and with which autoscaler. A doc comment here would become the help
// text of each command that takes these flags.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Environment")]
pub struct Selection {
    /// local, local-eks, kind, eks, existing, or an environment file [default: local]
    #[arg(long, env = "PLUMBLINE_ENV", value_name = "NAME|FILE")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub(crate) env: Option<String>,

    /// A release, a controller built in its checkout, or a folder with `controller` and `crds/` [default: reference]
    #[arg(long, env = "PLUMBLINE_KARPENTER", value_name = "VERSION|PATH")]
    pub(crate) karpenter: Option<Build>,

    /// A seeded defect to switch on in the reference autoscaler
    #[arg(long, env = "PLUMBLINE_DEFECT", value_name = "NAME")]
    pub(crate) defect: Option<String>,

    /// The older Karpenter that upgrade scenarios start from
    #[arg(long, env = "PLUMBLINE_UPGRADE_FROM", value_name = "VERSION|PATH")]
    pub(crate) upgrade_from: Option<Build>,

    /// A variable for the controller. Repeat the flag, or give one a line
    #[arg(long, env = "PLUMBLINE_CONTROLLER_ENV", value_name = "KEY=VALUE")]
    #[arg(value_parser = VariableParser, value_delimiter = '\n', hide_env_values = true)]
    pub(crate) controller_env: Vec<Variable>,

    /// How many scenarios `local` runs at once [default: by CPUs and memory]
    #[arg(long, short, env = "PLUMBLINE_JOBS", value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,

    /// The registry path from which `local` pulls releases, in place of the official one
    #[arg(long, env = "PLUMBLINE_MIRROR", value_name = "HOST/PATH", hide_env_values = true)]
    pub(crate) mirror: Option<String>,

    /// The kubeconfig context of an existing cluster [default: the current one]
    #[arg(long, env = "PLUMBLINE_CONTEXT", value_name = "NAME")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    pub(crate) context: Option<String>,

    /// Agree to run scenarios on a cluster that Plumbline did not create
    #[arg(long, env = "PLUMBLINE_ALLOW_EXISTING_CLUSTER", value_parser = BoolishValueParser::new())]
    pub(crate) allow_existing_cluster: bool,

    /// Leave the cluster running, for later runs and `plumbline down`
    #[arg(long, env = "PLUMBLINE_KEEP", value_parser = BoolishValueParser::new())]
    pub(crate) keep: bool,

    /// Check tools, credentials and settings, and create nothing
    #[arg(long, env = "PLUMBLINE_DRY_RUN", value_parser = BoolishValueParser::new())]
    pub(crate) dry_run: bool,

    /// This process runs one test of many, so no cluster may start or end with it.
    #[arg(skip)]
    pub(crate) is_test_process: bool,
}

impl Selection {
    /// The selection of a test process, which has no flags of its own.
    pub fn from_variables() -> Result<Self> {
        let command = Self::augment_args(clap::Command::new("plumbline"));
        let matches = command.try_get_matches_from(["plumbline"]);
        let selection = matches.and_then(|it| Self::from_arg_matches(&it)).map_err(|error| {
            let message = error.to_string();
            let problem = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
            anyhow!("a PLUMBLINE_ variable is wrong: {problem}")
        })?;
        Ok(Self { is_test_process: true, ..selection })
    }

    /// The environment's `up` only checks, and no scenario may follow it.
    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// The words, unquoted, that select the same environment again. Only Karpenter's own settings
    /// keep their values.
    pub fn rerun_flags(&self) -> Vec<String> {
        let single = [
            ("--env", self.env.clone()),
            ("--context", self.context.clone()),
            ("--karpenter", self.karpenter.as_ref().map(Build::to_string)),
            ("--defect", self.defect.clone()),
            ("--upgrade-from", self.upgrade_from.as_ref().map(Build::to_string)),
            ("--mirror", self.mirror.clone().filter(|address| !address.contains('@'))),
        ];
        let variables = self.controller_env.iter().map(|it| ("--controller-env", it.shown()));
        let given = single.into_iter().filter_map(|(flag, value)| Some((flag, value?)));
        let mut words: Vec<_> =
            given.chain(variables).flat_map(|(flag, value)| [flag.to_owned(), value]).collect();
        if self.allow_existing_cluster {
            words.push("--allow-existing-cluster".into());
        }
        words
    }
}
