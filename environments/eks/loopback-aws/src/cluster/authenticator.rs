//! The webhook by which the API server checks an EKS token. It computes the signature itself, so
//! that it shares no code with the signer.

use std::net::Ipv4Addr;

use anyhow::Result;
use aws_lc_rs::{digest, hmac};
use axum::{Json, Router, routing::post};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::Offset};
use plumbline_fake_aws::wire::Params;
use plumbline_process::TempFolder;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::SECRET_KEY;

const HOST: &str = "sts.us-east-1.amazonaws.com";
const LIFETIME: SignedDuration = SignedDuration::from_mins(15);

pub(super) struct Authenticator {
    /// For kube-apiserver.
    pub flag: String,
    _server: AbortOnDropHandle<std::io::Result<()>>,
    _folder: TempFolder,
}

impl Authenticator {
    pub async fn start(cluster: &str) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let server = format!("http://{}", listener.local_addr()?);
        let config = json!({
            "clusters": [{"name": "it", "cluster": {"server": server}}],
            "contexts": [{"name": "it", "context": {"cluster": "it"}}],
            "current-context": "it",
        });
        let folder = TempFolder::new()?;
        let path = folder.write("webhook", config.to_string())?;
        let cluster = cluster.to_owned();
        let review = move |Json(review)| async move { Json(reviewed(review, &cluster)) };
        let serving = axum::serve(listener, Router::new().route("/", post(review))).into_future();
        Ok(Self {
            flag: format!("--authentication-token-webhook-config-file={}", path.display()),
            _server: AbortOnDropHandle::new(tokio::spawn(serving)),
            _folder: folder,
        })
    }
}

fn reviewed(mut review: Value, cluster: &str) -> Value {
    let token = review["spec"]["token"].as_str().unwrap_or_default();
    let authenticated = is_valid(token, cluster, Timestamp::now()).unwrap_or(false);
    let user = json!({"username": "runner", "groups": ["system:masters"]});
    review["status"] = json!({"authenticated": authenticated, "user": user});
    review
}

fn is_valid(token: &str, cluster: &str, now: Timestamp) -> Option<bool> {
    let url = BASE64_URL_SAFE_NO_PAD.decode(token.strip_prefix("k8s-aws-v1.")?).ok()?;
    let query = str::from_utf8(&url).ok()?.strip_prefix(&format!("https://{HOST}/?"))?;
    let params = Params::parse(query.as_bytes());
    let date = params.text("X-Amz-Date")?;
    let signed = Offset::UTC.to_timestamp(DateTime::strptime("%Y%m%dT%H%M%SZ", date).ok()?).ok()?;
    let (_, scope) = params.text("X-Amz-Credential")?.split_once('/')?;
    Some(
        params.text("Action")? == "GetCallerIdentity"
            && now.duration_since(signed) < LIFETIME
            && params.text("X-Amz-Signature")? == signature(query, cluster, date, scope),
    )
}

fn signature(query: &str, cluster: &str, date: &str, scope: &str) -> String {
    let hash = |text: &str| hex::encode(digest::digest(&digest::SHA256, text.as_bytes()));
    let sign = |key: Vec<u8>, text: &str| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().to_vec()
    };
    let mut pairs: Vec<_> =
        query.split('&').filter(|it| !it.starts_with("X-Amz-Signature=")).collect();
    pairs.sort();
    let headers = format!("host:{HOST}\nx-k8s-aws-id:{cluster}\n\nhost;x-k8s-aws-id");
    let request = format!("GET\n/\n{}\n{headers}\n{}", pairs.join("&"), hash(""));
    let key = scope.split('/').fold(format!("AWS4{SECRET_KEY}").into_bytes(), sign);
    hex::encode(sign(key, &format!("AWS4-HMAC-SHA256\n{date}\n{scope}\n{}", hash(&request))))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Presigned by botocore for the cluster `demo`.
    const QUERY: &str = "Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Algorithm=AWS4-HMAC-SHA256\
        &X-Amz-Credential=runner%2F20260101%2Fus-east-1%2Fsts%2Faws4_request\
        &X-Amz-Date=20260101T000000Z&X-Amz-Expires=60&X-Amz-SignedHeaders=host%3Bx-k8s-aws-id\
        &X-Amz-Signature=53442d4fdb79543a1c6dedcfddbec49962e8d64bdb48369cb62681e1e2ba889f";

    #[test]
    fn a_token_serves_one_cluster_for_a_quarter_of_an_hour() {
        let url = BASE64_URL_SAFE_NO_PAD.encode(format!("https://{HOST}/?{QUERY}"));
        let check = |cluster, time: &str| {
            is_valid(&format!("k8s-aws-v1.{url}"), cluster, time.parse().unwrap())
        };
        assert_eq!(check("demo", "2026-01-01T00:14:00Z"), Some(true));
        assert_eq!(check("demo", "2026-01-01T00:15:00Z"), Some(false));
        assert_eq!(check("other", "2026-01-01T00:14:00Z"), Some(false));
    }
}
