//! The flags that say how long things may take.

use jiff::SignedDuration;
use plumbline_history::Limits;

#[derive(clap::Args)]
pub struct LimitFlags {
    /// The longest from launch to registration [default: 15m].
    #[arg(long, value_name = "DURATION", value_parser = limit)]
    join_limit: Option<SignedDuration>,
    /// The longest from registration to initialization [default: 15m].
    #[arg(long, value_name = "DURATION", value_parser = limit)]
    initialize_limit: Option<SignedDuration>,
    /// The longest that a deletion may take [default: 30m].
    #[arg(long, value_name = "DURATION", value_parser = limit)]
    deletion_limit: Option<SignedDuration>,
}

impl LimitFlags {
    pub fn limits(&self) -> Limits {
        let usual = Limits::default();
        Limits {
            join: self.join_limit.unwrap_or(usual.join),
            initialize: self.initialize_limit.unwrap_or(usual.initialize),
            deletion: self.deletion_limit.unwrap_or(usual.deletion),
            ..usual
        }
    }

    pub fn are_absent(&self) -> bool {
        self.join_limit.or(self.initialize_limit).or(self.deletion_limit).is_none()
    }
}

fn limit(text: &str) -> Result<SignedDuration, &'static str> {
    let limit = text.parse().ok().filter(SignedDuration::is_positive);
    limit.ok_or("write a positive duration in hours, minutes or seconds, such as 20m or 1h30m")
}
