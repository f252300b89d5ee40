//! Logs exported as CSV, with a column for each field or the whole record in one.

use csv_core::ReadRecordResult;

use super::{Reader, Taken, document::Within};
use crate::{input::Line, limits, log::Fields, time};

const DELIMITERS: [char; 3] = [',', ';', '\t'];
const MOST_LINES_IN_A_ROW: usize = 200;
/// What Datadog, Loki, CloudWatch and others put before the name of a parsed field.
const FIELD_PREFIXES: [&str; 6] =
    ["_source.", "attributes.", "log_processed.", "data.", "json.", "log."];

pub struct CsvHeader {
    parser: csv_core::Reader,
    /// For each column, its key in the controller's own records.
    keys: Vec<String>,
}

impl CsvHeader {
    /// The cells of a row, or none if a quoted cell is still open.
    fn cells(&mut self, row: &str) -> Option<Vec<String>> {
        let input = format!("{row}\n");
        let (mut bytes, mut ends) =
            (vec![0; input.len()], vec![0; self.keys.len().max(row.len()) + 1]);
        self.parser.reset();
        let (result, _, _, count) =
            self.parser.read_record(input.as_bytes(), &mut bytes, &mut ends);
        let mut start = 0;
        let cells = ends[..count].iter().map(|&end| {
            String::from_utf8_lossy(&bytes[std::mem::replace(&mut start, end)..end]).into_owned()
        });
        (result == ReadRecordResult::Record).then(|| cells.collect())
    }
}

fn key(title: &str) -> String {
    let mut title = title.trim().trim_start_matches('@');
    for prefix in FIELD_PREFIXES {
        title = title.strip_prefix(prefix).unwrap_or(title);
    }
    let title = title.strip_suffix(".name").unwrap_or(title);
    let lower = title.to_ascii_lowercase().replace([' ', '_'], "-");
    match lower.as_str() {
        "date" | "timestamp" | "-time" => "time".into(),
        "content" | "log" | "line" | "body" | "-raw" | "msg" => "message".into(),
        "status" => "level".into(),
        "reconcileid" => "reconcileID".into(),
        "messagekind" => "messageKind".into(),
        "controllerkind" => "controllerKind".into(),
        _ => lower,
    }
}

impl Reader<'_, '_> {
    pub(super) fn csv_header(&mut self, text: &str) -> bool {
        let names_the_message = super::pattern!(
            r#"(?i)^[^{:]*(?:^|[,;\t@."]) *(?:message|msg|content|log|line|body|_raw) *(?:[,;\t"][^{:]*)?$"#
        );
        let delimiter = DELIMITERS.into_iter().filter(|&delimiter| text.contains(delimiter));
        let delimiter = delimiter.max_by_key(|&delimiter| text.matches(delimiter).count());
        let Some(delimiter) = delimiter.filter(|_| names_the_message.is_match(text)) else {
            return false;
        };
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter as u8).build();
        let mut csv = CsvHeader { parser, keys: Vec::new() };
        csv.keys = csv.cells(text).unwrap_or_default().iter().map(|title| key(title)).collect();
        let is_header =
            csv.keys.iter().any(|key| key == "message") && !super::events::is_heading(text);
        if is_header {
            self.csv = Some(csv);
        }
        is_header
    }

    pub(super) fn csv_row(&mut self, line: &Line) -> Taken {
        let Some(mut csv) = self.csv.take() else { return Ok(false) };
        let mut row = line.text.clone();
        let mut more = Vec::new();
        let mut cells = csv.cells(&row);
        while cells.is_none() && more.len() < MOST_LINES_IN_A_ROW && row.len() < limits::LINE_BYTES
        {
            let Some(line) = self.lines.next()? else { break };
            row = format!("{row} {}", line.text);
            more.push(line);
            cells = csv.cells(&row);
        }
        let taken = cells.is_some_and(|cells| self.csv_cells(&csv.keys, &cells));
        if !taken {
            self.lines.give_back(more);
        }
        self.csv = Some(csv);
        Ok(taken)
    }

    fn csv_cells(&mut self, keys: &[String], cells: &[String]) -> bool {
        let filled = || keys.iter().zip(cells).filter(|(_, cell)| !cell.trim().is_empty());
        let of = |wanted| filled().filter(move |(key, _)| *key == wanted).map(|(_, cell)| cell);
        let times = of("time").filter_map(|cell| time::parse(unquoted(cell)));
        let collected = times.max_by_key(|time| time.zoned);
        let within = Within { collected, ..Within::default() };
        if of("message").any(|cell| self.wrapped_line(cell, within)) {
            return true;
        }
        let mut fields = Fields { partial: true, ..Fields::default() };
        for (key, cell) in filled().filter(|(key, _)| *key != "time") {
            if let Some(slot) = fields.slot(key) {
                slot.get_or_insert(unquoted(cell).into());
            }
        }
        let is_record = cells.len() >= keys.len() && fields.could_be_karpenters();
        if is_record {
            self.parsed.log.add(&fields, || collected);
        }
        is_record
    }
}

/// Datadog writes a field as JSON, so a string has quotes inside those of the CSV.
fn unquoted(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
}
