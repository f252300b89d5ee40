use std::fmt::Display;

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode, header::CONTENT_TYPE};
use http_body_util::Full;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Call, Protocol, Xml};

const UNIMPLEMENTED: &str = "NotImplementedByFake";

pub type Answer = Result<Reply, ApiError>;

/// The members of a successful reply. The envelope is added to suit the call's protocol.
#[derive(Clone, Debug)]
pub enum Reply {
    Xml(Xml),
    Json(Value),
}

impl From<Xml> for Reply {
    fn from(xml: Xml) -> Self {
        Self::Xml(xml)
    }
}

impl From<Value> for Reply {
    fn from(json: Value) -> Self {
        Self::Json(json)
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct ApiError {
    pub status: u16,
    pub code: String,
    pub message: String,
}

impl ApiError {
    /// With HTTP status 400.
    pub fn new(code: &str, message: impl Display) -> Self {
        Self { status: 400, code: code.into(), message: message.to_string() }
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// Something that AWS may well answer, and the fake cannot. No SDK retries it.
    pub fn unimplemented(what: impl Display) -> Self {
        Self::new(UNIMPLEMENTED, format_args!("the fake AWS does not implement {what}"))
    }

    pub fn missing(parameter: &str) -> Self {
        Self::new("MissingParameter", format_args!("The request must contain {parameter}"))
    }

    pub fn invalid(parameter: &str, value: &str) -> Self {
        let message = format!("Value ({value}) for parameter {parameter} is invalid");
        Self::new("InvalidParameterValue", message)
    }

    pub fn is_unimplemented(&self) -> bool {
        self.code == UNIMPLEMENTED
    }
}

impl Call {
    pub(crate) fn response(&self, answer: Answer) -> Response<Full<Bytes>> {
        let request_id = Uuid::new_v4().to_string();
        let mut headers = vec![("x-amzn-requestid", request_id.clone())];
        let (status, document) = match answer {
            Ok(Reply::Xml(members)) => (200, self.envelope(members, &request_id).into()),
            Ok(json) => (200, json),
            Err(error) => {
                headers.extend(self.error_headers(&error));
                (error.status, self.error_document(&error, &request_id))
            }
        };
        let (content_type, body) = match document {
            Reply::Xml(xml) => ("text/xml;charset=UTF-8", xml.to_string()),
            Reply::Json(json) => (self.json_content_type(), json.to_string()),
        };
        let mut response = Response::new(Full::from(body));
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST);
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        for (name, value) in headers {
            if let Ok(value) = value.try_into() {
                response.headers_mut().insert(name, value);
            }
        }
        response
    }

    fn envelope(&self, members: Xml, request_id: &str) -> Xml {
        let content = match self.protocol {
            Protocol::Ec2 => members.text("requestId", request_id),
            _ => Xml::new()
                .child(&format!("{}Result", self.action), members)
                .child("ResponseMetadata", Xml::new().text("RequestId", request_id)),
        };
        Xml::new().child(&format!("{}Response", self.action), content)
    }

    fn error_document(&self, error: &ApiError, request_id: &str) -> Reply {
        let details = Xml::new().text("Code", &error.code).text("Message", &error.message);
        match self.protocol {
            Protocol::Ec2 => {
                let errors = Xml::new().child("Errors", Xml::new().child("Error", details));
                Xml::new().child("Response", errors.text("RequestID", request_id)).into()
            }
            Protocol::Query => {
                let party = if error.status < 500 { "Sender" } else { "Receiver" };
                let content = Xml::new().child("Error", details.text("Type", party));
                Xml::new().child("ErrorResponse", content.text("RequestId", request_id)).into()
            }
            Protocol::Json | Protocol::Rest => {
                json!({"__type": error.code, "message": error.message}).into()
            }
        }
    }

    fn error_headers(&self, error: &ApiError) -> Option<(&'static str, String)> {
        match (self.protocol, self.service.as_str(), error.code.as_str()) {
            (Protocol::Rest, _, code) => Some(("x-amzn-errortype", code.into())),
            (_, "sqs", "QueueDoesNotExist") => Some((
                "x-amzn-query-error",
                "AWS.SimpleQueueService.NonExistentQueue;Sender".into(),
            )),
            (_, "sqs", code) => Some(("x-amzn-query-error", format!("{code};Sender"))),
            _ => None,
        }
    }

    fn json_content_type(&self) -> &'static str {
        match (self.protocol, self.service.as_str()) {
            (Protocol::Json, "sqs") => "application/x-amz-json-1.0",
            (Protocol::Json, _) => "application/x-amz-json-1.1",
            _ => "application/json",
        }
    }
}
