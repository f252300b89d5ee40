//! `kubectl get -o kyaml`, which is YAML in braces. A list is parsed one item at a time.

use super::{Reader, Taken, document::Within, is_boundary, is_elision, pattern};
use crate::{
    input::Line,
    limits::{self, Limit},
};

const KEY: &str = r"[A-Za-z_][\w./-]*: ";
/// Inside the document and its `items`.
const ITEM_DEPTH: usize = 2;

/// Finds where the document and its items end.
#[derive(Default)]
struct Braces {
    /// All but the items that have ended.
    text: String,
    closers: Vec<char>,
    in_string: bool,
    in_items: bool,
    item_start: Option<usize>,
    /// The length of `text` after the last line that did not end inside a string.
    whole_up_to: usize,
}

impl Braces {
    /// Returns the items, or else the document, that end on this line.
    fn feed(&mut self, line: &str) -> Vec<String> {
        let (mut ended, mut escaped) = (Vec::new(), false);
        for character in line.trim().chars() {
            match character {
                _ if self.in_string => {
                    self.in_string = escaped || character != '"';
                    escaped = !escaped && character == '\\';
                }
                '"' => self.in_string = true,
                '#' => break,
                ',' if self.is_between_items() => continue,
                '{' => {
                    if self.is_between_items() {
                        self.item_start = Some(self.text.len());
                    }
                    self.closers.push('}');
                }
                '[' => {
                    self.in_items |= self.closers.len() == 1 && self.text.ends_with("items: ");
                    self.closers.push(']');
                }
                '}' | ']' => {
                    self.closers.pop();
                    self.in_items &= self.closers.len() >= ITEM_DEPTH;
                }
                _ => {}
            }
            self.text.push(character);
            if self.closers.is_empty() {
                ended.push(std::mem::take(&mut self.text));
                break;
            }
            if self.is_between_items() {
                ended.extend(self.item_start.take().map(|start| self.text.split_off(start)));
            }
        }
        self.text.push_str("\n ");
        if !self.in_string {
            self.whole_up_to = self.text.len();
        }
        ended
    }

    fn is_between_items(&self) -> bool {
        self.in_items && self.closers.len() == ITEM_DEPTH
    }

    /// Closes a document that was cut.
    fn close(&mut self) -> Vec<String> {
        self.text.truncate(self.text.floor_char_boundary(self.whole_up_to));
        self.item_start = self.item_start.filter(|&start| start < self.text.len());
        self.in_string = false;
        self.feed(&self.closers.iter().rev().collect::<String>())
    }

    fn continues_with(&self, line: &Line) -> bool {
        let member =
            pattern!(r#"^\s*(?:[\[\]{}"#, r##""#]|"##, KEY, r"|(?:-?[\d.]+|true|false|null),)");
        match self.in_string {
            true => line.text != "```",
            false if is_elision(&line.text) => true,
            false => member.is_match(&line.text) && !is_boundary(&line.text),
        }
    }
}

impl Reader<'_, '_> {
    pub(super) fn kyaml(&mut self, first: &Line) -> Taken {
        let Some(rest) = first.text.trim().strip_prefix('{') else { return Ok(false) };
        let has_bare_key = |text: &str| pattern!(r"^\s*", KEY).is_match(text);
        let is_kyaml = has_bare_key(rest)
            || rest.is_empty() && self.lines.peek()?.is_some_and(|next| has_bare_key(&next.text));
        if !is_kyaml {
            return Ok(false);
        }
        let (mut braces, before) = (Braces::default(), self.lines.taken());
        let (mut ended, mut partial, mut read) = (braces.feed(&first.text), false, false);
        loop {
            for object in &ended {
                read |= self.kyaml_object(object, first, partial)?;
            }
            if braces.closers.is_empty() {
                break;
            } else if braces.closers.len() > limits::NESTING {
                return Err(self.lines.past(Limit::Nesting, first.number));
            } else if braces.text.len() > limits::DOCUMENT_BYTES {
                return Err(self.lines.past(Limit::Document, first.number));
            }
            partial &= ended.is_empty();
            (ended, partial) = match self.lines.next_if(|line| braces.continues_with(line))? {
                Some(line) if !braces.in_string && is_elision(&line.text) => (Vec::new(), true),
                Some(line) => (braces.feed(&line.text), partial),
                None => (braces.close(), true),
            };
        }
        if !read {
            self.unread(first, 1 + self.lines.taken() - before);
        }
        Ok(true)
    }

    fn kyaml_object(&mut self, text: &str, first: &Line, partial: bool) -> Taken {
        let read = self.parse_yaml(text, first)?.is_some_and(|value| {
            value["items"].as_array().is_some_and(Vec::is_empty)
                || self.document(&value, Within { partial, ..Within::default() })
        });
        if !read {
            self.inspect_unread(first, text);
        }
        Ok(read)
    }
}
