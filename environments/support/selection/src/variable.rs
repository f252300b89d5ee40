use std::str::FromStr;

use serde::Deserialize;

/// An environment variable for the controller.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: VariableName,
    pub value: String,
}

impl Variable {
    /// `KEY=VALUE` as a report may show it.
    pub fn shown(&self) -> String {
        const SECRET_WORDS: [&str; 6] = ["SECRET", "TOKEN", "PASSW", "CREDENTIAL", "KEY", "AUTH"];
        let name = self.name.0.to_ascii_uppercase();
        let has_login = self.value.contains("://") && self.value.contains('@');
        let secret = has_login || SECRET_WORDS.iter().any(|word| name.contains(word));
        format!("{}={}", self.name.0, if secret { "REDACTED" } else { &self.value })
    }
}

impl FromStr for Variable {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=');
        let (name, value) = parts.ok_or("write KEY=VALUE, such as BATCH_IDLE_DURATION=2s")?;
        Ok(Self { name: name.to_owned().try_into()?, value: value.into() })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct VariableName(pub String);

impl TryFrom<String> for VariableName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let valid = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        valid.then_some(Self(name)).ok_or("a variable's name has letters, digits and _")
    }
}
