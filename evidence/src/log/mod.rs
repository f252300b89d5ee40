//! One line of the controller's log, from any release.

mod command;
mod console;
mod fact;
mod fields;

pub(crate) use fields::Fields;
use plumbline_history::{Fact, Level, LogLine};

use crate::{
    redaction::{distinct_name, distinct_provider_id},
    secrets::scrub,
};

/// Reads a line as the controller wrote it, in JSON or console encoding.
pub fn log_line(line: &str) -> Option<LogLine> {
    let line = line.trim();
    let fields = match line.starts_with('{') {
        true => Fields::from_json(line).filter(|fields| fields.message.is_some())?,
        false => console::parse(line)?,
    };
    Some(fields.to_line(fact::of(&fields)))
}

impl Fields<'_> {
    pub fn message(&self) -> &str {
        self.message.as_deref().unwrap_or_default()
    }

    pub fn level(&self) -> Level {
        self.level.as_deref().and_then(level_named).unwrap_or_default()
    }

    /// Before v0.37 the logger's name tells the controller.
    pub fn controller(&self) -> Option<&str> {
        self.controller.as_deref().or_else(|| self.logger.as_deref()?.strip_prefix("controller."))
    }

    pub fn to_line(&self, fact: Option<Fact>) -> LogLine {
        let provider_id = self.provider_id.as_deref().or(match fact {
            Some(Fact::Launched { .. }) => self.id.as_deref(),
            _ => None,
        });
        LogLine {
            level: self.level(),
            message: scrub(self.message()),
            controller: self.controller().map(str::to_owned),
            reconcile_id: self.reconcile_id.as_deref().map(str::to_owned),
            claim: self.claim.as_deref().and_then(distinct_name).map(str::to_owned),
            node: self.node.as_deref().and_then(distinct_name).map(str::to_owned),
            provider_id: provider_id.and_then(distinct_provider_id).map(str::to_owned),
            error: self.error.as_deref().map(scrub),
            fact,
        }
    }
}

fn level_named(name: &str) -> Option<Level> {
    const LEVELS: [(&str, Level); 8] = [
        ("info", Level::Info),
        ("debug", Level::Debug),
        ("error", Level::Error),
        ("warn", Level::Warn),
        ("warning", Level::Warn),
        ("dpanic", Level::Error),
        ("panic", Level::Error),
        ("fatal", Level::Error),
    ];
    LEVELS.iter().find(|(known, _)| name.eq_ignore_ascii_case(known)).map(|&(_, level)| level)
}
