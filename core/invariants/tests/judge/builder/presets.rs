//! How most histories begin, and parts that they share.

use super::*;

/// A run in which `a` is initialized by second 5, and has the pod `web`.
pub fn one_node() -> Builder {
    live().join("a").run("web", "a")
}

/// `a` drifts at second 30. At 40 a command picks it, and creates `b`.
pub fn replacing() -> Builder {
    let builder = one_node().at(30).mark("a", Conditions::DRIFTED);
    builder.at(40).pick("a", DisruptionReason::Drifted, &["b"])
}

/// The scenario deletes `a` at second 40, and its drain begins.
pub fn draining() -> Builder {
    one_node().at(40).request_deletion("a").begin_drain("a")
}

pub fn offering() -> Offering {
    Offering {
        instance_type: "c5.large".into(),
        zone: "zone-a".into(),
        capacity_type: CapacityType::Spot,
    }
}

pub fn line(claim: &str, fact: Fact) -> LogLine {
    let message = format!("{fact:?}").split([' ', '(']).next().unwrap().to_lowercase();
    LogLine { message, claim: Some(claim.into()), fact: Some(fact), ..LogLine::default() }
}

pub fn set_do_not_disrupt(meta: &mut Meta, value: &str) {
    meta.annotations.insert(keys::DO_NOT_DISRUPT.into(), value.into());
}

pub fn write(verb: Verb, resource: &str, object: &str) -> ApiWrite {
    let (resource, object) = (resource.into(), object.into());
    ApiWrite {
        sent: time(0),
        verb,
        resource,
        object,
        status: 200,
        error: None,
        grace_seconds: None,
        injected: false,
    }
}
