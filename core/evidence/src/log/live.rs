//! A running controller's output, line by line.

use plumbline_history::LogLine;

use super::{Trace, log_line};

/// As [`log_line`], and also reads the trace of a panic, which takes many lines.
#[derive(Default)]
pub struct LiveLog {
    trace: Option<Trace>,
}

impl LiveLog {
    /// A panic is returned with the last frame of its stack.
    pub fn read(&mut self, line: &str) -> Option<LogLine> {
        if let Some(record) = log_line(line) {
            return Some(record);
        }
        if !self.trace.as_mut().is_some_and(|trace| trace.take(line))
            && let Some((trace, _)) = Trace::start(line).filter(|_| !line.ends_with("]:"))
        {
            self.trace = Some(trace);
        }
        Some(self.trace.take_if(|trace| trace.is_whole())?.fields()?.to_line(None))
    }
}
