use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::{Client, RequestBuilder, header};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::form::Form;
use crate::settings::Settings;

const REQUEST_TIMEOUT: Duration = Duration::from_mins(4);

pub struct Aws {
    pub(super) http: Client,
    pub(super) endpoint: String,
    region: String,
}

/// An answer with an error status.
#[derive(Debug, Default, Deserialize, thiserror::Error)]
#[error("{code}: {message}")]
#[serde(default)]
struct ApiError {
    #[serde(rename = "Code", alias = "__type")]
    code: String,
    #[serde(alias = "Message")]
    message: String,
}

impl ApiError {
    fn read(body: &str) -> Self {
        let in_xml = || {
            let element = &body[body.find("<Error>")?..];
            quick_xml::de::from_str(element).ok()
        };
        let read = serde_json::from_str(body).ok().or_else(in_xml);
        read.unwrap_or_else(|| Self { code: "Unknown".into(), message: body.into() })
    }
}

/// Turns a refusal whose code contains `code` into `None`.
pub(super) fn ignore_error<T>(answer: Result<T>, code: &str) -> Result<Option<T>> {
    match answer {
        Err(error) if error.downcast_ref().is_some_and(|it: &ApiError| it.code.contains(code)) => {
            Ok(None)
        }
        answer => answer.map(Some),
    }
}

/// An EC2 list.
#[derive(Debug, Deserialize)]
pub(super) struct Items<T> {
    #[serde(default = "Vec::new")]
    pub(super) item: Vec<T>,
}

impl<T> Default for Items<T> {
    fn default() -> Self {
        Self { item: Vec::new() }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    #[serde(
        default = "Items::default",
        alias = "instanceTypeSet",
        alias = "instanceTypeOfferingSet",
        alias = "subnetSet",
        alias = "securityGroupInfo",
        alias = "imagesSet",
        alias = "launchTemplates",
        alias = "reservationSet"
    )]
    list: Items<T>,
    #[serde(default)]
    next_token: String,
}

impl Aws {
    pub fn new(settings: &Settings) -> Result<Self> {
        let http =
            Client::builder().no_proxy().tls_certs_only([]).timeout(REQUEST_TIMEOUT).build()?;
        let endpoint = settings.aws_endpoint.trim_end_matches('/').to_owned();
        Ok(Self { http, endpoint, region: settings.region.clone() })
    }

    pub(super) async fn ec2(&self, action: &str, form: Form) -> Result<String> {
        self.post_form("ec2", "2016-11-15", action, form).await
    }

    pub(super) async fn iam(&self, action: &str, form: Form) -> Result<String> {
        self.post_form("iam", "2010-05-08", action, form).await
    }

    /// All pages of an EC2 listing.
    pub(super) async fn describe<T: DeserializeOwned>(
        &self,
        action: &str,
        form: Form,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let mut request = form.clone();
        loop {
            let page: Page<T> = read_xml(action, &self.ec2(action, request).await?)?;
            all.extend(page.list.item);
            if page.next_token.is_empty() {
                return Ok(all);
            }
            request = form.clone().with("NextToken", page.next_token);
        }
    }

    async fn post_form(
        &self,
        service: &str,
        version: &str,
        action: &str,
        form: Form,
    ) -> Result<String> {
        let form = form.with("Action", action).with("Version", version);
        self.send(service, self.http.post(&self.endpoint).form(&form))
            .await
            .context(action.to_owned())
    }

    pub(super) async fn post_json<T: DeserializeOwned>(
        &self,
        service: &str,
        action: &str,
        input: Value,
    ) -> Result<T> {
        let version = if service == "sqs" { "1.0" } else { "1.1" };
        let request = (self.http.post(&self.endpoint))
            .header("x-amz-target", format!("Amazon{}.{action}", service.to_uppercase()))
            .header(header::CONTENT_TYPE, format!("application/x-amz-json-{version}"))
            .body(input.to_string());
        let body = self.send(service, request).await.context(action.to_owned())?;
        let body = if body.is_empty() { "{}" } else { &body };
        serde_json::from_str(body).with_context(|| format!("reading the answer to {action}"))
    }

    pub(super) async fn send(&self, service: &str, request: RequestBuilder) -> Result<String> {
        let scope = format!("reference/20000101/{}/{service}/aws4_request", self.region);
        let authorization =
            format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0");
        let response = request.header(header::AUTHORIZATION, authorization).send().await?;
        let accepted = response.status().is_success();
        let body = response.text().await?;
        if accepted { Ok(body) } else { Err(ApiError::read(&body).into()) }
    }
}

pub(super) fn read_xml<T: DeserializeOwned>(action: &str, body: &str) -> Result<T> {
    quick_xml::de::from_str(body).with_context(|| format!("reading the answer to {action}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_read_in_each_protocol() {
        let error = "<Error><Code>Gone</Code><Message>no</Message></Error>";
        for body in [
            &format!("<Response><Errors>{error}</Errors><RequestID>1</RequestID></Response>"),
            &format!("<ErrorResponse>{error}</ErrorResponse>"),
            r#"{"__type": "Gone", "message": "no"}"#,
        ] {
            assert_eq!(ApiError::read(body).to_string(), "Gone: no");
        }
    }
}
