//! What a pool's disruption budgets allow.

use croner::Cron;
use jiff::Timestamp;
use plumbline_history::{Budget, DisruptionReason, Pool};

use crate::time::{Shift, Span};

/// How many nodes may be disrupted at the most lenient moment of `window`, if there is a limit.
pub fn limit(
    pool: &Pool,
    reason: Option<DisruptionReason>,
    nodes: usize,
    window: Span,
) -> Option<usize> {
    let limits = pool.budgets.iter().filter_map(|budget| {
        match (size(budget, nodes), is_active(budget, window)) {
            (Some(size), Some(active)) => (active && applies(budget, reason)).then_some(size),
            // An unreadable budget closes the pool, but Karpenter may read more than we can.
            _ => None,
        }
    });
    limits.min()
}

/// Whether a budget could allow nothing at some time, whatever its schedule.
pub fn may_be_closed(pool: &Pool, reason: DisruptionReason) -> bool {
    pool.budgets.iter().any(|budget| {
        let is_readable = budget.schedule.as_ref().is_none_or(|it| it.parse::<Cron>().is_ok());
        !is_readable
            || size(budget, 1).is_none_or(|size| size == 0 && applies(budget, Some(reason)))
    })
}

fn applies(budget: &Budget, reason: Option<DisruptionReason>) -> bool {
    budget.reasons.as_ref().is_none_or(|reasons| reason.is_some_and(|it| reasons.contains(&it)))
}

fn size(budget: &Budget, nodes: usize) -> Option<usize> {
    match budget.nodes.strip_suffix('%') {
        Some(percent) => Some(percent.parse::<usize>().ok()?.saturating_mul(nodes).div_ceil(100)),
        None => budget.nodes.parse().ok(),
    }
}

/// Whether it is active at both ends of `window`.
fn is_active(budget: &Budget, window: Span) -> Option<bool> {
    let Some(schedule) = &budget.schedule else { return Some(true) };
    let (schedule, duration) = (schedule.parse::<Cron>().ok()?, budget.duration?);
    let is_active_at = |at: Timestamp| {
        let opened_after = chrono::DateTime::from_timestamp(at.minus(duration).as_second(), 0)?;
        Some(
            schedule.find_next_occurrence(&opened_after, false).ok()?.timestamp() <= at.as_second(),
        )
    };
    Some(is_active_at(window.from)? && is_active_at(window.to)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::mins;

    fn limit_at(time: &str, nodes: usize, budgets: &[Budget]) -> Option<usize> {
        let at = format!("2026-01-05T{time}Z").parse().unwrap();
        let pool = Pool { budgets: budgets.to_vec(), ..Pool::default() };
        limit(&pool, Some(DisruptionReason::Drifted), nodes, Span::new(at, at))
    }

    fn of(nodes: &str) -> Budget {
        Budget { nodes: nodes.into(), ..Budget::default() }
    }

    #[test]
    fn a_percentage_rounds_up_and_the_smallest_budget_wins() {
        assert_eq!(limit_at("09:00:00", 11, &[of("10%")]), Some(2));
        assert_eq!(limit_at("09:00:00", 11, &[of("50%"), of("3")]), Some(3));
        assert_eq!(limit_at("09:00:00", 11, &[]), None);
    }

    #[test]
    fn a_budget_for_other_reasons_sets_no_limit() {
        let budget = Budget { reasons: Some(vec![DisruptionReason::Empty]), ..of("0") };
        assert_eq!(limit_at("09:00:00", 3, &[budget]), None);
    }

    #[test]
    fn a_schedule_is_active_from_its_hit_until_just_before_the_end_of_its_duration() {
        let budgets = [Budget {
            schedule: Some("0 9 * * mon-fri".into()),
            duration: Some(mins(30)),
            ..of("0")
        }];
        let limits = ["08:59:59", "09:00:00", "09:29:59", "09:30:00"]
            .map(|time| limit_at(time, 3, &budgets));
        assert_eq!(limits, [None, Some(0), Some(0), None]);
    }
}
