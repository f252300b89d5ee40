//! An error of the controller that a report quotes in a sentence or a title, without its record.

use super::{Reader, Taken, is_boundary, pattern};
use crate::{input::Line, log::Fields, time};

const MOST_WRAPPED_LINES: usize = 3;
/// A line that an editor or a mail program wrapped is about this long.
const WRAP_WIDTHS: std::ops::RangeInclusive<usize> = 50..=132;

/// Where words begin that only Karpenter's errors have.
fn error_start(text: &str) -> Option<usize> {
    let opening = pattern!(
        r"removing (?:termination )?finalizer, (?:NodeClaim|Machine|Node )|removing termination finalizer,",
        r"|(?:NodeClaim|Machine)\.karpenter\.sh [^:]*is invalid",
        r"|(?:launching|creating) (?:nodeclaim|machine), |creating instance(?: profile)?, |creating fleet,? \w+:",
        r"|getting launch template(?:s| configs), |with fleet error\(s\), |insufficient capacity, all ",
        r"|(?:[Cc]ould not|[Ff]ailed to) schedule pod, |incompatible with (?:nodepool|provisioner) \\?[\x22']",
        r"|all available instance types exceed limits for |no instance type (?:satisfied|met) ",
        r"|(?:Failed to|Can't) drain node, |terminating cloudprovider instance, |ensuring instance termination, ",
        r"|missing required startup taint, |cluster is waiting on sync for extended duration",
    );
    let denial = pattern!(
        r"(?:UnauthorizedOperation|AccessDenied\w*): .*(?i:karpenter).* is not authorized"
    );
    opening.find(text).or_else(|| denial.find(text)).map(|found| found.start())
}

impl Reader<'_, '_> {
    pub(super) fn quoted_error(&mut self, line: &Line) -> Taken {
        let Some(start) = error_start(&line.text) else { return Ok(false) };
        let (before, quoted) = line.text.split_at(start);
        let mut quoted = quoted.to_owned();
        let mut last = line.clone();
        for _ in 0..MOST_WRAPPED_LINES {
            let Some(next) = self.lines.next_if(|next| is_wrapped(&last, next, &quoted))? else {
                break;
            };
            quoted = format!("{} {}", quoted.trim_end(), next.text.trim());
            last = next;
        }
        let error = up_to_closing_mark(&quoted, before).replace("\\\"", "\"");
        // Older releases log an error in the same way, as the message.
        let fields = Fields {
            level: Some("ERROR".into()),
            message: Some(error.into()),
            partial: true,
            ..Fields::default()
        };
        self.parsed.log.add_at(&fields, time::within(before));
        Ok(true)
    }
}

fn is_wrapped(line: &Line, next: &Line, quoted: &str) -> bool {
    let text = next.text.trim_start();
    next.number == line.number + 1
        && WRAP_WIDTHS.contains(&line.text.len())
        && !quoted.contains('`')
        && !quoted.trim_end().ends_with(['.', '!', '?'])
        && (quoted.trim_end().ends_with([',', ':'])
            || pattern!(r#"^(?:\\?"|[a-z]+(?:[ ,]|$)|[a-z.]+: \S+ \S)"#).is_match(text))
        && !is_boundary(&next.text)
        && error_start(text).is_none()
}

/// The error has quotes of its own, in pairs, so only an odd one at its end can close it.
fn up_to_closing_mark<'a>(quoted: &'a str, before: &str) -> &'a str {
    let quoted = quoted.split('`').next().unwrap_or(quoted).trim_end();
    let closing = match before.trim_end().chars().last() {
        Some(mark @ ('"' | '\'')) if quoted.matches(mark).count() % 2 == 1 => quoted.rfind(mark),
        _ => None,
    };
    &quoted[..closing.unwrap_or(quoted.len())]
}
