//! Words and numbers as every format shows them.

use jiff::Timestamp;
pub(crate) use plumbline_history::count;
use plumbline_invariants::{InvariantKind, Verdict};

pub(crate) const SELF_TEST: &str =
    "This is a self-test with the built-in autoscaler. It says nothing about Karpenter.";

pub(crate) fn verdict(verdict: Verdict) -> &'static str {
    verdict.into()
}

pub(crate) fn kind(kind: InvariantKind) -> &'static str {
    kind.into()
}

/// To the microsecond, which keeps JSON short.
pub(crate) fn seconds_between(from: Timestamp, to: Timestamp) -> f64 {
    to.duration_since(from).as_micros() as f64 / 1e6
}

pub(crate) fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match seconds {
        ..0.0 => format!("-{}", duration(-seconds)),
        ..0.9995 => format!("{:.0} ms", seconds.abs() * 1000.0),
        ..9.995 => format!("{seconds:.2} s"),
        ..119.95 => format!("{seconds:.1} s"),
        ..3599.5 => format!("{} min {} s", whole / 60, whole % 60),
        _ => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}

pub(crate) fn date(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// The first few names, and how many more there are.
pub(crate) fn some_of<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 4;
    let shown: Vec<_> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Spells out what would steer a terminal, reorder text or be refused by XML. Line breaks stay.
pub(crate) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\n' => plain.push(c),
            '\t' => plain.push(' '),
            c if is_invisible(c) => plain.extend(c.escape_unicode()),
            c => plain.push(c),
        }
    }
    plain
}

fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// As [`plain`], on one line.
pub(crate) fn line(text: &str) -> String {
    plain(text).replace('\n', " ")
}

pub(crate) fn first_line(text: &str) -> String {
    plain(text.lines().next().unwrap_or_default())
}

/// A command that a shell splits back into exactly these words.
pub(crate) fn shell_line(words: &[String]) -> String {
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

fn shell_word(word: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "_-./:=,@+".contains(c);
    if !word.is_empty() && word.chars().all(is_bare) {
        word.into()
    } else if word.contains(is_invisible) {
        format!("$'{}'", word.as_bytes().escape_ascii())
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_never_rounds_into_the_next_unit() {
        let shown = [0.0, 0.9996, 9.996, 119.96, 179.6, 3599.6, -1.5].map(duration);
        let expected =
            ["0 ms", "1.00 s", "10.0 s", "2 min 0 s", "3 min 0 s", "1 h 0 min", "-1.50 s"];
        assert_eq!(shown, expected);
    }

    #[test]
    fn bash_reads_a_rerun_command_back_word_for_word() {
        let words = ["a b", "it's", "$HOME", "", "*", "a\nb'\u{1b}é", "~", "join::x"];
        let script = format!("printf '%s|' {}", shell_line(&words.map(String::from)));
        let output = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), words.join("|") + "|");
    }
}
