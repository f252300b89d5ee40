//! Reads a few fields from a body. client-go speaks protobuf for built-in kinds, and JSON for others.

use serde::Deserialize;

use crate::protobuf;

const PROTOBUF_MAGIC: &[u8] = b"k8s\0";
// Field numbers, from the `generated.proto` files of apimachinery and policy/v1.
const ENVELOPE_CONTENT: u64 = 2;
const OBJECT_METADATA: u64 = 1;
const METADATA_NAME: u64 = 1;
const EVICTION_OPTIONS: u64 = 2;
const OPTIONS_GRACE: u64 = 1;
const OPTIONS_DRY_RUN: u64 = 5;
const STATUS_MESSAGE: u64 = 3;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Json {
    metadata: Option<Metadata>,
    grace_period_seconds: Option<i64>,
    dry_run: Option<Vec<String>>,
    delete_options: Option<Box<Json>>,
    message: Option<String>,
}

#[derive(Deserialize)]
struct Metadata {
    name: Option<String>,
}

#[derive(Default)]
pub(crate) struct DeleteOptions {
    pub grace_seconds: Option<i64>,
    pub dry_run: bool,
}

impl DeleteOptions {
    fn from_protobuf(options: &[u8]) -> Self {
        Self {
            grace_seconds: protobuf::field(options, &[OPTIONS_GRACE]).and_then(protobuf::integer),
            dry_run: protobuf::field(options, &[OPTIONS_DRY_RUN]).is_some(),
        }
    }

    fn from_json(options: &Json) -> Self {
        Self {
            grace_seconds: options.grace_period_seconds,
            dry_run: options.dry_run.as_ref().is_some_and(|stages| !stages.is_empty()),
        }
    }
}

pub(crate) fn object_name(body: &[u8]) -> Option<String> {
    let name = match protobuf_content(body) {
        Some(object) => text(protobuf::field(object, &[OBJECT_METADATA, METADATA_NAME])?),
        None => json(body).metadata?.name?,
    };
    Some(name).filter(|name| !name.is_empty())
}

pub(crate) fn deletion_options(body: &[u8]) -> DeleteOptions {
    match protobuf_content(body) {
        Some(options) => DeleteOptions::from_protobuf(options),
        None => DeleteOptions::from_json(&json(body)),
    }
}

pub(crate) fn eviction_options(body: &[u8]) -> DeleteOptions {
    let options = match protobuf_content(body) {
        Some(eviction) => {
            protobuf::field(eviction, &[EVICTION_OPTIONS]).map(DeleteOptions::from_protobuf)
        }
        None => json(body).delete_options.as_deref().map(DeleteOptions::from_json),
    };
    options.unwrap_or_default()
}

pub(crate) fn status_message(body: &[u8]) -> Option<String> {
    match protobuf_content(body) {
        Some(status) => protobuf::field(status, &[STATUS_MESSAGE]).map(text),
        None => json(body).message,
    }
}

fn protobuf_content(body: &[u8]) -> Option<&[u8]> {
    protobuf::field(body.strip_prefix(PROTOBUF_MAGIC)?, &[ENVELOPE_CONTENT])
}

fn json(body: &[u8]) -> Json {
    serde_json::from_slice(body).unwrap_or_default()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An Eviction of `web` with a grace period of 300 s.
    const EVICTION: &[u8] =
        b"k8s\0\x0a\x15\x0a\x09policy/v1\x12\x08Eviction\x12\x0c\x0a\x05\x0a\x03web\x12\x03\x08\xac\x02";

    #[test]
    fn an_eviction_reads_the_same_in_both_encodings() {
        let json = br#"{"metadata":{"name":"web"},"deleteOptions":{"gracePeriodSeconds":300}}"#;
        for body in [EVICTION, json] {
            assert_eq!(object_name(body).as_deref(), Some("web"));
            assert_eq!(eviction_options(body).grace_seconds, Some(300));
        }
    }

    #[test]
    fn a_grace_period_of_zero_differs_from_none() {
        assert_eq!(deletion_options(b"k8s\0\x12\x02\x08\x00").grace_seconds, Some(0));
        assert_eq!(deletion_options(b"k8s\0\x12\x0c\x22\x0aBackground").grace_seconds, None);
        assert_eq!(deletion_options(br#"{"gracePeriodSeconds":0}"#).grace_seconds, Some(0));
        assert_eq!(deletion_options(b"").grace_seconds, None);
    }

    #[test]
    fn a_dry_run_can_be_asked_for_in_the_body() {
        assert!(deletion_options(b"k8s\0\x12\x05\x2a\x03All").dry_run);
        assert!(eviction_options(br#"{"deleteOptions":{"dryRun":["All"]}}"#).dry_run);
        assert!(!eviction_options(EVICTION).dry_run);
    }

    #[test]
    fn a_name_that_is_yet_to_be_generated_is_none() {
        assert_eq!(object_name(b"k8s\0\x12\x08\x0a\x06\x0a\x00\x12\x02a-"), None);
        assert_eq!(object_name(br#"{"metadata":{"generateName":"a-"}}"#), None);
    }

    #[test]
    fn a_body_cut_short_gives_nothing() {
        for length in 0..EVICTION.len() {
            assert_eq!(eviction_options(&EVICTION[..length]).grace_seconds, None);
        }
    }
}
