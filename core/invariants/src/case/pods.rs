//! Pods are most of a history. They are kept packed, and unpacked for one node at a time.

use jiff::Timestamp;
use plumbline_history::*;

use super::{
    ByName, Seen, Tenant, Track,
    chains::{Chain, Chains},
};

#[derive(Default)]
pub struct Pods<'h> {
    all: Vec<Packed>,
    /// The index of the last pod to have each name.
    by_name: ByName<'h, usize>,
    by_node: ByName<'h, Chain>,
    /// A pod's index, with its first state on its node.
    bindings: Chains<(usize, Seen<'h, Pod>)>,
    states: Chains<Seen<'h, Pod>>,
    writes: Chains<Seen<'h, ApiWrite>>,
    /// Writes to names that no pod has been seen with yet.
    early_writes: ByName<'h, Chain>,
}

#[derive(Default)]
struct Packed {
    states: Chain,
    writes: Chain,
    /// The pod that had the name before.
    predecessor: Option<usize>,
    is_bound: bool,
    is_gone: bool,
}

impl<'h> Pods<'h> {
    pub fn with_capacity(records: usize) -> Self {
        Self {
            states: Chains::with_capacity(records),
            writes: Chains::with_capacity(records),
            bindings: Chains::with_capacity(records),
            ..Self::default()
        }
    }

    pub fn add_state(&mut self, state: Seen<'h, Pod>, is_gone: bool) {
        let index = self.present_or_new(&state.value.meta.name);
        let pod = &mut self.all[index];
        self.states.push(&mut pod.states, state);
        pod.is_gone = is_gone;
        if let Some(node) = state.value.node.as_ref().filter(|_| !pod.is_bound) {
            pod.is_bound = true;
            self.bindings.push(self.by_node.entry(node).or_default(), (index, state));
        }
    }

    /// Gives it to the pod that had the name when it was sent, or else to the first to have it.
    pub fn add_write(&mut self, write: Seen<'h, ApiWrite>) {
        let name = write.value.object.as_str();
        let Some(mut index) = self.by_name.get(name).copied() else {
            return self.writes.push(self.early_writes.entry(name).or_default(), write);
        };
        while let Some(predecessor) = self.all[index].predecessor
            && self.states.newest_first(self.all[index].states).all(|state| state.at > write.sent)
        {
            index = predecessor;
        }
        self.writes.push(&mut self.all[index].writes, write);
    }

    /// The pods that were bound to a node of this name at such times, in the order of first sight.
    pub fn bound_to(&self, node: &str, when: impl Fn(Timestamp) -> bool) -> Vec<Tenant<'h>> {
        let bindings = self.by_node.get(node).copied().unwrap_or_default();
        let mut bindings = self.bindings.to_vec(bindings);
        bindings.retain(|(_, bound)| when(bound.at));
        bindings.sort_unstable_by_key(|(index, _)| *index);
        bindings.into_iter().map(|(index, bound)| self.unpack(&self.all[index], bound)).collect()
    }

    fn present_or_new(&mut self, name: &'h str) -> usize {
        let new = self.all.len();
        let last = self.by_name.entry(name).or_insert(new);
        if self.all.get(*last).is_none_or(|pod| pod.is_gone) {
            let predecessor = (*last != new).then_some(*last);
            let writes = self.early_writes.swap_remove(name).unwrap_or_default();
            self.all.push(Packed { predecessor, writes, ..Packed::default() });
            *last = new;
        }
        *last
    }

    fn unpack(&self, pod: &Packed, bound: Seen<'h, Pod>) -> Tenant<'h> {
        let states = self.states.to_vec(pod.states);
        let gone = states.last().filter(|_| pod.is_gone).map(Seen::moment);
        let track = Track { states, gone };
        Tenant { bound, track, writes: self.writes.to_vec(pod.writes) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::case::Tracks;

    #[derive(Debug)]
    enum Step {
        State { pod: Box<Pod>, is_gone: bool },
        Write(ApiWrite),
    }

    fn time(second: usize) -> Timestamp {
        Timestamp::from_second(second as i64).unwrap()
    }

    fn step() -> impl Strategy<Value = Step> {
        let state = ("[ab]", prop::option::of("[xy]"), prop::bool::weighted(0.3));
        let state = state.prop_map(|(name, node, is_gone)| {
            let pod = Pod { meta: Meta { name, ..Meta::default() }, node, ..Pod::default() };
            Step::State { pod: pod.into(), is_gone }
        });
        let write = ("[abc]", 0..20usize).prop_map(|(object, sent)| {
            Step::Write(ApiWrite {
                sent: time(sent),
                verb: Verb::Delete,
                resource: "pods".into(),
                object,
                status: 200,
                error: None,
                grace_seconds: None,
                injected: false,
            })
        });
        prop_oneof![2 => state, 1 => write]
    }

    fn records<T>(seen: &[Seen<T>]) -> Vec<usize> {
        seen.iter().map(|it| it.record).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn pods_unpack_as_plain_tracks_would_hold_them(
            mut steps in prop::collection::vec(step(), 0..30),
            since in 0..10usize,
        ) {
            for (index, step) in steps.iter_mut().enumerate() {
                if let Step::Write(write) = step {
                    write.sent = write.sent.min(time(index));
                }
            }
            let (mut pods, mut tracks, mut writes) = (Pods::default(), Tracks::default(), vec![]);
            for (record, step) in steps.iter().enumerate() {
                let now = Moment { at: time(record), record };
                match step {
                    Step::State { pod, is_gone } => {
                        pods.add_state(Seen::new(now, pod), *is_gone);
                        tracks.push(&pod.meta.name, Seen::new(now, &**pod), *is_gone);
                    }
                    Step::Write(write) => {
                        pods.add_write(Seen::new(now, write));
                        writes.push(Seen::new(now, write));
                    }
                }
            }
            let plain = tracks.iter().filter_map(|track| {
                let bound = track.find(|pod| pod.node.is_some())?;
                let mut own = writes.clone();
                own.retain(|it| {
                    tracks.holder(&it.object, it.sent).is_some_and(|it| std::ptr::eq(it, track))
                });
                (bound.node.as_deref() == Some("x") && bound.at >= time(since))
                    .then(|| (bound.record, records(&track.states), track.gone, records(&own)))
            });
            let unpacked = pods.bound_to("x", |at| at >= time(since)).into_iter().map(|pod| {
                (pod.bound.record, records(&pod.track.states), pod.track.gone, records(&pod.writes))
            });
            prop_assert_eq!(Vec::from_iter(unpacked), Vec::from_iter(plain));
        }
    }
}
