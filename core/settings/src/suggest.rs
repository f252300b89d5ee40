/// The known word that `written` is most likely a slip for.
pub fn closest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LEAST_LIKENESS: f64 = 0.6;
    let written = letters(written);
    let likeness = |word: &str| {
        let word = letters(word);
        let is_part = word.len().min(written.len()) >= 3
            && (word.contains(&written) || written.contains(&word));
        let floor = if is_part { LEAST_LIKENESS } else { 0.0 };
        strsim::normalized_damerau_levenshtein(&written, &word).max(floor)
    };
    known
        .into_iter()
        .map(|word| (likeness(word), word))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, word)| word)
}

/// The end of an error message: the likely word, or else all that are allowed.
pub fn suggestion<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    match closest(written, known.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None if known.is_empty() => "remove it".into(),
        None => format!("use one of `{}`", known.join("`, `")),
    }
}

fn letters(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
