use http::{HeaderMap, Method, header::AUTHORIZATION, request::Parts};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{ApiError, Params};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Ec2,
    /// A form in and XML out: IAM, STS, CloudFormation.
    Query,
    /// The action is in `X-Amz-Target`: SQS, SSM, pricing.
    Json,
    /// The action is the method and the path: EKS, FIS.
    Rest,
}

/// One request to AWS.
#[derive(Clone, Debug)]
pub struct Call {
    /// The name in the credential scope, such as `ec2`. It is empty if the request is not signed.
    pub service: String,
    /// Such as `CreateFleet`. A REST call that has no name here is known as `GET /some/path`.
    pub action: String,
    pub protocol: Protocol,
    pub method: Method,
    pub path: String,
    pub headers: HeaderMap,
    /// The form, or else the query string.
    pub params: Params,
    /// The body, or null if that is not JSON.
    pub json: Value,
}

impl Call {
    /// A call to EC2 or another service that takes a form.
    pub fn form(service: &str, action: &str, params: &[(&str, &str)]) -> Self {
        Self {
            service: service.into(),
            action: action.into(),
            protocol: form_protocol(service),
            method: Method::POST,
            path: "/".into(),
            headers: HeaderMap::new(),
            params: params.iter().copied().collect(),
            json: Value::Null,
        }
    }

    pub(crate) fn read(head: Parts, body: &[u8]) -> Self {
        let header = |name: &str| head.headers.get(name).and_then(|value| value.to_str().ok());
        let is_form = header("content-type").is_some_and(|kind| kind.contains("urlencoded"));
        let query = head.uri.query().unwrap_or_default().as_bytes();
        let params = Params::parse(if is_form { body } else { query });
        let credential = header(AUTHORIZATION.as_str()).or(params.text("X-Amz-Credential"));
        let service = credential.and_then(signed_service).unwrap_or_default().to_owned();
        let path = head.uri.path().to_owned();
        let (protocol, action) = match (header("x-amz-target"), params.text("Action")) {
            (Some(target), _) => {
                (Protocol::Json, target.rsplit('.').next().unwrap_or(target).into())
            }
            (None, Some(action)) => (form_protocol(&service), action.into()),
            (None, None) => (Protocol::Rest, rest_action(&service, &head.method, &path)),
        };
        let json = serde_json::from_slice(body).unwrap_or_default();
        let Parts { method, headers, .. } = head;
        Self { service, action, protocol, method, path, headers, params, json }
    }

    /// One part of the path, counted from 0 and decoded. It is empty if the path is shorter.
    pub fn segment(&self, index: usize) -> String {
        let segment = self.path.split('/').nth(index + 1).unwrap_or_default();
        percent_decode_str(segment).decode_utf8_lossy().into_owned()
    }

    pub fn is_dry_run(&self) -> bool {
        self.params.flag("DryRun")
    }

    /// The JSON body as a type.
    pub fn input<T: DeserializeOwned>(&self) -> Result<T, ApiError> {
        T::deserialize(&self.json).map_err(|error| ApiError::new("ValidationException", error))
    }
}

fn form_protocol(service: &str) -> Protocol {
    if service == "ec2" { Protocol::Ec2 } else { Protocol::Query }
}

/// A credential reads `<key>/<date>/<region>/<service>/aws4_request`.
fn signed_service(credential: &str) -> Option<&str> {
    credential.split_once("/aws4_request")?.0.rsplit('/').next()
}

fn rest_action(service: &str, method: &Method, path: &str) -> String {
    let segments: Vec<_> = path.split('/').skip(1).collect();
    match (service, method.as_str(), segments.as_slice()) {
        ("eks", "GET", ["clusters"]) => "ListClusters".into(),
        ("eks", "GET", ["clusters", _]) => "DescribeCluster".into(),
        ("eks", "GET", ["clusters", _, "access-entries"]) => "ListAccessEntries".into(),
        ("eks", "GET", ["clusters", _, "access-entries", _]) => "DescribeAccessEntry".into(),
        ("arc-zonal-shift", "GET", ["managedresources", _]) => "GetManagedResource".into(),
        _ => format!("{method} {path}"),
    }
}
