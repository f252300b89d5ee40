use serde::Serialize;

use crate::model::Labels;

/// The parameters of an EC2 or IAM call.
#[derive(Clone, Default, Hash, Serialize)]
#[serde(transparent)]
pub struct Form {
    pairs: Vec<(String, String)>,
    #[serde(skip)]
    filters: usize,
}

impl Form {
    pub fn of(key: &str, value: impl ToString) -> Self {
        Self::default().with(key, value)
    }

    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.pairs.push((key.to_owned(), value.to_string()));
        self
    }

    pub fn list(self, key: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        (1..).zip(values).fold(self, |form, (n, value)| form.with(&format!("{key}.{n}"), value))
    }

    pub fn filter(mut self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        self.filters += 1;
        let key = format!("Filter.{}", self.filters);
        self.with(&format!("{key}.Name"), name).list(&format!("{key}.Value"), values)
    }

    /// A value of `*` matches any.
    pub fn tag_filters(self, tags: &Labels) -> Self {
        tags.iter().fold(self, |form, (key, value)| match value.as_str() {
            "*" => form.filter("tag-key", [key]),
            _ => form.filter(&format!("tag:{key}"), [value]),
        })
    }

    pub fn tags(self, list: &str, tags: &Labels) -> Self {
        (1..).zip(tags).fold(self, |form, (n, (key, value))| {
            form.with(&format!("{list}.{n}.Key"), key).with(&format!("{list}.{n}.Value"), value)
        })
    }

    pub fn tags_for(self, resource: &str, tags: &Labels) -> Self {
        self.with("TagSpecification.1.ResourceType", resource).tags("TagSpecification.1.Tag", tags)
    }
}
