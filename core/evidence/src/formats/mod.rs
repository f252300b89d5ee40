//! Recognises what each stretch of a file is, and hands it to the reader for that format.

mod csv;
mod describe;
mod document;
mod ec2;
mod errors;
mod events;
mod json;
mod kyaml;
mod logs;
mod outline;
mod prose;
mod shell;
mod table;
mod unread;
mod yaml;

use plumbline_history::Kind;

use crate::{
    EvidenceError,
    input::{Line, Lines},
    parsed::Parsed,
};

/// Whether a reader understood the line, and with it any others that it took.
type Taken = Result<bool, EvidenceError>;
type Done = Result<(), EvidenceError>;

/// What the last typed command asked for, which names the fragments that follow it.
#[derive(Clone, Debug, Default, PartialEq)]
struct Subject {
    kind: Option<Kind>,
    name: Option<String>,
}

pub struct Reader<'a, 'input> {
    lines: &'a mut Lines<'input>,
    parsed: &'a mut Parsed,
    subject: Subject,
    csv: Option<csv::CsvHeader>,
    table: Option<table::Header>,
    /// The width of the terminal, as far as wrapped lines have shown it.
    wrap_width: usize,
    missed: unread::Missed,
}

pub fn read(lines: &mut Lines<'_>, parsed: &mut Parsed) -> Done {
    let mut reader = Reader {
        lines,
        parsed,
        subject: Subject::default(),
        csv: None,
        table: None,
        wrap_width: 0,
        missed: unread::Missed::default(),
    };
    let records_before = reader.parsed.log.records;
    while let Some(line) = reader.lines.next()? {
        let before = reader.lines.taken();
        if !reader.take(&line)? {
            reader.unread(&line, 1 + reader.lines.taken() - before);
        }
    }
    reader.report_missed(records_before);
    Ok(())
}

impl Reader<'_, '_> {
    /// Formats that are surest of a line come first.
    fn take(&mut self, line: &Line) -> Taken {
        Ok(self.whole_json_record(&line.text)
            || self.csv_row(line)?
            || self.console_record(line)?
            || self.unlogged_error(&line.text, None)
            || self.command(&line.text)
            || self.csv_header(&line.text)
            || self.table_header(&line.text)
            || self.event_row(&line.text)
            || self.yaml(line)?
            || self.description(line)?
            || self.instance_text(line)?
            || shell::is_decoration(&line.text)
            || self.damaged_record(&line.text)
            || self.kyaml(line)?
            || self.json(line)?
            || self.table_row(&line.text)
            || self.quoted_error(line)?)
    }
}

/// Whether the line can only be the start of something else, whatever was being read.
fn is_boundary(text: &str) -> bool {
    text == "```" || logs::starts_record(text) || shell::is_command(text) || table::is_header(text)
}

/// `...`, where someone left lines out.
fn is_elision(text: &str) -> bool {
    let text = text.trim().trim_matches(['[', ']', '(', ')', '<', '>', ',', '#', ' ']);
    ["snip", "…"].contains(&text) || text.len() >= 3 && text.bytes().all(|byte| byte == b'.')
}

macro_rules! pattern {
    ($($pattern:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(&[$($pattern),+].concat()).expect("the pattern is valid")
        });
        &*PATTERN
    }};
}
use pattern;
