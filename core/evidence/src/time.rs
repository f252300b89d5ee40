//! Times and ages, as logs, collectors and kubectl write them.

use std::{ops::Range, sync::LazyLock};

use jiff::{SignedDuration, Timestamp, civil::DateTime, fmt::rfc2822, tz::Offset};
use regex::Regex;

/// From 2001 to 2100, which tells a number of seconds from one of milliseconds.
const PLAUSIBLE_SECONDS: Range<i64> = 1_000_000_000..4_102_444_800;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ParsedTime {
    pub at: Timestamp,
    /// Without a zone, the time was taken as UTC.
    pub zoned: bool,
}

impl ParsedTime {
    /// The time, if one that has no zone of its own is in this one.
    pub fn in_zone(self, zone: Option<Offset>) -> Self {
        let local = Offset::UTC.to_datetime(self.at);
        let at = zone.filter(|_| !self.zoned).and_then(|zone| zone.to_timestamp(local).ok());
        at.map_or(self, |at| Self { at, zoned: true })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("write a time with its zone, such as 2024-08-29T13:30:00Z, or `now`")]
pub struct NotATime;

/// The time at which someone says that a dump was taken.
pub fn capture_time(text: &str) -> Result<Timestamp, NotATime> {
    match text.trim() {
        "now" => Ok(Timestamp::now()),
        text => parse(text).filter(|time| time.zoned).map(|time| time.at).ok_or(NotATime),
    }
}

/// A text that is one time. Dates such as 01/02/2024 are ambiguous, and not read.
pub fn parse(text: &str) -> Option<ParsedTime> {
    let text = text.trim();
    let zoned = text.parse().ok().or_else(|| since_epoch(text)).or_else(|| spelled_out(text));
    zoned.map(|at| ParsedTime { at, zoned: true }).or_else(|| local(text)).filter(is_plausible)
}

/// The time that a collector put before a record. One with a zone wins over a local one.
pub fn within(prefix: &str) -> Option<ParsedTime> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} \d\d?, \d{4} @ ";
        let clock = r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| UTC| GMT| ?[+-]\d\d:?\d\d)?";
        Regex::new(&format!(r"(?-u)(?:{date}){clock}|\b\d{{13}}\b")).expect("the pattern is valid")
    });
    TIME.find_iter(prefix).filter_map(|time| parse(time.as_str())).max_by_key(|time| time.zoned)
}

fn is_plausible(time: &ParsedTime) -> bool {
    PLAUSIBLE_SECONDS.contains(&time.at.as_second())
}

/// Seconds with a fraction, or whole seconds, milliseconds, microseconds or nanoseconds.
fn since_epoch(text: &str) -> Option<Timestamp> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    if ![10, 13, 16, 19].contains(&whole.len()) || !digits().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let padded = digits().chain(std::iter::repeat(b'0')).take(19);
    let nanoseconds = padded.fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
    Timestamp::from_nanosecond(nanoseconds).ok()
}

/// As `kubectl describe node` and Go write them.
fn spelled_out(text: &str) -> Option<Timestamp> {
    rfc2822::DateTimeParser::new().parse_timestamp(text).ok().or_else(|| {
        let text = text.replace('/', "-").replace(" +", "+").replace(" -", "-");
        let (time, in_utc) = match text.strip_suffix(" UTC").or(text.strip_suffix(" GMT")) {
            Some(time) => (time, true),
            None => (text.as_str(), false),
        };
        time.parse().ok().or_else(|| format!("{time}Z").parse().ok().filter(|_| in_utc))
    })
}

/// The zone in a title such as `Time (UTC+02:00)`.
pub fn zone_within(title: &str) -> Option<Offset> {
    static ZONE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)(?:utc|gmt) ?(?:([+-])(\d\d?):?(\d\d)?)?").expect("the pattern is valid")
    });
    let zone = ZONE.captures(title)?;
    let number = |group| zone.get(group).and_then(|it| it.as_str().parse().ok()).unwrap_or(0);
    let seconds: i32 = number(2) * 3600 + number(3) * 60;
    let is_west = zone.get(1).is_some_and(|sign| sign.as_str() == "-");
    Offset::from_seconds(if is_west { -seconds } else { seconds }).ok()
}

/// As Azure's portal and spreadsheets write it: `6/5/2024, 6:51:02.123 PM`.
pub fn american(text: &str) -> Option<ParsedTime> {
    let time = with_clock("%m/%d/%Y", text).filter(|_| text.ends_with('M'))?;
    unzoned(time).filter(is_plausible)
}

fn local(text: &str) -> Option<ParsedTime> {
    const DATES: [&str; 7] =
        ["%b %d %Y @", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d-%b-%Y", "%d.%m.%Y", "%Y-%m-%d"];
    if !text.contains(':') {
        return None;
    }
    let spelled = || DATES.into_iter().find_map(|date| with_clock(date, text));
    let unambiguous = || {
        let text = text.replace('-', "/");
        match ["%d/%m/%Y", "%m/%d/%Y"].map(|date| with_clock(date, &text)) {
            [Some(one), Some(other)] if one != other => None,
            [one, other] => one.or(other),
        }
    };
    unzoned(text.replace('/', "-").parse().ok().or_else(spelled).or_else(unambiguous)?)
}

fn with_clock(date: &str, text: &str) -> Option<DateTime> {
    let text = text.replace(", ", " ");
    let clock = if text.ends_with(['M', 'm']) { "%I:%M:%S%.f %p" } else { "%H:%M:%S%.f" };
    DateTime::strptime(format!("{date} {clock}"), text).ok()
}

fn unzoned(time: DateTime) -> Option<ParsedTime> {
    Some(ParsedTime { at: Offset::UTC.to_timestamp(time).ok()?, zoned: false })
}

/// An age such as `2d15h`. kubectl rounds down, so the true age is at least this.
pub fn age(text: &str) -> Option<SignedDuration> {
    let mut seconds = None;
    for part in text.split_inclusive(|c: char| !c.is_ascii_digit()) {
        let (number, unit) = part.split_at_checked(part.len() - 1)?;
        let unit = match unit {
            "s" => 1,
            "m" => 60,
            "h" => 3600,
            "d" => 24 * 3600,
            "y" => 365 * 24 * 3600,
            _ => return None,
        };
        *seconds.get_or_insert(0) += i64::from(number.parse::<u16>().ok()?) * unit;
    }
    seconds.filter(|&seconds| seconds < PLAUSIBLE_SECONDS.start).map(SignedDuration::from_secs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_moment_gives_that_moment() {
        let at = "2024-06-05T18:51:02Z".parse().unwrap();
        for (text, zoned) in [
            ("2024-06-05T20:51:02+02:00", true),
            ("2024-06-05 13:51:02.000-0500", true),
            ("2024-06-05 18:51:02 +0000 UTC", true),
            ("2024-06-05 18:51:02 GMT", true),
            ("Wed, 05 Jun 2024 11:51:02 -0700", true),
            ("1717613462", true),
            ("1717613462.0", true),
            ("1717613462000", true),
            ("1717613462000000000", true),
            ("2024/06/05 18:51:02", false),
            ("05.06.2024 18:51:02", false),
            ("June 5, 2024 6:51:02 PM", false),
            ("Jun 5, 2024 @ 18:51:02.000", false),
        ] {
            assert_eq!(parse(text), Some(ParsedTime { at, zoned }), "{text}");
        }
    }

    #[test]
    fn what_is_ambiguous_masked_or_unset_is_no_time() {
        for text in
            ["06/05/2024 18:51", "2024-xx-xxT18:51:02Z", "0001-01-01T00:00:00Z", "2024-06-05"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
        assert!(capture_time("2024-06-05 18:51:02").is_err());
    }

    #[test]
    fn a_zoned_time_in_a_prefix_wins_over_a_local_one() {
        let found = within("2024-06-05T18:51:02Z pod-1 2024-06-05 13:51:02 ").unwrap();
        assert_eq!(found.at.to_string(), "2024-06-05T18:51:02Z");
    }

    #[test]
    fn ages_add_up_their_units() {
        assert_eq!(age("2d15h"), Some(SignedDuration::from_hours(63)));
        assert_eq!(age("9m19s"), Some(SignedDuration::from_secs(559)));
        for text in ["", "5", "m", "<unknown>", "m5.large", "5é", "900y"] {
            assert_eq!(age(text), None, "{text}");
        }
    }
}
