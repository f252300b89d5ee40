use std::{collections::BTreeMap, str::FromStr};

use super::ApiError;

/// AWS nests far less deeply; the limit keeps a long name from building a deep tree.
const MAX_DEPTH: usize = 16;

static ABSENT: Params = Params { value: None, children: BTreeMap::new() };

/// The dotted parameters of a form or a query string, such as `Filter.1.Value.2`, as a tree.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Params {
    value: Option<String>,
    children: BTreeMap<String, Params>,
}

impl Params {
    pub fn parse(form: &[u8]) -> Self {
        form_urlencoded::parse(form).collect()
    }

    /// What lies under a dotted path, which is empty if nothing does.
    pub fn at(&self, path: &str) -> &Self {
        path.split('.').fold(self, |node, name| node.children.get(name).unwrap_or(&ABSENT))
    }

    pub fn has(&self, path: &str) -> bool {
        *self.at(path) != ABSENT
    }

    /// Refuses any parameter at this level but those named, since ignoring one could mislead.
    pub fn allow_only(&self, known: &[&str]) -> Result<(), ApiError> {
        match self.children.keys().find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(ApiError::unimplemented(format_args!("the parameter {name}"))),
            None => Ok(()),
        }
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.at(path).value.as_deref()
    }

    pub fn required(&self, path: &str) -> Result<&str, ApiError> {
        self.text(path).ok_or_else(|| ApiError::missing(path))
    }

    pub fn flag(&self, path: &str) -> bool {
        self.text(path) == Some("true")
    }

    pub fn number<T: FromStr>(&self, path: &str) -> Result<Option<T>, ApiError> {
        let parse = |text: &str| text.parse().map_err(|_| ApiError::invalid(path, text));
        self.text(path).map(parse).transpose()
    }

    /// The elements of `path.N` or `path.member.N`, in order.
    pub fn list(&self, path: &str) -> Vec<&Self> {
        let list = self.at(path);
        let elements = &list.children.get("member").unwrap_or(list).children;
        let numbered = elements.iter().filter_map(|(n, node)| Some((n.parse().ok()?, node)));
        numbered.collect::<BTreeMap<u32, _>>().into_values().collect()
    }

    pub fn texts(&self, path: &str) -> Vec<&str> {
        self.list(path).into_iter().filter_map(|node| node.value.as_deref()).collect()
    }

    /// A list of `Key` and `Value` pairs.
    pub fn tags(&self, path: &str) -> BTreeMap<String, String> {
        let pair = |tag: &Self| {
            Some((tag.text("Key")?.to_owned(), tag.text("Value").unwrap_or_default().to_owned()))
        };
        self.list(path).into_iter().filter_map(pair).collect()
    }
}

impl<K: AsRef<str>, V: Into<String>> FromIterator<(K, V)> for Params {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut root = Self::default();
        for (path, value) in pairs {
            let names = path.as_ref().splitn(MAX_DEPTH, '.');
            let leaf =
                names.fold(&mut root, |node, name| node.children.entry(name.into()).or_default());
            leaf.value = Some(value.into());
        }
        root
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_keep_their_numeric_order_in_both_spellings() {
        let params = Params::parse(b"Id.10=c&Id.2=b&Id.1=a&Tags.member.1.Key=k%2F1");
        assert_eq!(params.texts("Id"), ["a", "b", "c"]);
        assert_eq!(params.tags("Tags"), BTreeMap::from([("k/1".into(), String::new())]));
    }

    #[test]
    fn a_name_of_a_million_parts_does_not_overflow_the_stack() {
        assert!(Params::parse("a.".repeat(1_000_000).as_bytes()).has("a.a"));
    }
}
