//! Tells what the change did from what was so before it.

use std::{collections::BTreeSet, sync::PoisonError};

use plumbline_history::{Event, History, Record};
use plumbline_reports::rehearsal::{Effects, Rehearsal};
use plumbline_steps::Observations;

use crate::{Prepared, effects::Phase, metrics, preparation::add_assumptions};

impl Prepared {
    /// Nothing if the rehearsal ended before it came to the change.
    pub fn result(&self, history: &History) -> Option<Rehearsal> {
        let observations = self.observations.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let Observations { restored, states, trials, last, assumptions, price_source } =
            observations;
        let mut rehearsal = Rehearsal { started_at: restored, ..self.outline.clone() };
        add_assumptions(&mut rehearsal, assumptions);
        rehearsal.assumptions.push(price_source.into());
        let kubernetes = history.header.environment.as_ref().and_then(|it| it.kubernetes.as_ref());
        rehearsal
            .assumptions
            .extend(kubernetes.map(|version| format!("The cluster runs Kubernetes {version}.")));

        let first = states.first().or(last.as_ref())?;
        let before = Phase::new(self, history, None, first, trials.first());
        if rehearsal.change.is_none() {
            rehearsal.effects = before.effects();
            rehearsal.effects.denied_actions = self.denied(&actions(&history.records));
            rehearsal.after = before.fleet();
            return Some(rehearsal);
        }

        let (change, end) = (states.get(1)?, states.get(2).or(last.as_ref())?);
        let after = Phase::new(self, history, Some(change), end, trials.get(1));
        let (earlier, later) = history.records.split_at_checked(change.records)?;
        let (old_actions, new_actions) = (actions(earlier), actions(later));
        rehearsal.already = before.effects();
        rehearsal.already.denied_actions = self.denied(&old_actions);
        rehearsal.effects = after.effects();
        rehearsal.effects.denied_actions = self.denied(&(&new_actions - &old_actions));
        self.leave_out_the_old(&mut rehearsal.effects, &rehearsal.already);
        // A workload with no replica is tried only to find what an upgrade takes from it.
        rehearsal
            .already
            .pending
            .retain(|it| !trials.first().is_some_and(|trial| trial.woken.contains(&it.workload)));

        if self.upgrade.is_some() {
            rehearsal.new_actions = new_actions.difference(&old_actions).cloned().collect();
            if trials.first().is_some_and(|it| it.nodes == 0) {
                let caveat =
                    "The old release launched no node, so some new actions may not be new.";
                rehearsal.assumptions.push(caveat.into());
            }
            let page =
                |index: usize| trials.get(index).filter(|it| it.nodes > 0)?.metrics.as_deref();
            match page(0).zip(page(1)) {
                Some((old, new)) => rehearsal.metrics_gone = metrics::gone(old, new),
                None => rehearsal.assumptions.push(
                    "No metrics are compared, since a release served none or launched no node."
                        .into(),
                ),
            }
        }
        rehearsal.changed_at = later.first().map(|it| it.at);
        (rehearsal.before, rehearsal.after) = (Some(before.fleet()), after.fleet());
        Some(rehearsal)
    }

    fn denied(&self, actions: &BTreeSet<String>) -> Vec<String> {
        let is_denied =
            |action: &&String| self.policy.as_ref().is_some_and(|it| !it.allows(action));
        actions.iter().filter(is_denied).cloned().collect()
    }

    fn leave_out_the_old(&self, effects: &mut Effects, old: &Effects) {
        // Releases word a refusal differently, so the words count only where the object has changed.
        let is_changed = |object: &str| self.changed.iter().any(|id| id.to_string() == object);
        effects.rejected.retain(|it| {
            !old.rejected.iter().any(|old| {
                (&old.object, old.refused) == (&it.object, it.refused)
                    && (old.reason == it.reason || !is_changed(&it.object))
            })
        });
        effects.blocked.retain(|it| {
            !old.blocked
                .iter()
                .any(|old| old.claim == it.claim && (old.until.is_none() || it.until.is_some()))
        });
        effects.pending.retain(|it| {
            !old.pending.iter().any(|old| old.workload == it.workload && old.pods >= it.pods)
        });
    }
}

/// As IAM names them. A dry run needs the permission too.
fn actions(records: &[Record]) -> BTreeSet<String> {
    let calls = records.iter().filter_map(|record| match &record.event {
        Event::CloudCall(call) => Some(format!("{}:{}", call.service, call.action)),
        _ => None,
    });
    calls.collect()
}
