use jiff::Timestamp;
use plumbline_history::InstanceState;

use super::{
    Listing, Outcome,
    instances::{named_instances, state_xml, visible},
    one,
};
use crate::{
    account::{Account, Host},
    wire::{Params, Xml},
};

#[derive(Clone, Copy)]
enum Check {
    Passed,
    FailedSince(Timestamp),
    NotApplicable,
}

impl Check {
    fn of_system(host: &Host) -> Self {
        match host.instance.state {
            InstanceState::Running => Self::Passed,
            _ => Self::NotApplicable,
        }
    }

    fn of_instance(host: &Host) -> Self {
        match (Self::of_system(host), host.impaired_since) {
            (Self::Passed, Some(since)) => Self::FailedSince(since),
            (check, _) => check,
        }
    }

    fn summary(self) -> &'static str {
        match self {
            Self::Passed => "ok",
            Self::FailedSince(_) => "impaired",
            Self::NotApplicable => "not-applicable",
        }
    }

    fn xml(self) -> Xml {
        let reachability = |status| Xml::new().text("name", "reachability").text("status", status);
        let details = match self {
            Self::Passed => Some(reachability("passed")),
            Self::FailedSince(since) => Some(reachability("failed").time("impairedSince", since)),
            Self::NotApplicable => None,
        };
        Xml::new().text("status", self.summary()).items("details", details)
    }
}

pub fn describe(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<Host> {
        set: "instanceStatusSet",
        id: |it| it.instance.id.0.clone(),
        by_id: None,
        tags: None,
        fields: &[
            ("instance-status.status", |it| one(Check::of_instance(it).summary())),
            ("system-status.status", |it| one(Check::of_system(it).summary())),
            // No instance has a scheduled event here.
            ("event.code", |_| Vec::new()),
        ],
    };
    // An instance that is asked for and not running is left out, which is no error.
    let asked = named_instances(params);
    asked.iter().try_for_each(|id| visible(account, id).map(drop))?;
    let in_any_state = params.flag("IncludeAllInstances");
    let hosts = (account.instances.iter())
        .filter(|it| it.is_visible() && (asked.is_empty() || asked.contains(&it.instance.id)))
        .filter(|it| in_any_state || it.instance.state == InstanceState::Running);
    listing.answer(params, hosts, |host| {
        Xml::new()
            .text("instanceId", &host.instance.id)
            .text("availabilityZone", &host.instance.offering.zone)
            .child("instanceState", state_xml(host.instance.state))
            .child("instanceStatus", Check::of_instance(host).xml())
            .child("systemStatus", Check::of_system(host).xml())
    })
}
