use std::{sync::Arc, time::Duration};

use plumbline_history::*;

/// The history so far, and the state that it leads to.
pub struct View {
    pub history: History,
    pub cluster: Cluster,
    pub lives: Lifecycles,
    /// How long the machine has been starved, in all.
    pub(crate) stalled: Duration,
}

impl View {
    pub(crate) fn new(history: History) -> Self {
        let lives = Lifecycles::new(&history.header);
        Self { lives, cluster: Cluster::default(), history, stalled: Duration::ZERO }
    }

    pub(crate) fn apply(&mut self, record: &Record) {
        if let Event::Stall(length) = record.event {
            self.stalled += length.unsigned_abs();
        }
        self.cluster.apply(&record.event);
        self.lives.apply(self.history.records.len(), record);
        self.history.records.push(record.clone());
    }

    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.history.records.iter().map(|record| &record.event)
    }

    /// The names of all claims that ever existed, oldest first.
    pub fn claims_ever(&self) -> impl Iterator<Item = &str> {
        self.lives.iter().filter_map(|lifecycle| lifecycle.claim.as_deref())
    }

    pub fn live_instances(&self) -> impl Iterator<Item = &Arc<Instance>> {
        self.cluster.instances.values().filter(|it| it.state != InstanceState::Terminated)
    }

    pub fn pods_of<'a>(&'a self, workload: &'a str) -> impl Iterator<Item = &'a Arc<Pod>> {
        self.cluster
            .pods
            .values()
            .filter(move |pod| pod.meta.label(keys::WORKLOAD) == Some(workload))
    }

    /// When a pod of this workload first began to stop.
    pub fn first_stop_of(&self, workload: &str) -> Option<jiff::Timestamp> {
        self.first_stop_record(workload).map(|stop| stop.at)
    }

    #[doc(hidden)]
    pub fn first_stop_record(&self, workload: &str) -> Option<plumbline_history::Moment> {
        let is_stop = |pod: &Change<Pod>| {
            let meta = &pod.object().meta;
            meta.label(keys::WORKLOAD) == Some(workload)
                && (meta.deleting.is_some() || pod.is_gone())
        };
        let record = self.events().position(|it| matches!(it, Event::Pod(pod) if is_stop(pod)))?;
        Some(plumbline_history::Moment { at: self.history.records[record].at, record })
    }

    /// The largest value that `count` took at any point of the history.
    pub fn peak(&self, count: impl Fn(&Cluster) -> usize) -> usize {
        let mut cluster = Cluster::default();
        let counts = self.events().map(|event| {
            cluster.apply(event);
            count(&cluster)
        });
        counts.max().unwrap_or_default()
    }

    pub fn calls<'a>(&'a self, action: &'a str) -> impl Iterator<Item = &'a CloudCall> {
        self.events().filter_map(move |event| match event {
            Event::CloudCall(call) if call.action == action && !call.dry_run => Some(&**call),
            _ => None,
        })
    }

    pub fn has_event(&self, object: &str, reason: &str) -> bool {
        self.events().any(
            |event| matches!(event, Event::KubeEvent(it) if it.object == object && it.reason == reason),
        )
    }

    /// The release under test, or none for `reference`.
    pub fn version(&self) -> Option<Version> {
        match self.history.header.autoscaler {
            Autoscaler::Karpenter { version } => version,
            Autoscaler::Reference { .. } => None,
        }
    }
}
