//! Reads a few fields from a body. client-go speaks protobuf for built-in kinds, and JSON for others.

use prost::Message;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};

// The tags are those in the `generated.proto` files of apimachinery and policy/v1.

/// `runtime.Unknown`, which wraps every protobuf body.
#[derive(Message)]
struct Envelope {
    #[prost(bytes, tag = "2")]
    raw: Vec<u8>,
}

#[derive(Message, Deserialize)]
struct Object {
    #[prost(message, tag = "1")]
    metadata: Option<Metadata>,
}

#[derive(Message, Deserialize)]
struct Metadata {
    #[prost(string, optional, tag = "1")]
    name: Option<String>,
}

#[derive(Message, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Eviction {
    #[prost(message, tag = "2")]
    delete_options: Option<DeleteOptions>,
}

#[derive(Message, Deserialize)]
pub(crate) struct DeleteOptions {
    #[prost(int64, optional, tag = "1")]
    #[serde(rename = "gracePeriodSeconds")]
    pub grace_seconds: Option<i64>,
    #[prost(string, repeated, tag = "5")]
    #[serde(rename = "dryRun", default, deserialize_with = "null_as_empty")]
    pub dry_run: Vec<String>,
}

#[derive(Message, Deserialize)]
struct Status {
    #[prost(string, optional, tag = "3")]
    message: Option<String>,
}

pub(crate) fn object_name(body: &[u8]) -> Option<String> {
    decode::<Object>(body)?.metadata?.name.filter(|name| !name.is_empty())
}

pub(crate) fn deletion_options(body: &[u8]) -> DeleteOptions {
    decode(body).unwrap_or_default()
}

pub(crate) fn eviction_options(body: &[u8]) -> DeleteOptions {
    decode::<Eviction>(body).and_then(|it| it.delete_options).unwrap_or_default()
}

pub(crate) fn status_message(body: &[u8]) -> Option<String> {
    decode::<Status>(body)?.message
}

fn decode<T: Message + Default + DeserializeOwned>(body: &[u8]) -> Option<T> {
    match body.strip_prefix(b"k8s\0") {
        Some(protobuf) => T::decode(&*Envelope::decode(protobuf).ok()?.raw).ok(),
        None => serde_json::from_slice(body).ok(),
    }
}

fn null_as_empty<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<String>, D::Error> {
    Option::deserialize(list).map(Option::unwrap_or_default)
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
        assert_eq!(
            deletion_options(br#"{"gracePeriodSeconds":0,"dryRun":null}"#).grace_seconds,
            Some(0)
        );
        assert_eq!(deletion_options(b"").grace_seconds, None);
    }

    #[test]
    fn a_dry_run_can_be_asked_for_in_the_body() {
        assert_eq!(deletion_options(b"k8s\0\x12\x05\x2a\x03All").dry_run, ["All"]);
        assert_eq!(eviction_options(br#"{"deleteOptions":{"dryRun":["All"]}}"#).dry_run, ["All"]);
        assert!(eviction_options(EVICTION).dry_run.is_empty());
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
