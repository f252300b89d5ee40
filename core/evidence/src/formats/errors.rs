//! Errors that are not whole log records: Go's panics, libraries' own lines, and damaged JSON.

use super::{Reader, logs::RECORD_START, pattern};
use crate::{
    log::Fields,
    time::{self, ParsedTime},
};

impl Reader<'_, '_> {
    pub(super) fn unlogged_error(&mut self, text: &str, collected: Option<ParsedTime>) -> bool {
        self.parsed.log.add_trace_line(text, collected) || self.library_error(text, collected)
    }

    /// klog's format. kubectl writes it too, so it counts only among the controller's records.
    fn library_error(&mut self, text: &str, collected: Option<ParsedTime>) -> bool {
        let head = pattern!(r"^[EF]\d{4} \d\d:\d\d:\d\d\.\d+ +1 \S+\.go:\d+\] ");
        let head = (self.parsed.log.records > 0).then(|| head.find(text)).flatten();
        let Some(head) = head else { return false };
        let (level, message) = (Some("error".into()), Some(text[head.end()..].into()));
        let at = collected.map(|time| time.at);
        self.parsed.log.add_unlogged(&Fields { level, message, ..Fields::default() }, at);
        true
    }

    /// One record with a fault inside it. One that is cut, wrapped or glued is left to `json`.
    pub(super) fn damaged_record(&mut self, text: &str) -> bool {
        let Some((prefix, json)) = text.find(RECORD_START).map(|at| text.split_at(at)) else {
            return false;
        };
        let is_damaged = || {
            let mut values = serde_json::Deserializer::from_str(json).into_iter();
            let first: Option<Result<serde::de::IgnoredAny, _>> = values.next();
            first.is_some_and(|first| first.is_err_and(|error| error.is_syntax()))
        };
        !json[1..].contains(RECORD_START)
            && is_damaged()
            && self.salvage(json, time::within(prefix))
    }

    pub(super) fn salvage(&mut self, json: &str, collected: Option<ParsedTime>) -> bool {
        let fields = Fields::salvaged(json);
        let is_read = fields.may_tell_of_trouble() && fields.could_be_karpenters();
        if is_read {
            self.parsed.log.add(&fields, || collected);
        }
        is_read
    }
}
