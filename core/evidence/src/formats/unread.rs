//! Counts what no reader understood, and tells evidence that was missed from prose and from the
//! output of other programs.

use super::{Reader, pattern};
use crate::{Unread, input::Line, releases, time};

/// Fewer may be the dates in a note.
const TIMED_LINES_OF_A_LOG: usize = 3;

/// What the unread lines of one file looked like.
#[derive(Default)]
pub struct Missed {
    /// The first that looks like Karpenter's.
    evidence: Option<usize>,
    timed_lines: usize,
}

impl Reader<'_, '_> {
    /// Counts `lines` lines, of which this is the first.
    pub(super) fn unread(&mut self, line: &Line, lines: usize) {
        let summary = &mut self.parsed.summary;
        summary.unread_lines += lines;
        let place = || self.lines.place(line.number);
        summary.first_unread.get_or_insert_with(|| Unread::new(place(), &line.text));
        self.parsed.installed.extend(releases::of_image(&line.text));
        self.inspect_unread(line, &line.text);
        if self.missed.timed_lines < TIMED_LINES_OF_A_LOG && time::within(&line.text).is_some() {
            self.missed.timed_lines += 1;
        }
    }

    /// `text` begins on this line, and was not understood.
    pub(super) fn inspect_unread(&mut self, line: &Line, text: &str) {
        let is_karpenters = pattern!(
            r#"(?-u)"logger": ?"controller[".]|"commit": ?"[0-9a-f]{7}[-"]|\bkind"?: ?"?NodeClaim\b"#,
            r"|\d\d:\d\d:\d\d(?u:.)*\b(?:(?:created|launched|registered|initialized|deleted) (?:nodeclaim|machine)",
            r"|(?:tainted|deleted) node\b|disrupting (?:via|node))",
        );
        if self.missed.evidence.is_none() && is_karpenters.is_match(text) {
            self.missed.evidence = Some(line.number);
        }
    }

    pub(super) fn report_missed(&mut self, records_before: usize) {
        let dump = &self.parsed.dump;
        let gave_nothing = self.parsed.log.records == records_before
            && dump.objects.is_empty()
            && dump.events.is_empty();
        if let Some(line) = self.missed.evidence {
            let place = self.lines.place(line);
            let cure = "give it as kubectl prints it";
            self.parsed.leave_unread(format!(
                "{place} looks like Karpenter's, but is damaged or in an unknown form; {cure}"
            ));
        } else if gave_nothing && self.missed.timed_lines >= TIMED_LINES_OF_A_LOG {
            let file = self.lines.place(0).file;
            let cure = "leave it out if it is not Karpenter's";
            self.parsed
                .leave_unread(format!("{file} looks like a log, but of no known form; {cure}"));
        }
    }
}
