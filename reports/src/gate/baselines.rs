//! Chooses what a run is compared with.

use super::{Decision, Gate, Refusal, Unlike};
use crate::{NamedRun, Report, ScenarioReport, text};

impl Gate<'_> {
    /// The baselines' executions of scenarios. Each counts once, however many baselines hold it,
    /// as a merged run and its parts do, and the run's own never count.
    pub(super) fn earlier_executions(
        &self,
        run: &Report,
        decision: &mut Decision,
    ) -> Result<Vec<&ScenarioReport>, Refusal> {
        let mut earlier: Vec<&ScenarioReport> = Vec::new();
        for NamedRun { name, report } in self.baselines {
            let name = text::line(name);
            let difference = run.setup.difference(&report.setup).map(|why| text::line(&why));
            match (difference, self.unlike_baselines) {
                (Some(why), Unlike::Refuse) => return Err(Refusal::UnlikeBaseline { name, why }),
                (Some(why), Unlike::Skip) => {
                    decision.note(format!("left out the baseline {name}: {why}"));
                    continue;
                }
                (Some(why), Unlike::Allow) => {
                    decision.note(format!("the baseline {name} is unlike this run: {why}"))
                }
                (None, _) => {}
            }
            let ran = report.scenarios.iter().filter(|each| each.started.is_some());
            let (own, others): (Vec<_>, Vec<_>) =
                ran.partition(|each| run.scenarios.iter().any(|own| is_same(own, each)));
            let (repeated, new): (Vec<_>, Vec<_>) = (others.into_iter())
                .partition(|each| earlier.iter().any(|known| is_same(known, each)));
            let why = match (own.len(), repeated.len()) {
                (0, 0) if new.is_empty() => Some("no scenario ran in it"),
                (0, 0) => None,
                (0, _) => Some("another baseline holds the same results"),
                _ => Some("the results are this run's own"),
            };
            if let Some(why) = why {
                let part = if new.is_empty() { "" } else { "a part of " };
                decision.note(format!("left out {part}the baseline {name}: {why}"));
            }
            if !new.is_empty() {
                earlier.extend(new);
                decision.baselines.push(name);
            }
        }
        Ok(earlier)
    }
}

fn is_same(one: &ScenarioReport, another: &ScenarioReport) -> bool {
    (one.started, one.finished, &one.name) == (another.started, another.finished, &another.name)
        && one.timings.spans().eq(another.timings.spans())
}
