use anyhow::{Result, ensure};
use plumbline_history::Limits;
use plumbline_settings::Duration;
use plumbline_world::Deadlines;
use serde::Deserialize;

/// Anything longer is a slip, and sums of deadlines must not overflow.
const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

/// The `deadlines:` section of an environment file.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DeadlineOverrides {
    wait: Option<Deadline>,
    reaction: Option<Deadline>,
    join: Option<Deadline>,
    initialize: Option<Deadline>,
    deletion: Option<Deadline>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Duration")]
struct Deadline(Duration);

impl TryFrom<Duration> for Deadline {
    type Error = String;

    fn try_from(length: Duration) -> Result<Self, String> {
        let in_range = (Duration::from_secs(1)..=LONGEST).contains(&length);
        in_range.then_some(Self(length)).ok_or(format!("a deadline is between 1s and {LONGEST}"))
    }
}

impl DeadlineOverrides {
    /// A wait that is not given keeps its lead over the longest limit.
    pub fn over(&self, base: Deadlines) -> Result<Deadlines> {
        let either = |given: Option<Deadline>, usual| given.map_or(usual, |it| it.0.into());
        let limits = Limits {
            reaction: either(self.reaction, base.limits.reaction),
            join: either(self.join, base.limits.join),
            initialize: either(self.initialize, base.limits.initialize),
            deletion: either(self.deletion, base.limits.deletion),
        };
        let Some(Deadline(wait)) = self.wait else {
            let growth = longest(&limits).0.saturating_sub(longest(&base.limits).0);
            return Ok(Deadlines { wait: base.wait + growth, limits });
        };
        ensure!(
            wait > longest(&limits),
            "`deadlines.wait` must be longer than the longest limit, {}, or a scenario would give \
             up before anything could be judged",
            longest(&limits)
        );
        Ok(Deadlines { wait: wait.0, limits })
    }
}

fn longest(limits: &Limits) -> Duration {
    let longest = limits.reaction.max(limits.join).max(limits.initialize).max(limits.deletion);
    Duration(longest.unsigned_abs())
}
