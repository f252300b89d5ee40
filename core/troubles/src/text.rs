//! Takes parts out of Karpenter's messages, and puts names into ours.

use std::hash::Hash;

use foldhash::HashSet;
use jiff::Timestamp;

pub fn after<'t>(text: &'t str, start: &str) -> Option<&'t str> {
    text.split_once(start).map(|(_, rest)| rest)
}

pub fn before<'t>(text: &'t str, end: &str) -> &'t str {
    text.split_once(end).map_or(text, |(head, _)| head)
}

pub fn between<'t>(text: &'t str, start: &str, end: &str) -> Option<&'t str> {
    after(text, start)?.split_once(end).map(|(inside, _)| inside)
}

/// The word that the text begins with, without quotes or the punctuation after it.
pub fn word(text: &str) -> Option<&str> {
    let text = text.trim_start_matches([' ', '"', '\\', '\'', '(', '[']);
    let word = text.split([' ', '"', '\\', '\'', ',', ';', ')', ']', '\n']).next()?;
    Some(word.trim_end_matches(['.', ':'])).filter(|word| !word.is_empty())
}

pub fn word_after<'t>(text: &'t str, start: &str) -> Option<&'t str> {
    word(after(text, start)?)
}

/// The word after each occurrence.
pub fn words_after<'t>(text: &'t str, start: &'t str) -> impl Iterator<Item = &'t str> {
    text.split(start).skip(1).filter_map(word)
}

/// From v1.5 an error ends in its values: `(NodePool=a, limit=4)`.
pub fn value_of<'t>(text: &'t str, key: &str) -> Option<&'t str> {
    text.match_indices(key).find_map(|(at, _)| {
        let is_a_key = text[..at].ends_with('(') || text[..at].ends_with(", ");
        word(text[at + key.len()..].strip_prefix('=').filter(|_| is_a_key)?)
    })
}

/// On one line, and no longer than a reader will take in.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 400;
    let text = before(text, " (aws-error-code=");
    let mut line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((cut, _)) = line.char_indices().nth(LONGEST) {
        line.replace_range(cut.., "…");
    }
    line.trim_end_matches(['.', ',', ';']).replace(char::is_control, " ")
}

pub fn distinct<T: Clone + Eq + Hash>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::default();
    values.into_iter().filter(|value| seen.insert(value.clone())).collect()
}

/// `a, b and c`, or the first few and how many more there are.
pub fn list<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 5;
    let mut names: Vec<_> = names.iter().map(|name| name.as_ref().to_owned()).collect();
    if names.len() > SHOWN + 1 {
        let more = names.split_off(SHOWN).len();
        names.push(format!("{more} more"));
    }
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// `pod a`, `2 pods (a and b)`, or `a pod` with no name to give.
pub fn some<T: AsRef<str>>(noun: &str, names: &[T]) -> String {
    match names {
        [] => format!("a {noun}"),
        [name] => format!("{noun} {}", name.as_ref()),
        _ => format!("{} {noun}s ({})", names.len(), list(names)),
    }
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

pub fn time(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// A name for a command that someone will paste into a shell. Anything else becomes `NAME`.
pub fn argument(name: Option<&str>) -> String {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
    };
    match name.map(|name| (name, name.split_once('/'))) {
        Some((_, Some((namespace, name)))) if is_name(namespace) && is_name(name) => {
            format!("-n {namespace} {name}")
        }
        Some((name, None)) if is_name(name) => name.to_owned(),
        _ => "NAME".to_owned(),
    }
}
