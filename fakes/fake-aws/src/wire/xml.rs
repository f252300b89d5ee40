use std::fmt::{self, Display};

use jiff::Timestamp;
use quick_xml::escape::escape;

/// The content of an XML element.
#[derive(Clone, Debug, Default)]
pub struct Xml(String);

impl Xml {
    pub fn new() -> Self {
        Self::default()
    }

    /// Bare text, as in a list of strings.
    pub fn value(value: impl Display) -> Self {
        Self(escape(value.to_string()).into_owned())
    }

    pub fn child(mut self, name: &str, content: Self) -> Self {
        self.0.extend(["<", name, ">", &content.0, "</", name, ">"]);
        self
    }

    pub fn text(self, name: &str, value: impl Display) -> Self {
        self.child(name, Self::value(value))
    }

    pub fn time(self, name: &str, time: Timestamp) -> Self {
        self.text(name, format_args!("{time:.3}"))
    }

    pub fn optional_child(self, name: &str, content: Option<Self>) -> Self {
        content.into_iter().fold(self, |xml, content| xml.child(name, content))
    }

    pub fn optional(self, name: &str, value: Option<impl Display>) -> Self {
        self.optional_child(name, value.map(Self::value))
    }

    /// A list as EC2 writes it.
    pub fn items(self, name: &str, items: impl IntoIterator<Item = Self>) -> Self {
        self.child(name, items.into_iter().fold(Self::new(), |list, item| list.child("item", item)))
    }

    /// A list as the other XML services write it.
    pub fn members(self, name: &str, members: impl IntoIterator<Item = Self>) -> Self {
        let list = members.into_iter().fold(Self::new(), |list, item| list.child("member", item));
        self.child(name, list)
    }
}

impl Display for Xml {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
