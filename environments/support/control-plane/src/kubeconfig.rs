use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

/// The text of a kubeconfig for one server and one bearer token.
pub fn kubeconfig(url: &str, ca_pem: &str, token: &str) -> String {
    let authority = BASE64_STANDARD.encode(ca_pem);
    let name = "plumbline";
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": {"server": url, "certificate-authority-data": authority}}],
        "users": [{"name": name, "user": {"token": token}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    })
    .to_string()
}
