use std::{ffi::OsStr, str::FromStr};

use clap::{Arg, Command, Error, builder::TypedValueParser, error::ErrorKind};
use plumbline_evidence::is_public_setting;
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
        let Self { name: VariableName(name), value } = self;
        format!("{name}={}", if is_public_setting(name, value) { value } else { "REDACTED" })
    }
}

/// clap's own parser would repeat the value in its error.
#[derive(Clone)]
pub struct VariableParser;

impl TypedValueParser for VariableParser {
    type Value = Variable;

    fn parse_ref(
        &self,
        command: &Command,
        _: Option<&Arg>,
        text: &OsStr,
    ) -> Result<Variable, Error> {
        text.to_str().ok_or("it is not UTF-8").and_then(str::parse).map_err(|problem| {
            let message = format!("invalid value for '--controller-env': {problem}\n");
            Error::raw(ErrorKind::ValueValidation, message).with_cmd(command)
        })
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
