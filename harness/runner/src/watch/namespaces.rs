//! Records the namespaces beside the scenario's own, for manifests that name theirs.

use anyhow::Result;
use kube::core::Request;
use plumbline_history::{Event, Kind, Script, Source};
use plumbline_world::World;
use tokio_util::sync::CancellationToken;

use super::{Watch, Watched, start};

const NAMESPACED: [(Source, Kind, &str); 4] = [
    (Source::Pods, Kind::Pod, "/api/v1/pods"),
    (Source::Workloads, Kind::Workload, "/apis/apps/v1/deployments"),
    (Source::Workloads, Kind::Workload, "/apis/apps/v1/statefulsets"),
    (Source::PodBudgets, Kind::PodBudget, "/apis/policy/v1/poddisruptionbudgets"),
];

/// The recording goes on until the history ends.
pub async fn record_other_namespaces(world: &World) -> Result<()> {
    let environment = world.look(|view| view.history.header.environment.clone());
    let has_one_etcd = environment.is_some_and(|it| it.simulated);
    let watches = NAMESPACED.map(|(source, kind, path)| {
        let mut watched = Watched::all(source, Some(kind), Request::new(path));
        watched.selectors.field_selector =
            Some(format!("metadata.namespace!={}", world.scope().name));
        Watch { has_one_etcd, ..Watch::new(world.client(), world.recorder(), watched) }
    });
    let (watches, ended) = (start(watches.into()).await?, CancellationToken::new());
    let end = ended.clone();
    world.recorder().listen(move |record| {
        if matches!(record.event, Event::Script(Script::End(_))) {
            end.cancel();
        }
    });
    tokio::spawn(async move {
        ended.cancelled().await;
        drop(watches);
    });
    Ok(())
}
