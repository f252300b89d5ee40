use http::{Method, Uri};
use plumbline_history::Verb;

/// What a request asks of which resource, as its method and URL say.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Target {
    pub verb: Verb,
    /// The plural, with any subresource.
    pub resource: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub dry_run: bool,
    pub grace_seconds: Option<i64>,
}

impl Target {
    /// Gives `None` for discovery, health checks and the like.
    pub fn of(method: &Method, uri: &Uri) -> Option<Self> {
        let segments: Vec<_> = uri.path().split('/').filter(|part| !part.is_empty()).collect();
        let (["api", _, path @ ..] | ["apis", _, _, path @ ..]) = &segments[..] else {
            return None;
        };
        let (namespace, path) = match path {
            ["namespaces", _] | ["namespaces", _, "status" | "finalize"] => (None, path),
            ["namespaces", namespace, inside @ ..] => (Some(*namespace), inside),
            _ => (None, path),
        };
        let (resource, name) = match path {
            [] => return None,
            [plural] => (plural.to_string(), None),
            [plural, name] => (plural.to_string(), Some(*name)),
            [plural, name, subresource, ..] => (format!("{plural}/{subresource}"), Some(*name)),
        };
        let parameter = |wanted: &str| {
            let mut parameters = form_urlencoded::parse(uri.query()?.as_bytes());
            parameters.find_map(|(key, value)| (key == wanted).then_some(value))
        };
        let verb = match *method {
            Method::GET if matches!(parameter("watch").as_deref(), Some("true" | "1")) => {
                Verb::Watch
            }
            Method::GET if name.is_some() => Verb::Get,
            Method::GET => Verb::List,
            Method::POST => Verb::Create,
            Method::PUT => Verb::Update,
            Method::PATCH => Verb::Patch,
            Method::DELETE => Verb::Delete,
            _ => return None,
        };
        Some(Self {
            verb,
            resource,
            namespace: namespace.map(str::to_owned),
            name: name.map(str::to_owned),
            dry_run: parameter("dryRun").is_some(),
            grace_seconds: parameter("gracePeriodSeconds").and_then(|seconds| seconds.parse().ok()),
        })
    }

    pub fn is_write(&self) -> bool {
        !matches!(self.verb, Verb::Get | Verb::List | Verb::Watch)
    }

    /// `namespace/name` or `name`; empty without a name.
    pub fn object(&self) -> String {
        match (&self.namespace, &self.name) {
            (Some(namespace), Some(name)) => format!("{namespace}/{name}"),
            (_, name) => name.clone().unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(request: &str) -> Option<(Verb, String, String)> {
        let (method, uri) = request.split_once(' ').unwrap();
        let target = Target::of(&method.parse().unwrap(), &uri.parse().unwrap())?;
        Some((target.verb, target.resource.clone(), target.object()))
    }

    #[test]
    fn a_url_names_its_verb_resource_and_object() {
        for (request, verb, resource, object) in [
            ("GET /api/v1/nodes?limit=5", Verb::List, "nodes", ""),
            ("GET /api/v1/pods?resourceVersion=7&watch=true", Verb::Watch, "pods", ""),
            ("GET /api/v1/namespaces/a", Verb::Get, "namespaces", "a"),
            ("PUT /api/v1/namespaces/a/finalize", Verb::Update, "namespaces/finalize", "a"),
            ("POST /api/v1/namespaces/a/pods/b/eviction", Verb::Create, "pods/eviction", "a/b"),
            ("PATCH /apis/k.sh/v1/nodeclaims/c/status", Verb::Patch, "nodeclaims/status", "c"),
            ("DELETE /apis/apps/v1/namespaces/a/deployments/d", Verb::Delete, "deployments", "a/d"),
        ] {
            assert_eq!(read(request), Some((verb, resource.into(), object.into())), "{request}");
        }
    }

    #[test]
    fn discovery_is_no_resource() {
        for request in ["GET /version", "GET /api/v1", "GET /apis", "GET /apis/apps/v1"] {
            assert_eq!(read(request), None, "{request}");
        }
    }
}
