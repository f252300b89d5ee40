//! The plans of a search that puts one fault at each step.

use std::num::NonZeroU32;

use crate::{
    FaultKind, Plan,
    fault::PlannedFault,
    step::{Step, Write},
};

/// Those most likely to matter come first, since time may run out: writes of a node's life before
/// others, and rare writes, which mark its turning points, before frequent ones.
pub fn one_fault_each(found: Vec<(&str, Vec<Step>)>, kinds: &[FaultKind]) -> Vec<Plan> {
    let mut ranked = Vec::new();
    for (scenario, steps) in &found {
        for (write, occurrence) in distinct(steps) {
            let Some(occurrence) = NonZeroU32::new(*occurrence) else { continue };
            let frequency = steps.iter().filter(|(other, _)| other == write).count();
            for (order, &kind) in kinds.iter().enumerate().filter(|(_, it)| suits(**it, write)) {
                let faults = vec![PlannedFault { kind, write: write.clone(), occurrence }];
                let plan =
                    Plan { scenario: Some((*scenario).to_owned()), faults, ..Plan::default() };
                ranked.push(((!write.is_of_a_node(), frequency > 2, order, frequency), plan));
            }
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, plan)| plan).collect()
}

/// Nothing reads an Event back. Of one write that is repeated with no other in between, as after a
/// conflict, the first and the last stand for all.
fn distinct(steps: &[Step]) -> Vec<&Step> {
    let steps: Vec<_> = steps.iter().filter(|it| it.0.watched_resource() != "events").collect();
    let runs = steps.chunk_by(|one, next| one.0 == next.0);
    runs.flat_map(|run| run.first().into_iter().chain(run[1..].last())).copied().collect()
}

/// These two faults act on claims, so at another write they only repeat a neighbour's plan.
fn suits(kind: FaultKind, write: &Write) -> bool {
    match (kind, write) {
        (FaultKind::UserDelete, _) | (FaultKind::StaleWatch, Write::Cloud { .. }) => {
            write.is_of_a_node()
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equivalent_plans_are_left_out_and_rare_writes_come_first() {
        let steps = [
            ("CreateLaunchTemplate", 1),
            ("patch nodes", 1),
            ("patch nodes", 2),
            ("create events", 1),
            ("patch nodes", 3),
            ("CreateFleet", 1),
        ];
        let steps = steps.map(|(write, number)| (write.to_owned().try_into().unwrap(), number));
        let plans = one_fault_each(vec![("a", steps.into())], &[FaultKind::UserDelete]);
        assert_eq!(
            Vec::from_iter(plans.iter().map(ToString::to_string)),
            ["CreateFleet #1", "patch nodes #1", "patch nodes #3"]
                .map(|step| format!("a, user-delete at {step}"))
        );
    }
}
