//! How many nodes a pool's budgets let drift disrupt at once.

use crate::model::{Budget, conditions::DRIFTED};

const DEFAULT: &str = "10%";

/// Schedules are not read, so a scheduled budget is always in force.
pub fn limit(budgets: Option<&[Budget]>, nodes: usize) -> usize {
    let default = [Budget::default()];
    let applies =
        |it: &&Budget| it.reasons.as_ref().is_none_or(|all| all.iter().any(|it| it == DRIFTED));
    let limits = budgets.unwrap_or(&default).iter().filter(applies).map(|budget| {
        let text = budget.nodes.as_deref().unwrap_or(DEFAULT);
        let limit = match text.strip_suffix('%') {
            Some(percent) => {
                percent.parse().map(|percent: usize| percent.saturating_mul(nodes).div_ceil(100))
            }
            None => text.parse(),
        };
        limit.unwrap_or(0)
    });
    limits.min().unwrap_or(usize::MAX)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn limit_of_eleven(budgets: Value) -> usize {
        limit(serde_json::from_value::<Option<Vec<Budget>>>(budgets).unwrap().as_deref(), 11)
    }

    #[test]
    fn the_tightest_budget_for_drift_wins_and_percentages_round_up() {
        assert_eq!(limit_of_eleven(Value::Null), 2);
        assert_eq!(limit_of_eleven(json!([{"nodes": "50%"}, {"nodes": "7"}])), 6);
        assert_eq!(
            limit_of_eleven(json!([{"nodes": "0", "reasons": ["Empty"]}, {"nodes": "3"}])),
            3
        );
        assert_eq!(limit_of_eleven(json!([])), usize::MAX);
    }

    #[test]
    fn a_budget_that_cannot_be_read_allows_nothing() {
        assert_eq!(limit_of_eleven(json!([{"nodes": "some"}, {"nodes": "3"}])), 0);
    }
}
