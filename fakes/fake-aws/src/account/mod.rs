//! What the account holds, and how that changes. Nothing here knows a wire format.

mod boot;
mod catalogue;
pub mod clusters;
pub mod identities;
pub mod images;
mod instances;
pub mod keys;
mod lifecycle;
mod mirror;
pub mod network;
mod queue;
mod templates;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use futures::{FutureExt, future::BoxFuture};
use jiff::Timestamp;
use plumbline_fault_board::{FaultBoard, TriggeredFault};
use plumbline_history::{Event, Fault, InstanceId, Recorder};

pub use boot::JoinFailure;
pub use catalogue::{
    Accelerator, InstanceRange, InstanceType, PRICE_SOURCE, ZONES, Zone, offered_types,
};
use clusters::Cluster;
pub use instances::{Host, Instances, Launch, StateReason};
pub use templates::{Template, TemplateData, Volume};

use crate::{Machine, Settings, wire::Reply};

/// The tag by which a node class picks other subnets, security groups or images than the usual.
const VARIANT_TAG: &str = "plumbline.test/variant";

pub type Tags = BTreeMap<String, String>;

pub struct Account {
    pub settings: Arc<Settings>,
    pub recorder: Recorder,
    pub faults: FaultBoard,
    pub extra_tags: Tags,
    pub network: network::Network,
    pub images: images::Images,
    pub identities: identities::Identities,
    pub cluster: Cluster,
    pub other_cluster: Cluster,
    pub templates: BTreeMap<String, Template>,
    pub instances: Instances,
    pub queue: queue::Queue,
    /// The zone that the cluster is shifted away from, and since when.
    pub zonal_shift: Option<(Zone, Timestamp)>,
    /// By client token.
    pub replies_by_token: HashMap<String, CachedReply>,
    pub outbox: Outbox,
    /// Set once it stands in for a user's account.
    pub mirror: Option<mirror::Mirror>,
}

/// What a change leaves to be done, so that the call that caused it can be recorded first.
#[derive(Default)]
pub struct Outbox {
    pub events: Vec<Event>,
    pub machines: Vec<Machine>,
    pub timers: Vec<Timer>,
    pub fleet: FleetResult,
}

#[derive(Clone, Default)]
pub struct FleetResult {
    pub launched: Vec<InstanceId>,
    /// The first error code of a fleet that launched nothing.
    pub refusal: Option<String>,
}

pub struct Timer {
    pub due: BoxFuture<'static, ()>,
    pub then: Box<dyn FnOnce(&mut Account) + Send>,
}

/// The answer to a call that had a client token.
pub struct CachedReply {
    pub request_hash: u64,
    pub reply: Reply,
    pub fleet: FleetResult,
}

impl Account {
    pub fn new(settings: Arc<Settings>, recorder: Recorder, faults: FaultBoard) -> Self {
        let identities = identities::Identities::new(&settings);
        Self {
            recorder,
            faults,
            extra_tags: settings.extra_tags.clone(),
            network: network::Network::new(&settings),
            images: images::Images::new(settings.minor_version()),
            cluster: Cluster::under_test(&settings, &identities),
            other_cluster: Cluster::other(&settings, &identities),
            identities,
            templates: BTreeMap::new(),
            instances: Instances::default(),
            queue: queue::Queue::default(),
            zonal_shift: None,
            replies_by_token: HashMap::new(),
            outbox: Outbox::default(),
            mirror: None,
            settings,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.recorder.now()
    }

    pub fn after(&mut self, delay: Duration, then: impl FnOnce(&mut Self) + Send + 'static) {
        self.when(async move { tokio::time::sleep(delay).await }, then);
    }

    fn when(
        &mut self,
        due: impl Future<Output = ()> + Send + 'static,
        then: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        self.outbox.timers.push(Timer { due: due.boxed(), then: Box::new(then) });
    }

    /// Offers an occasion to a fault that has no parameters.
    fn trigger(&self, target: &str, fault: &Fault) -> Option<TriggeredFault<()>> {
        self.faults.trigger(target, |active| (active == fault).then_some(()))
    }
}

/// Such as `i-0123456789abcdef0`.
pub fn random_id(prefix: &str) -> String {
    format!("{prefix}-0{:016x}", fastrand::u64(..))
}

/// The id of something that every account starts with, which a scenario can therefore name.
pub fn fixed_id(prefix: &str, number: usize) -> String {
    format!("{prefix}-{number:017}")
}
