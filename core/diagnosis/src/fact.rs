use serde::Serialize;

/// Something that is known, or the reason that it is not.
pub type Fact<T> = Result<T, Gap>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "why", content = "detail", rename_all = "kebab-case")]
pub enum Gap {
    /// It was looked for, and is not there.
    #[error("{0}")]
    Absent(String),
    /// Holds the permission that is lacking, such as `ec2:DescribeSubnets`.
    #[error("no permission for {0}")]
    Denied(String),
    /// The request failed in some other way.
    #[error("{0}")]
    Failed(String),
    /// The answer lies beyond what a diagnosis reads, such as behind a transit gateway.
    #[error("{0}")]
    Undecidable(String),
}

impl Gap {
    /// What an error of AWS's says of a fact. `action` is named as in an IAM policy.
    pub fn of_aws_error(action: &str, code: &str, message: &str) -> Self {
        if code.starts_with("AccessDenied") || code == "UnauthorizedOperation" {
            Self::Denied(action.to_owned())
        } else if code.contains("NotFound") || code == "NoSuchEntity" {
            Self::Absent(format!("{action}: {message}"))
        } else {
            Self::Failed(format!("{action} failed: {code}: {message}"))
        }
    }

    pub fn no_such(kind: &str, name: &str) -> Self {
        Self::Absent(format!("there is no {kind} {name}"))
    }
}

/// Lets a check write `facts.cluster.as_ref()?`.
impl From<&Gap> for Gap {
    fn from(gap: &Gap) -> Self {
        gap.clone()
    }
}

/// For a fact whose absence is itself an answer.
pub(crate) fn if_present<T>(fact: &Fact<T>) -> Fact<Option<&T>> {
    match fact {
        Ok(value) => Ok(Some(value)),
        Err(Gap::Absent(_)) => Ok(None),
        Err(gap) => Err(gap.clone()),
    }
}
