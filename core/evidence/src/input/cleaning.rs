//! Takes off what terminals, editors and Markdown add to a line.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

const ESCAPE: u8 = 0x1b;
const FENCE: &str = "```";
const BORDERS: [char; 3] = ['│', '┃', '║'];

/// Each match is replaced by its groups.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let colour = r"(?:\x1b|␛|\^\[|\x{fffd})\[[0-9;?]*[A-Za-z]";
    let link = r"\[([^\[\]]+)\]\((?:https?://|mailto:)[^() ]*\)";
    let chat_link = r"<https?://[^|<> ]+\|([^<>]+)>";
    Regex::new(&[colour, link, chat_link].join("|")).expect("the pattern is valid")
});

pub fn clean(mut line: String) -> String {
    if line.is_empty() {
        return line;
    }
    if let Cow::Owned(plain) = without_markup(&line) {
        line = plain;
    }
    if !line.is_ascii() || memchr::memchr(0, line.as_bytes()).is_some() {
        line = line.chars().filter_map(plain_character).collect();
    }
    if line.starts_with("{\"") && line.ends_with('}') {
        return line;
    }
    if line.contains("&quot;") {
        line = line.replace("&quot;", "\"");
    }
    let inner = without_backticks(without_borders(without_quote_marks(&line)));
    if inner.len() == line.len() { line } else { inner.to_owned() }
}

fn without_markup(line: &str) -> Cow<'_, str> {
    let suspect = memchr::memchr3(ESCAPE, b'[', b'<', line.as_bytes()).is_some();
    if suspect { MARKUP.replace_all(line, "$1$2") } else { line.into() }
}

fn plain_character(character: char) -> Option<char> {
    match character {
        '\0' | '\u{feff}' | '\u{200b}' => None,
        '\u{a0}' | '\u{202f}' => Some(' '),
        '“' | '”' => Some('"'),
        '‘' | '’' => Some('\''),
        other => Some(other),
    }
}

fn without_quote_marks(mut line: &str) -> &str {
    while let Some(rest) = line.strip_prefix('>') {
        line = rest.strip_prefix(' ').unwrap_or(rest);
    }
    line
}

/// k9s pads each row to its border. One space of that stays where it may have parted two words.
fn without_borders(line: &str) -> &str {
    let line = match line.trim_start().strip_prefix(BORDERS) {
        Some(rest) => rest.strip_prefix(' ').unwrap_or(rest),
        None => line,
    };
    let Some(padded) = line.trim_end().strip_suffix(BORDERS) else { return line };
    let text = padded.trim_end_matches(' ');
    let parts_words = padded.len() > text.len() + 1 && !text.ends_with(['-', '/', '.']);
    &padded[..text.len() + usize::from(parts_words)]
}

/// A fence on a line of its own stays, since it ends whatever stands before it.
fn without_backticks(line: &str) -> &str {
    let trimmed = line.trim();
    let is_fence = trimmed
        .strip_prefix(FENCE)
        .is_some_and(|language| language.chars().all(|c| c.is_ascii_alphabetic() || c == '`'));
    match is_fence {
        true => FENCE,
        false if trimmed.ends_with('`') => line.trim_end().trim_matches('`'),
        false => line.trim_start_matches('`'),
    }
}

#[cfg(test)]
mod tests {
    use super::clean;

    #[test]
    fn marks_go_and_indentation_stays() {
        for (line, expected) in [
            ("\u{feff}\x1b[34mINFO\x1b[0m\u{a0}a", "INFO a"),
            ("> >   name: a", "  name: a"),
            ("`{“a”:1}`", r#"{"a":1}"#),
            ("  [karpenter.sh/x](http://karpenter.sh/x): a", "  karpenter.sh/x: a"),
            ("<http://karpenter.sh/x|karpenter.sh/x>=a", "karpenter.sh/x=a"),
            ("│   Name: a      │", "  Name: a "),
            ("│ ip-10-      │", "ip-10-"),
            ("│ full wid │", "full wid"),
            ("```yaml", "```"),
            ("nodepools=[a]: [b] (savings)", "nodepools=[a]: [b] (savings)"),
        ] {
            assert_eq!(clean(line.into()), expected);
        }
    }
}
