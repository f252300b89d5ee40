use std::fmt::Write;

use anyhow::Result;
use plumbline_history::Version;
use plumbline_invariants::Invariant;
use plumbline_reference::{DEFECTS, Defect};
use plumbline_reports::Format;
use plumbline_runner::ScenarioFilter;
use plumbline_world::{Capability, Profile, Scenario};
use serde::Serialize;

use crate::{
    exit::Exit,
    output::{FormatFlag, print},
};

/// Lists scenarios, invariants and seeded defects.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumbline list
  plumbline list drift budget
  plumbline list --profile smoke
  plumbline list --format json")]
pub struct Args {
    /// List only what has one of these in its name
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// List only the scenarios of these profiles: smoke, core, aws, faults, slow or scale
    #[arg(long = "profile", value_name = "NAME", value_delimiter = ',')]
    profiles: Vec<Profile>,
    #[command(flatten)]
    format: FormatFlag,
}

#[derive(Serialize)]
struct Catalogue {
    scenarios: Vec<Listed>,
    invariants: Vec<Linked>,
    defects: Vec<&'static Defect>,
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
    let catalogue = args.select()?;
    let listing = match args.format.into() {
        Format::Text => catalogue.text()?,
        Format::Json => serde_json::to_string_pretty(&catalogue)? + "\n",
        Format::Markdown => catalogue.markdown()?,
    };
    print(&listing)?;
    Ok(Exit::Success)
}

impl Args {
    fn select(&self) -> Result<Catalogue> {
        let is_named =
            |name: &str| self.filters.is_empty() || self.filters.iter().any(|it| name.contains(it));
        let is_other_named = |name: &str| self.profiles.is_empty() && is_named(name);
        let invariants = plumbline_invariants::all().iter().filter(|it| is_other_named(it.name));
        let invariants: Vec<_> =
            invariants.map(|it| Linked { invariant: *it, link: it.link() }).collect();
        let defects: Vec<_> = DEFECTS.iter().filter(|it| is_other_named(it.name)).collect();

        // A filter that fits nothing is refused as `run` refuses it.
        let all = plumbline_suites::catalogue();
        let others = invariants.iter().map(|it| it.invariant.name);
        let others: Vec<_> = others.chain(defects.iter().map(|it| it.name)).collect();
        let mut filters = self.filters.clone();
        filters.retain(|filter| {
            all.iter().any(|it| it.name().contains(filter))
                || !others.iter().any(|name| name.contains(filter))
        });
        let profiles = if self.profiles.is_empty() { &Profile::ALL[..] } else { &self.profiles };
        let chosen = ScenarioFilter { filters, profiles: profiles.to_vec() }.select(&all)?;
        let scenarios = chosen.iter().filter(|it| is_named(it.name())).map(listed).collect();
        Ok(Catalogue { scenarios, invariants, defects })
    }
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
        let mut out = String::new();
        heading(&mut out, "Scenarios", &self.scenarios);
        for it in &self.scenarios {
            writeln!(out, "  {:<46} {:<12} {}", it.name, it.profiles.join(","), it.summary)?;
        }
        heading(&mut out, "Invariants", &self.invariants);
        for Linked { invariant: it, .. } in &self.invariants {
            writeln!(out, "  {:<34} {:<8} {}", it.name, kind(it), it.statement)?;
        }
        heading(&mut out, "Seeded defects, for --defect", &self.defects);
        for it in &self.defects {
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

fn heading<T>(out: &mut String, title: &str, items: &[T]) {
    if !items.is_empty() {
        let gap = if out.is_empty() { "" } else { "\n" };
        out.extend([gap, title, "\n"]);
    }
}

fn kind(invariant: &Invariant) -> String {
    format!("{:?}", invariant.kind).to_lowercase()
}

fn since(version: Option<Version>) -> String {
    version.map(|it| it.to_string()).unwrap_or_default()
}
