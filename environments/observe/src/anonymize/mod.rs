//! Renames all that tells whose cluster it is, alike in every object and every line.
//!
//! A name is renamed word by word. So a claim still begins with its pool's name, and a pod with its
//! workload's, and one that only the log remembers is covered too.

mod addresses;
mod learn;
mod vocabulary;

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use self::addresses::Addresses;

/// Kubernetes and Karpenter define these fields' values, and the judges read them.
const FIXED_FIELDS: [&str; 9] =
    ["apiVersion", "kind", "type", "status", "reason", "operator", "effect", "phase", "uid"];
/// In these the keys are the user's too.
const LABEL_MAPS: [&str; 4] = ["labels", "matchLabels", "nodeSelector", "tags"];

#[derive(Default)]
pub struct Anonymizer {
    /// The words of private names, which are renamed within any longer name.
    words: HashSet<String>,
    /// Those that are whole names too, and so are also renamed where they stand alone.
    whole: HashSet<String>,
    /// Values that describe hardware or a place in the cloud, such as an instance type.
    public: HashSet<String>,
    aliases: HashMap<String, String>,
    addresses: Addresses,
}

impl Anonymizer {
    pub fn rename_object(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.rename_text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.rename_object(item)),
            Value::Object(members) => {
                for (key, member) in members {
                    match member {
                        Value::String(_) if FIXED_FIELDS.contains(&key.as_str()) => {}
                        Value::Object(labels) if LABEL_MAPS.contains(&key.as_str()) => {
                            let rename = |(key, mut value): (String, Value)| {
                                self.rename_object(&mut value);
                                (self.rename_text(&key), value)
                            };
                            *labels = std::mem::take(labels).into_iter().map(rename).collect();
                        }
                        _ => self.rename_object(member),
                    }
                }
            }
            _ => {}
        }
    }

    /// It works on the text itself, since a line of the log may repeat a key, or be no JSON at all.
    pub fn rename_text(&mut self, text: &str) -> String {
        let (mut renamed, mut done) = (String::with_capacity(text.len()), 0);
        for (start, token) in tokens(text) {
            renamed += &text[done..start];
            done = start + token.len();
            let is_field = text[done..].starts_with("\":") && text[..start].ends_with('"');
            let is_key = ["karpenter.sh/", "karpenter.k8s.aws/"]
                .iter()
                .any(|it| text[..start].ends_with(it));
            match is_field || is_key || self.is_public(token) {
                true => renamed += token,
                false => self.rename_token(token, &mut renamed),
            }
        }
        self.addresses.rename(&(renamed + &text[done..]))
    }

    fn rename_token(&mut self, token: &str, out: &mut String) {
        let is_alone = !token.contains(is_joint);
        let mut done = 0;
        for (start, word) in words_outside_addresses(token) {
            if if is_alone { self.whole.contains(word) } else { self.words.contains(word) } {
                let next = self.aliases.len() + 1;
                let alias =
                    self.aliases.entry(word.into()).or_insert_with(|| match is_account(word) {
                        true => format!("{next:012}"),
                        false => format!("anon{next}"),
                    });
                *out += &token[done..start];
                *out += alias;
                done = start + word.len();
            }
        }
        *out += &token[done..];
    }

    fn is_public(&self, token: &str) -> bool {
        self.public.contains(token) || vocabulary::is_public_token(token)
    }

    /// Takes every word of `name` for private, unless it is one that any cluster has.
    fn learn_name(&mut self, name: &str) {
        for (_, token) in tokens(name).filter(|(_, token)| !vocabulary::is_public_token(token)) {
            for (_, word) in words_outside_addresses(token) {
                if is_account(word) || !vocabulary::is_common(word) {
                    self.words.insert(word.into());
                    if word == token {
                        self.whole.insert(word.into());
                    }
                }
            }
        }
    }
}

fn is_joint(c: char) -> bool {
    matches!(c, '-' | '.' | '_')
}

fn is_account(word: &str) -> bool {
    word.len() == 12 && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Each stretch that could be a name, and where it starts. The `n` of `\n` is no part of one.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let all =
        pattern!(r"\\(?:u[0-9a-fA-F]{4}|.)|[\p{L}\p{N}]+(?:[-._]+[\p{L}\p{N}]+)*").find_iter(text);
    all.filter(|it| !it.as_str().starts_with('\\')).map(|it| (it.start(), it.as_str()))
}

/// Addresses and ids keep their shapes, by which the judges know them.
fn words_outside_addresses(token: &str) -> impl Iterator<Item = (usize, &str)> {
    let taken = addresses::within(token);
    let words = token.split(is_joint).scan(0, |next, word| {
        let start = std::mem::replace(next, *next + word.len() + 1);
        Some((start, word))
    });
    words.filter(move |(start, _)| !taken.iter().any(|range| range.contains(start)))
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
