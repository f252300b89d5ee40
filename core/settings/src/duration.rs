use std::{fmt, str::FromStr};

use jiff::{SignedDuration, Span, SpanRelativeTo, fmt::friendly};
use serde::{Deserialize, Serialize};

/// A length of time, written as `250ms`, `90s`, `15m`, `1h30m` or `2d`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Duration(pub std::time::Duration);

impl Duration {
    pub const fn from_secs(seconds: u64) -> Self {
        Self(std::time::Duration::from_secs(seconds))
    }
}

impl FromStr for Duration {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.parse::<f64>().is_ok_and(|number| number >= 0.0 && number.is_finite()) {
            return Err(format!("`{text}` has no unit; write `{text}s` or `{text}m`"));
        }
        let signed = text
            .parse::<SignedDuration>()
            .or_else(|_| text.parse::<Span>()?.to_duration(SpanRelativeTo::days_are_24_hours()));
        match signed.map(TryInto::try_into) {
            Ok(Ok(duration)) => Ok(Self(duration)),
            Ok(Err(_)) => Err(format!("`{text}` is negative; write a duration like `90s`")),
            Err(_) => Err(format!("`{text}` is not a duration; write `90s`, `15m` or `1h30m`")),
        }
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printer = friendly::SpanPrinter::new().spacing(friendly::Spacing::None);
        f.write_str(&printer.duration_to_string(&(*self).into()))
    }
}

impl TryFrom<String> for Duration {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Duration> for String {
    fn from(duration: Duration) -> Self {
        duration.to_string()
    }
}

impl From<Duration> for std::time::Duration {
    fn from(duration: Duration) -> Self {
        duration.0
    }
}

impl From<Duration> for SignedDuration {
    fn from(duration: Duration) -> Self {
        duration.0.try_into().unwrap_or(Self::MAX)
    }
}
