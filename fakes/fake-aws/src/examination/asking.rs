//! Makes a call within the process, and opens its reply.

use plumbline_diagnosis::{Fact, Gap};
use roxmltree::{Document, Node};
use serde_json::{Value, json};

use crate::{
    FakeAws,
    wire::{Call, Params, Reply},
};

impl FakeAws {
    pub(super) fn ec2<T>(
        &self,
        action: &str,
        params: &[(&str, &str)],
        read: impl FnOnce(Element) -> T,
    ) -> Fact<T> {
        self.form("ec2", action, params, read)
    }

    pub(super) fn form<T>(
        &self,
        service: &str,
        action: &str,
        params: &[(&str, &str)],
        read: impl FnOnce(Element) -> T,
    ) -> Fact<T> {
        self.xml(&Call::form(service, action, params), read)
    }

    /// Without `MaxResults`, the first page holds everything.
    pub(super) fn list<T>(
        &self,
        action: &str,
        params: Params,
        read: fn(Element) -> T,
    ) -> Fact<Vec<T>> {
        let call = Call { params, ..Call::form("ec2", action, &[]) };
        self.xml(&call, |reply| reply.all("*/item").into_iter().map(read).collect())
    }

    /// `path` continues `/clusters`.
    pub(super) fn eks(&self, action: &str, path: &str) -> Fact<Value> {
        self.json(&Call { path: format!("/clusters{path}"), ..Call::form("eks", action, &[]) })
    }

    pub(super) fn kms(&self, action: &str, key: &str) -> Fact<Value> {
        self.json(&Call { json: json!({"KeyId": key}), ..Call::form("kms", action, &[]) })
    }

    fn xml<T>(&self, call: &Call, read: impl FnOnce(Element) -> T) -> Fact<T> {
        let Reply::Xml(members) = self.ask(call)? else { return Err(unreadable(call)) };
        let text = format!("<reply>{members}</reply>");
        let document = Document::parse(&text).map_err(|_| unreadable(call))?;
        Ok(read(Element(document.root_element())))
    }

    fn json(&self, call: &Call) -> Fact<Value> {
        let Reply::Json(members) = self.ask(call)? else { return Err(unreadable(call)) };
        Ok(members)
    }

    fn ask(&self, call: &Call) -> Fact<Reply> {
        let action = format!("{}:{}", call.service, call.action);
        self.call(call).map_err(|error| Gap::of_aws_error(&action, &error.code, &error.message))
    }
}

fn unreadable(call: &Call) -> Gap {
    Gap::Failed(format!("the reply to {} cannot be read", call.action))
}

pub fn by_ids(filter: &str, ids: &[impl AsRef<str>]) -> Params {
    let values = ids.iter().zip(1..).map(|(id, n)| (format!("Filter.1.Value.{n}"), id.as_ref()));
    values.chain([("Filter.1.Name".to_owned(), filter)]).collect()
}

/// Its methods take a path such as `groupSet/item`, in which `*` is any name.
#[derive(Clone, Copy)]
pub struct Element<'a, 'text>(Node<'a, 'text>);

impl Element<'_, '_> {
    pub fn all(self, path: &str) -> Vec<Self> {
        path.split('/').fold(vec![self], |parents, name| {
            let children = parents.into_iter().flat_map(|parent| parent.0.children());
            children.filter(|it| name == "*" || it.has_tag_name(name)).map(Self).collect()
        })
    }

    pub fn texts(self, path: &str) -> Vec<String> {
        self.all(path).iter().filter_map(|it| it.0.text()).map(str::to_owned).collect()
    }

    pub fn optional(self, path: &str) -> Option<String> {
        self.texts(path).pop()
    }

    pub fn text(self, path: &str) -> String {
        self.optional(path).unwrap_or_default()
    }

    pub fn flag(self, path: &str) -> bool {
        self.texts(path).iter().any(|text| text == "true")
    }

    pub fn number(self, path: &str) -> Option<i32> {
        self.text(path).parse().ok()
    }
}
