//! The node that a line names only in its text.

use std::sync::LazyLock;

use regex::Regex;

use super::Fields;

/// The line, as if it had that name in a field. EC2's names are known by their look, and any other
/// must follow the word for its kind and be one that `is_known` from other lines.
pub fn with_name<'a>(
    fields: &'a Fields<'a>,
    is_known: impl Fn(&str) -> bool,
) -> Option<Fields<'a>> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let ec2 = r"\b(?P<ec2>(?:ip(?:-\d+){4}|i-[0-9a-f]{17})\.[a-z0-9.-]+\.internal)";
        let other = r#"(?i:(?P<claim>nodeclaim|machine)|node)[ /=:"]+(?P<name>[a-z0-9]+-[a-z0-9.-]*[a-z0-9])"#;
        Regex::new(&format!("(?-u){ec2}|{other}")).expect("the pattern is valid")
    });
    let texts = [fields.message.as_deref(), fields.error.as_deref()].into_iter().flatten();
    let mut mentions =
        texts.filter(|text| text.contains('-')).flat_map(|it| NAME.captures_iter(it));
    mentions.find_map(|mention| {
        let name = mention.name("ec2").or(mention.name("name"))?.as_str();
        let named = Some(name.into());
        match mention.name("claim") {
            _ if !is_known(name) && !name.ends_with(".internal") => None,
            Some(_) if is_known(name) => Some(Fields { claim: named, ..fields.clone() }),
            _ => Some(Fields { node: named, ..fields.clone() }),
        }
    })
}
