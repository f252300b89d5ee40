use crate::Plan;

/// Drops one fault or action after another for as long as the plan still fails.
pub async fn shrink<E>(
    mut plan: Plan,
    still_fails: impl AsyncFn(&Plan) -> Result<bool, E>,
) -> Result<Plan, E> {
    // From the end, so that a removal does not move what is still to be tried.
    for index in (0..plan.faults.len() + plan.actions.len()).rev() {
        let mut smaller = plan.clone();
        match index.checked_sub(plan.actions.len()) {
            Some(fault) => drop(smaller.faults.remove(fault)),
            None => drop(smaller.actions.remove(index)),
        }
        if still_fails(&smaller).await? {
            plan = smaller;
        }
    }
    Ok(plan)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FaultKind, actions::PlanAction, random};

    #[tokio::test]
    async fn only_what_the_failure_needs_is_left() {
        for number in 0..50 {
            let mut plan = random::plan(3, number, &FaultKind::ALL);
            plan.actions.insert(1, PlanAction::Scale(9));
            let culprit = plan.faults[0].clone();
            let fails = async |it: &Plan| {
                Ok::<_, ()>(
                    it.actions.contains(&PlanAction::Scale(9)) && it.faults.contains(&culprit),
                )
            };
            let shrunk = shrink(plan, fails).await.unwrap();
            assert_eq!(
                (shrunk.actions, shrunk.faults),
                (vec![PlanAction::Scale(9)], vec![culprit])
            );
        }
    }
}
