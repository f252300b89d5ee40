use std::fmt;

use plumbline_settings::suggestion;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::manifests::{Kind, ObjectId};

/// An object that an earlier step gave: `web`, `shop/web`, `Deployment/web` or `Deployment/shop/web`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Name(String);

/// What a name has to stand for.
#[derive(Clone, Copy)]
pub enum Role {
    Any,
    Pool,
    PoolOrClass,
    Workload,
}

impl Name {
    pub fn among<'a>(
        &self,
        known: impl IntoIterator<Item = &'a ObjectId>,
        role: Role,
    ) -> Result<&'a ObjectId, String> {
        let known = Vec::from_iter(known.into_iter().filter(|id| role.suits(id.kind)));
        match Vec::from_iter(known.iter().filter(|id| self.matches(id)))[..] {
            [only] => Ok(only),
            [] if known.is_empty() => {
                Err(format!("no step before this applies `{self}`; apply it first"))
            }
            [] => {
                let names = Vec::from_iter(known.iter().map(ToString::to_string));
                let hint = suggestion(&self.0, names.iter().map(String::as_str));
                Err(format!("no step before this applies `{self}`; {hint}"))
            }
            [first, second, ..] => {
                Err(format!("`{self}` could be `{first}` or `{second}`; write one of those"))
            }
        }
    }

    fn matches(&self, id: &ObjectId) -> bool {
        let is_kind = |word| Kind::named(word) == Some(id.kind);
        let is_namespace = |word| id.namespace.as_deref() == Some(word);
        match Vec::from_iter(self.0.split('/'))[..] {
            [name] => name == id.name,
            [first, name] => name == id.name && (is_kind(first) || is_namespace(first)),
            [kind, namespace, name] => name == id.name && is_kind(kind) && is_namespace(namespace),
            _ => false,
        }
    }
}

impl Role {
    fn suits(self, kind: Kind) -> bool {
        match self {
            Self::Any => true,
            Self::Pool => kind == Kind::NodePool,
            Self::PoolOrClass => matches!(kind, Kind::NodePool | Kind::NodeClass),
            Self::Workload => matches!(kind, Kind::Deployment | Kind::StatefulSet | Kind::Pod),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
