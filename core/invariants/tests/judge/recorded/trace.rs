//! A history as a plain series of whole clusters, for rules that are stated the slow way.

use std::{collections::BTreeSet, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use plumbline_history::*;

pub struct Trace<'h> {
    pub limits: Limits,
    pub instance_types: &'h [OfferedType],
    /// One for each record, and one for each second between them.
    pub steps: Vec<Step<'h>>,
}

pub struct Step<'h> {
    pub at: Timestamp,
    pub event: Option<&'h Event>,
    /// With the event applied.
    pub cluster: Arc<Cluster>,
}

/// One claim, with the names of the Node and the instance that it ever had.
pub struct Subject<'a> {
    pub trace: &'a Trace<'a>,
    pub claim: String,
    pub node: String,
    pub instance: InstanceId,
}

impl<'h> Trace<'h> {
    pub fn of(history: &'h History) -> Self {
        let (mut steps, mut cluster) = (Vec::<Step>::new(), Arc::new(Cluster::default()));
        for Record { at, event } in &history.records {
            let next_second = |last: &Step| last.at + SignedDuration::from_secs(1);
            while let Some(tick) = steps.last().map(next_second).filter(|tick| tick < at) {
                steps.push(Step { at: tick, event: None, cluster: cluster.clone() });
            }
            Arc::make_mut(&mut cluster).apply(event);
            steps.push(Step { at: *at, event: Some(event), cluster: cluster.clone() });
        }
        Self {
            limits: history.header.limits,
            instance_types: &history.header.instance_types,
            steps,
        }
    }

    pub fn subjects(&self) -> Vec<Subject<'_>> {
        let clusters = || self.steps.iter().map(|step| &step.cluster);
        let names: BTreeSet<_> = clusters().flat_map(|it| it.claims.keys()).collect();
        let subject = |claim: &String| {
            let instance = clusters().find_map(|it| it.claims.get(claim)?.instance());
            let mut nodes = clusters().flat_map(|it| it.nodes.values());
            let node = nodes.find(|it| instance.is_some() && it.instance() == instance);
            let node = node.map(|it| it.meta.name.clone()).unwrap_or_default();
            Subject {
                trace: self,
                claim: claim.clone(),
                node,
                instance: instance.unwrap_or_default(),
            }
        };
        names.into_iter().map(subject).collect()
    }

    pub fn first(&self, test: impl Fn(&Step) -> bool) -> Option<&Step<'h>> {
        self.steps.iter().find(|step| test(step))
    }

    pub fn ever(&self, test: impl Fn(&Step) -> bool) -> bool {
        self.first(test).is_some()
    }

    /// The last step by that time.
    pub fn at(&self, at: Timestamp) -> &Step<'h> {
        &self.steps[self.steps.partition_point(|step| step.at <= at).saturating_sub(1)]
    }

    /// Whether `then` came true although `first` had not.
    pub fn skips(&self, first: impl Fn(&Step) -> bool, then: impl Fn(&Step) -> bool) -> bool {
        self.first(|step| first(step) || then(step)).is_some_and(|step| !first(step))
    }

    /// Whether `test` ever stayed true for longer than `limit`.
    pub fn lasts(&self, limit: SignedDuration, test: impl Fn(&Step) -> bool) -> bool {
        let mut since = None;
        self.steps.iter().any(|step| {
            let is_late = since.is_some_and(|since| step.at > since + limit);
            since = test(step).then(|| since.unwrap_or(step.at));
            is_late
        })
    }

    pub fn calls(&self, action: &str) -> impl Iterator<Item = &'h CloudCall> {
        self.steps.iter().filter_map(move |step| match step.event? {
            Event::CloudCall(call) if call.action == action && !call.dry_run => Some(&**call),
            _ => None,
        })
    }

    pub fn writes(&self) -> impl Iterator<Item = &'h ApiWrite> {
        self.steps.iter().filter_map(|step| match step.event? {
            Event::ApiWrite(write) => Some(&**write),
            _ => None,
        })
    }
}

impl<'h> Step<'h> {
    pub fn fact(&self) -> Option<&'h Fact> {
        let Event::Log(line) = self.event? else { return None };
        line.fact.as_ref()
    }

    pub fn script(&self) -> Option<&'h Script> {
        let Event::Script(script) = self.event? else { return None };
        Some(script)
    }
}

impl<'a> Subject<'a> {
    pub fn claim_is(&self, step: &Step, test: impl Fn(&Claim) -> bool) -> bool {
        step.cluster.claims.get(&self.claim).is_some_and(|it| test(it))
    }

    pub fn node_is(&self, step: &Step, test: impl Fn(&Node) -> bool) -> bool {
        step.cluster.nodes.get(&self.node).is_some_and(|it| test(it))
    }

    pub fn has(&self, step: &Step, condition: &str) -> bool {
        self.claim_is(step, |it| it.conditions.is_true(condition))
    }

    pub fn is_live(&self, step: &Step) -> bool {
        self.claim_is(step, |it| it.meta.deleting.is_none())
    }

    pub fn is_deleting(&self, step: &Step) -> bool {
        self.claim_is(step, |it| it.meta.deleting.is_some()) || self.claim_goes(step)
    }

    pub fn is_tainted(&self, step: &Step) -> bool {
        self.node_is(step, |it| it.has_taint(keys::DISRUPTED_TAINT))
    }

    pub fn claim_goes(&self, step: &Step) -> bool {
        matches!(step.event, Some(Event::Claim(Change::Gone(it))) if it.meta.name == self.claim)
    }

    pub fn node_goes(&self, step: &Step) -> bool {
        matches!(step.event, Some(Event::Node(Change::Gone(it))) if it.meta.name == self.node)
    }

    pub fn instance_state(&self, step: &Step) -> Option<InstanceState> {
        step.cluster.instances.get(&self.instance).map(|it| it.state)
    }

    /// The cluster when the controller sent the call that took effect on its instance.
    pub fn at_call(&self, action: &str) -> Option<&'a Step<'a>> {
        let names_it = |call: &&CloudCall| {
            call.instances.contains(&self.instance) && call.outcome == CallOutcome::Answered
        };
        Some(self.trace.at(self.trace.calls(action).find(names_it)?.sent))
    }

    /// The unfinished pods that a drain of its Node has to remove.
    pub fn pods<'s>(&self, step: &'s Step) -> impl Iterator<Item = &'s Arc<Pod>> + use<'s> {
        let pods: Vec<_> = step.cluster.pods_on(&self.node).collect();
        pods.into_iter().filter(|it| !it.is_terminal() && !it.tolerates_disruption)
    }

    /// The controller's evictions and deletes of its pods, each with the pod as it then was.
    pub fn removals(&self) -> impl Iterator<Item = (&'a ApiWrite, &'a Step<'a>, &'a Pod)> {
        let writes =
            self.trace.writes().filter(|it| it.resource.starts_with("pods") && it.succeeded());
        writes.filter_map(|write| {
            let step = self.trace.at(write.sent);
            let bound =
                |it: &'a Step| it.cluster.pods.get(&write.object).filter(|it| it.node.is_some());
            let earlier = self.trace.steps.iter().take_while(|it| it.at <= write.sent);
            let pod =
                earlier.filter_map(bound).last().or(self.trace.steps.iter().find_map(bound))?;
            (pod.node.as_ref() == Some(&self.node)).then_some((write, step, &**pod))
        })
    }

    /// The commands that picked it.
    pub fn picks(&self) -> impl Iterator<Item = (&'a Step<'a>, &'a Command)> {
        self.trace.steps.iter().filter_map(|step| match step.fact()? {
            Fact::Decided(it) if it.candidates.iter().any(|it| it.node == self.node) => {
                Some((step, it))
            }
            _ => None,
        })
    }
}
