//! Logs exported as CSV, with a column for each field or the whole record in one.

use csv_core::ReadRecordResult;
use jiff::tz::Offset;

use super::{Reader, Taken, document::Within, logs, pattern};
use crate::{
    input::Line,
    limits,
    log::Fields,
    time::{self, ParsedTime},
};

const DELIMITERS: [char; 4] = ['|', ',', ';', '\t'];
const MOST_LINES_IN_A_ROW: usize = 200;
/// What Datadog, Loki, CloudWatch and others put before the name of a parsed field.
const FIELD_PREFIXES: [&str; 6] =
    ["_source.", "attributes.", "log_processed.", "data.", "json.", "log."];

pub struct CsvHeader {
    parser: csv_core::Reader,
    /// For each column, its key in the controller's own records.
    keys: Vec<String>,
    /// The columns that may hold the time, the likeliest first, with the zone in their titles.
    times: Vec<(usize, Option<Offset>)>,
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

    /// The first time with a zone, or else the first. Its date may have a column of its own.
    fn time(&self, cells: &[String], parse: fn(&str) -> Option<ParsedTime>) -> Option<ParsedTime> {
        let texts =
            self.times.iter().filter_map(|&(at, zone)| Some((unquoted(cells.get(at)?), zone)));
        let times = texts.clone().filter_map(|(text, zone)| Some(parse(text)?.in_zone(zone)));
        times.min_by_key(|time| !time.zoned).or_else(|| {
            let (date, date_zone) = texts.clone().find(|(text, _)| !text.contains(':'))?;
            let (clock, zone) = texts.clone().find(|(text, _)| text.contains(':'))?;
            Some(parse(&format!("{date} {clock}"))?.in_zone(zone.or(date_zone)))
        })
    }
}

/// What stands in brackets after a title, as in `TimeGenerated [UTC]`.
fn remark() -> &'static regex::Regex {
    pattern!(r" *[\[(]([^\])]*)[\])]")
}

fn time_columns(titles: &[String]) -> Vec<(usize, Option<Offset>)> {
    let is_a_time = pattern!(r"time|date|^ts");
    let is_exact = |column: &usize| key(&titles[*column]) == "time";
    let mut columns: Vec<_> =
        (0..titles.len()).filter(|&column| is_a_time.is_match(&key(&titles[column]))).collect();
    if columns.iter().any(is_exact) {
        columns.retain(is_exact);
    }
    columns.into_iter().map(|column| (column, time::zone_within(&titles[column]))).collect()
}

fn key(title: &str) -> String {
    let title = remark().replace_all(title, "");
    let mut title = unquoted(&title).trim_start_matches('@');
    for prefix in FIELD_PREFIXES {
        title = title.strip_prefix(prefix).unwrap_or(title);
    }
    let title = title.strip_suffix(".name").unwrap_or(title);
    let lower = title.to_ascii_lowercase().replace([' ', '_'], "-");
    let key = match lower.replace('-', "").as_str() {
        "date" | "time" | "timestamp" | "timegenerated" | "ts" => "time",
        "content" | "log" | "line" | "body" | "raw" | "msg" | "textpayload" => "message",
        "logmessage" | "logentry" => "message",
        "status" | "severity" | "loglevel" => "level",
        "nodeclaim" | "nodeclaimname" => "nodeclaim",
        "nodepool" => "nodepool",
        "providerid" => "provider-id",
        "reconcileid" => "reconcileID",
        "messagekind" => "messageKind",
        "controllerkind" => "controllerKind",
        _ => return lower,
    };
    key.into()
}

impl Reader<'_, '_> {
    pub(super) fn csv_header(&mut self, text: &str) -> bool {
        let names_the_message = pattern!(
            r#"(?i)^[^{:]*(?:^|[,;|\t@."]) *"#,
            r"(?:(?:log[ _]?)?message|log[ _]?entry|msg|content|log|line|body|_raw|textpayload)",
            r#" *(?:[,;|\t"][^{:]*)?$"#,
        );
        if text.contains('{') {
            return false;
        }
        let plain = remark().replace_all(text, "");
        let delimiter = DELIMITERS.into_iter().filter(|&delimiter| plain.contains(delimiter));
        let delimiter = delimiter.max_by_key(|&delimiter| plain.matches(delimiter).count());
        let Some(delimiter) = delimiter.filter(|_| names_the_message.is_match(&plain)) else {
            return false;
        };
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter as u8).build();
        let mut csv = CsvHeader { parser, keys: Vec::new(), times: Vec::new() };
        let titles = csv.cells(text).unwrap_or_default();
        csv.keys = titles.iter().map(|title| key(title)).collect();
        csv.times = time_columns(&titles);
        let is_header =
            csv.keys.iter().any(|key| key == "message") && !super::events::is_heading(text);
        if is_header {
            self.csv = Some(csv);
        }
        is_header
    }

    pub(super) fn csv_row(&mut self, line: &Line) -> Taken {
        // A drawn table quotes nothing, and may wrap a record.
        if line.text.starts_with('|') && logs::starts_record(&line.text) {
            return Ok(false);
        }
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
        let taken = cells.is_some_and(|cells| self.csv_cells(&csv, &cells));
        if !taken {
            self.lines.give_back(more);
        }
        self.csv = Some(csv);
        Ok(taken)
    }

    fn csv_cells(&mut self, csv: &CsvHeader, cells: &[String]) -> bool {
        let keys = &csv.keys;
        let filled = || keys.iter().zip(cells).filter(|(_, cell)| !cell.trim().is_empty());
        let of = |wanted| filled().filter(move |(key, _)| *key == wanted).map(|(_, cell)| cell);
        let collected = csv.time(cells, time::parse).or_else(|| {
            let time = csv.time(cells, time::american)?;
            self.parsed.log.quality.month_first = true;
            Some(time)
        });
        let within = Within { collected, ..Within::default() };
        // A record that is not quoted falls apart where it has the delimiter.
        let is_split = cells.iter().skip(keys.len()).any(|cell| !cell.trim().is_empty());
        if is_split && of("message").any(|cell| logs::starts_record(cell)) {
            return false;
        }
        if of("message").any(|cell| self.wrapped_line(cell, within)) {
            return true;
        }
        let mut fields = Fields { partial: true, ..Fields::default() };
        for (key, cell) in filled().filter(|(key, _)| *key != "time") {
            if let Some(slot) = fields.slot(key) {
                slot.get_or_insert(unquoted(cell).into());
            }
        }
        // Some programs leave out the empty cells at the end, but a sentence has commas too.
        let is_row = cells.len() >= keys.len() || collected.is_some() || fields.fact().is_some();
        let is_record = is_row && fields.could_be_karpenters();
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
