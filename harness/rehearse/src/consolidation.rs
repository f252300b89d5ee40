//! Keeps consolidation that has nothing to do with the change from passing for its effect.

use jiff::SignedDuration;
use plumbline_steps::{
    Mirror,
    manifests::{Kind, Manifest, Manifests},
};
use serde_json::json;

const TIMER: &str = "/spec/disruption/consolidateAfter";
const POLICY: &str = "/spec/disruption/consolidationPolicy";

/// The pods on restored nodes are not where they really are, so those nodes would be consolidated
/// at once. On other nodes, a timer would run out at some chance moment of the rehearsal.
pub fn adjust(mirror: &mut Mirror, change: &mut Manifests) {
    let (mut stopped, mut hastened) = (Vec::new(), Vec::new());
    let mut adjust = |pool: &mut Manifest, is_stopped: bool| {
        let (value, pools) =
            if is_stopped { ("Never", &mut stopped) } else { ("0s", &mut hastened) };
        if timer(pool).is_some_and(|it| is_stopped || !it.is_zero()) {
            pool.merge(&json!({"spec": {"disruption": {"consolidateAfter": value}}}));
            pools.push(pool.id.name.clone());
        }
    };
    let is_dynamic_pool =
        |it: &Manifest| it.id.kind == Kind::NodePool && it.body["spec"]["replicas"].is_null();
    for pool in change.objects.values_mut().filter(|it| is_dynamic_pool(it)) {
        let is_unchanged =
            mirror.objects.objects.get(&pool.id).is_some_and(|old| settings(old) == settings(pool));
        adjust(pool, is_unchanged && mirror.restores_nodes_of(&pool.id.name));
    }
    let mut start = std::mem::take(&mut mirror.objects);
    for pool in start.objects.values_mut().filter(|it| is_dynamic_pool(it)) {
        adjust(pool, mirror.restores_nodes_of(&pool.id.name));
    }
    mirror.objects = start;
    mirror.assumptions.make_up(
        "Consolidation is off in {} unless the change edits it, since their pods are not where they really are.",
        stopped,
    );
    mirror.assumptions.make_up("`consolidateAfter` is taken to have run out in {}.", hastened);
}

/// Nothing for `Never`, and for what the API server is going to refuse.
fn timer(pool: &Manifest) -> Option<SignedDuration> {
    match pool.body["spec"]["disruption"].is_null() {
        true => Some(SignedDuration::ZERO),
        false => pool
            .text(TIMER)
            .filter(|it| it.chars().all(|c| c.is_ascii_digit() || "hms".contains(c)))?
            .parse()
            .ok(),
    }
}

fn settings(pool: &Manifest) -> (Option<SignedDuration>, &str) {
    (timer(pool), pool.text(POLICY).unwrap_or("WhenEmptyOrUnderutilized"))
}
