//! A large history lies outside the CPU's cache. Checks would wait for its parts one by one, while
//! tight loops that read a little of each wait for many at once.

use std::hint::black_box;

use plumbline_history::*;

use super::{Case, Life, Tenant};

/// Few enough for what they fetch to stay in the cache until it is judged.
const LIVES_AT_ONCE: usize = 16;

impl<'h> Case<'h> {
    /// Every life with its pods, each fetched shortly before its turn.
    pub fn lives_with_pods(&self) -> impl Iterator<Item = (&Life<'h>, Vec<Tenant<'h>>)> {
        self.lives.chunks(LIVES_AT_ONCE).flat_map(|lives| {
            fetch_lives(lives);
            let pods = Vec::from_iter(lives.iter().map(|life| self.pods_of(life)));
            fetch_pods(&pods);
            lives.iter().zip(pods)
        })
    }
}

fn fetch_lives(lives: &[Life]) {
    for life in lives {
        black_box((life.claim.last(), life.node.last(), life.instance.last()));
        life.cycle.names().for_each(fetch_text);
    }
    for claim in lives.iter().flat_map(|life| &life.claim.states) {
        fetch_meta(&claim.meta);
        black_box((claim.provider_id.is_some(), claim.termination_grace, claim.conditions.0.len()));
    }
    for node in lives.iter().flat_map(|life| &life.node.states) {
        fetch_meta(&node.meta);
        black_box((node.taints.len(), node.conditions.0.len()));
    }
    for life in lives {
        life.writes.iter().for_each(|write| fetch_text(&write.resource));
        life.calls.iter().for_each(|call| fetch_text(&call.action));
        life.instance.states.iter().for_each(|instance| _ = black_box(instance.state));
    }
    for life in lives {
        let claims = life.claim.states.iter().map(|it| &it.value.conditions);
        for conditions in claims.chain(life.node.states.iter().map(|it| &it.value.conditions)) {
            if let Some((kind, condition)) = conditions.0.first_key_value() {
                fetch_text(kind);
                black_box(condition.status);
            }
        }
    }
}

fn fetch_pods(pods: &[Vec<Tenant>]) {
    for pod in pods.iter().flatten() {
        for state in &pod.track.states {
            fetch_meta(&state.meta);
            black_box((state.node.is_some(), state.phase));
        }
    }
    for pod in pods.iter().flatten() {
        fetch_text(pod.name());
        pod.writes.iter().for_each(|write| fetch_text(&write.resource));
    }
}

fn fetch_meta(meta: &Meta) {
    black_box((meta.name.len(), meta.deleting.is_some(), meta.labels.len()));
}

fn fetch_text(text: &str) {
    black_box(text.bytes().next());
}
