use std::str::FromStr;

/// An environment variable for the controller.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

impl Variable {
    /// `KEY=VALUE` as a report may show it.
    pub fn shown(&self) -> String {
        const SECRET_WORDS: [&str; 6] = ["SECRET", "TOKEN", "PASSW", "CREDENTIAL", "KEY", "AUTH"];
        let name = self.name.to_ascii_uppercase();
        let has_login = self.value.contains("://") && self.value.contains('@');
        let secret = has_login || SECRET_WORDS.iter().any(|word| name.contains(word));
        format!("{}={}", self.name, if secret { "REDACTED" } else { &self.value })
    }
}

impl FromStr for Variable {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        match text.split_once('=') {
            Some((name, value)) if is_name(name) => {
                Ok(Self { name: name.into(), value: value.into() })
            }
            _ => Err("write KEY=VALUE, such as BATCH_IDLE_DURATION=2s"),
        }
    }
}
