mod check;
mod collect;
mod completions;
mod diagnose;
mod down;
mod explore;
mod gate;
mod list;
mod rehearse;
mod report;
mod run;
mod sweep;
mod up;
mod watch;

pub use run::supersede_earlier_run;

use crate::exit::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Rehearse(rehearse::Args),
    List(list::Args),
    Collect(collect::Args),
    Check(check::Args),
    Watch(watch::Args),
    Report(report::Args),
    Gate(gate::Args),
    Up(up::Args),
    Down(down::Args),
    Sweep(sweep::Args),
    Diagnose(diagnose::Args),
    Explore(explore::Args),
    Completions(completions::Args),
}

impl Command {
    pub async fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Run(args) => run::run(args).await,
            Self::Rehearse(args) => rehearse::run(args).await,
            Self::List(args) => list::run(args).await,
            Self::Collect(args) => collect::run(args).await,
            Self::Check(args) => check::run(args).await,
            Self::Watch(args) => watch::run(args).await,
            Self::Report(args) => report::run(args).await,
            Self::Gate(args) => gate::run(args).await,
            Self::Up(args) => up::run(args).await,
            Self::Down(args) => down::run(args).await,
            Self::Sweep(args) => sweep::run(args).await,
            Self::Diagnose(args) => diagnose::run(args).await,
            Self::Explore(args) => explore::run(args).await,
            Self::Completions(args) => completions::run(&args),
        }
    }
}
