use std::num::NonZeroU32;

use fastrand::Rng;

use crate::{FaultKind, Plan, actions::PlanAction, fault::PlannedFault, step::Write};

/// Writes of a node's life, each with how many of them a random plan usually has at least.
const WRITES: [(&str, u32); 10] = [
    ("CreateFleet", 2),
    ("TerminateInstances", 1),
    ("create nodeclaims", 3),
    ("patch nodeclaims", 8),
    ("patch nodeclaims/status", 8),
    ("delete nodeclaims", 1),
    ("patch nodes", 6),
    ("delete nodes", 1),
    ("create pods/eviction", 1),
    ("DeleteMessage", 4),
];

/// The plan with this number in the endless series of a seed.
pub fn plan(seed: u64, number: u64, kinds: &[FaultKind]) -> Plan {
    let mut rng = Rng::with_seed(Rng::with_seed(seed).u64(..) ^ number);
    let mut actions = Vec::new();
    for _ in 0..rng.usize(2..=5) {
        actions.push(match rng.u8(..6) {
            0 => PlanAction::Scale(rng.u8(..=4)),
            1 | 2 => PlanAction::Drift,
            3 => PlanAction::Interrupt(rng.u8(..4)),
            4 => PlanAction::DeleteClaim(rng.u8(..4)),
            _ => PlanAction::DeleteNode(rng.u8(..4)),
        });
        actions.push(PlanAction::Wait(rng.u8(1..=12)));
    }
    let faults = (0..rng.usize(1..=3)).filter_map(|_| {
        let (write, occurrences) = rng.choice(WRITES)?;
        Some(PlannedFault {
            kind: *rng.choice(kinds)?,
            write: Write::try_from(write.to_owned()).ok()?,
            occurrence: NonZeroU32::new(rng.u32(1..=occurrences))?,
        })
    });
    Plan { faults: faults.collect(), actions, ..Plan::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_repeats_its_plans_and_another_does_not() {
        let series =
            |seed| (0..20).map(|number| plan(seed, number, &FaultKind::ALL)).collect::<Vec<_>>();
        assert_eq!(series(1), series(1));
        assert!(series(1).iter().all(|plan| !series(2).contains(plan) && !plan.faults.is_empty()));
    }
}
