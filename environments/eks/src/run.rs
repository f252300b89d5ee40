//! The name of a run, and the tags by which its resources are found.

use std::{collections::BTreeMap, fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) const RUN_TAG: &str = "plumbline.test/run";
pub(crate) const EXPIRES_TAG: &str = "plumbline.test/expires";

pub(crate) const PREFIX: &str = "plumbline-";
const RANDOM_LETTERS: usize = 10;

pub(crate) type Tags = BTreeMap<String, String>;

/// Names a run's stack, cluster and queue. It is random, so whatever bears it belongs to the run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RunId(String);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a run's id; one looks like plumbline-3k9x0q7m2b")]
pub struct NotARunId(String);

impl RunId {
    pub(crate) fn random() -> Self {
        let letters: String = (0..RANDOM_LETTERS).map(|_| fastrand::digit(36)).collect();
        Self(format!("{PREFIX}{letters}"))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for RunId {
    type Err = NotARunId;

    fn from_str(text: &str) -> Result<Self, NotARunId> {
        let letters = text.strip_prefix(PREFIX).unwrap_or_default();
        let is_plain = letters.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
        if is_plain && letters.len() == RANDOM_LETTERS {
            Ok(Self(text.to_owned()))
        } else {
            Err(NotARunId(text.to_owned()))
        }
    }
}

impl TryFrom<String> for RunId {
    type Error = NotARunId;

    fn try_from(text: String) -> Result<Self, NotARunId> {
        text.parse()
    }
}

impl From<RunId> for String {
    fn from(id: RunId) -> Self {
        id.0
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Run {
    pub id: RunId,
    pub expires: Timestamp,
    /// The user's own tags, such as a cost centre.
    pub extra_tags: Tags,
}

impl Run {
    pub fn expiry(&self) -> String {
        format!("{:.0}", self.expires)
    }

    pub fn tags(&self) -> Tags {
        let own = [(RUN_TAG.into(), self.id.to_string()), (EXPIRES_TAG.into(), self.expiry())];
        self.extra_tags.clone().into_iter().chain(own).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_id_is_read_back() {
        let id = RunId::random();
        assert_eq!(id.as_str().parse::<RunId>().unwrap(), id);
    }

    #[test]
    fn no_id_can_act_as_a_wildcard_or_a_prefix_of_another() {
        for text in
            ["", "plumbline-", "plumbline-*", "plumbline-??????????", "plumbline-abc", "prod"]
        {
            assert!(text.parse::<RunId>().is_err(), "{text:?}");
        }
    }
}
