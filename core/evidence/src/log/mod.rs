//! One line of the controller's log, from any release.

mod command;
pub(crate) mod console;
mod details;
mod fact;
mod fields;
mod live;
pub(crate) mod mention;
mod panic;
mod salvage;

pub(crate) use fields::Fields;
pub use live::LiveLog;
pub(crate) use panic::Trace;
use plumbline_history::{Fact, Level, LogLine};

use crate::{
    redaction::{distinct_name, distinct_provider_id},
    secrets::scrub,
};

const BEFORE_THE_LOGGER_IS_NAMED: &str = "Unable to read vcs.revision from binary";

/// Reads a line as the controller wrote it, in JSON or console encoding.
pub fn log_line(line: &str) -> Option<LogLine> {
    let line = line.trim();
    let fields = match line.starts_with('{') {
        true => Fields::from_json(line).filter(|fields| fields.message.is_some())?,
        false => console::parse(line).filter(|fields| fields.time.is_some())?,
    };
    Some(fields.to_line(fields.fact()))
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

    pub fn fact(&self) -> Option<Fact> {
        fact::of(self)
    }

    /// Other programs' records, which a collector mixes in, say nothing about Karpenter's silence.
    pub fn is_karpenters(&self) -> bool {
        let logger = self.logger.as_deref().and_then(|logger| logger.split('.').next());
        self.message.is_some()
            && (self.commit.is_some()
                || matches!(logger, Some("controller" | "webhook" | "fallback"))
                || self.message() == BEFORE_THE_LOGGER_IS_NAMED)
    }

    /// As [`Self::is_karpenters`], for a record that has lost fields.
    pub fn could_be_karpenters(&self) -> bool {
        self.is_karpenters() || self.fact().is_some() || self.is_karpenters_error()
    }

    pub fn claim_name(&self) -> Option<&str> {
        let refused = || {
            let as_message = || (self.level() == Level::Error).then(|| self.message());
            fact::refused_claim(self.error.as_deref().or_else(as_message)?)
        };
        // From v1.6 this is all that ties the line to its command.
        let succeeded = || {
            let nodes = self.disrupted_nodes.as_deref();
            command::first_claim(nodes.filter(|_| self.message() == "command succeeded")?)
        };
        self.claim.as_deref().or_else(refused).or_else(succeeded).and_then(distinct_name)
    }

    pub fn node_name(&self) -> Option<&str> {
        self.node.as_deref().and_then(distinct_name)
    }

    /// Releases without claims give only the instance's id, under a key that other lines use too.
    pub fn provider_id(&self) -> Option<&str> {
        let launched = || self.id.as_deref().filter(|_| self.message().starts_with("launched "));
        self.provider_id.as_deref().or_else(launched).and_then(distinct_provider_id)
    }

    pub fn to_line(&self, fact: Option<Fact>) -> LogLine {
        LogLine {
            untimed: false,
            level: self.level(),
            message: scrub(self.message()),
            controller: self.controller().map(scrub),
            reconcile_id: self.reconcile_id.as_deref().map(str::to_owned),
            claim: self.claim_name().map(str::to_owned),
            node: self.node_name().map(str::to_owned),
            provider_id: self.provider_id().map(str::to_owned),
            error: self.error_text().map(scrub),
            fact,
            details: self.details(false),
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
