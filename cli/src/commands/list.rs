use std::fmt::Write;

use anyhow::Result;
use plumbline_history::Version;
use plumbline_invariants::Invariant;
use plumbline_reference::{DEFECTS, Defect};
use plumbline_reports::Format;
use plumbline_world::{Capability, Scenario};
use serde::Serialize;

use crate::{
    exit::Exit,
    output::{FormatFlag, print},
};

/// Lists scenarios, invariants and seeded defects.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumbline list
  plumbline list --format json")]
pub struct Args {
    #[command(flatten)]
    format: FormatFlag,
}

#[derive(Serialize)]
struct Catalogue {
    scenarios: Vec<Listed>,
    invariants: Vec<Linked>,
    defects: &'static [Defect],
}

#[derive(Serialize)]
struct Listed {
    name: String,
    summary: String,
    profiles: Vec<String>,
    needs: Vec<Capability>,
    since: Option<Version>,
}

#[derive(Serialize)]
struct Linked {
    #[serde(flatten)]
    invariant: Invariant,
    link: Option<&'static str>,
}

pub async fn run(args: Args) -> Result<Exit> {
    let scenarios = plumbline_suites::catalogue().iter().map(listed).collect();
    let linked = |it: &Invariant| Linked { invariant: *it, link: it.link() };
    let invariants = plumbline_invariants::all().iter().map(linked).collect();
    let catalogue = Catalogue { scenarios, invariants, defects: DEFECTS };
    let listing = match args.format.into() {
        Format::Text => catalogue.text()?,
        Format::Json => serde_json::to_string_pretty(&catalogue)? + "\n",
        Format::Markdown => catalogue.markdown()?,
    };
    print(&listing)?;
    Ok(Exit::Success)
}

fn listed(scenario: &Scenario) -> Listed {
    let info = scenario.info();
    Listed {
        name: info.name,
        summary: info.summary,
        profiles: info.profiles,
        needs: scenario.capabilities().collect(),
        since: scenario.since,
    }
}

impl Catalogue {
    fn text(&self) -> Result<String, std::fmt::Error> {
        let mut out = String::from("Scenarios\n");
        for it in &self.scenarios {
            writeln!(out, "  {:<46} {:<12} {}", it.name, it.profiles.join(","), it.summary)?;
        }
        out.push_str("\nInvariants\n");
        for Linked { invariant: it, .. } in &self.invariants {
            writeln!(out, "  {:<34} {:<8} {}", it.name, kind(it), it.statement)?;
        }
        out.push_str("\nSeeded defects, for --defect\n");
        for it in self.defects {
            writeln!(out, "  {:<22} {} Caught by {}.", it.name, it.summary, it.invariant)?;
        }
        Ok(out)
    }

    fn markdown(&self) -> Result<String, std::fmt::Error> {
        let mut out = String::from("# Scenarios and invariants\n\n");

        writeln!(out, "## {} scenarios\n", self.scenarios.len())?;
        out.push_str("| Scenario | Profiles | Since | Shows that |\n|---|---|---|---|\n");
        for it in &self.scenarios {
            let profiles = it.profiles.join(", ");
            writeln!(out, "| `{}` | {profiles} | {} | {} |", it.name, since(it.since), it.summary)?;
        }
        writeln!(out, "\n## {} invariants\n", self.invariants.len())?;
        out.push_str(
            "| Invariant | Kind | Since | Statement | Exceptions |\n|---|---|---|---|---|\n",
        );
        for Linked { invariant: it, link } in &self.invariants {
            let name =
                link.map_or(format!("`{}`", it.name), |link| format!("[`{}`]({link})", it.name));
            let exceptions = it.exceptions.join(" ");
            writeln!(
                out,
                "| {name} | {} | {} | {} | {exceptions} |",
                kind(it),
                since(it.since),
                it.statement
            )?;
        }
        Ok(out)
    }
}

fn kind(invariant: &Invariant) -> String {
    format!("{:?}", invariant.kind).to_lowercase()
}

fn since(version: Option<Version>) -> String {
    version.map(|it| it.to_string()).unwrap_or_default()
}
