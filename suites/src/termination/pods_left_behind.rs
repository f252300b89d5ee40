use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A drain leaves finished, static and all-tolerating pods alone, and evicts those whose toleration or do-not-disrupt does not apply."
)
.needs(&[FakeKubelets]);

async fn run(world: &World) -> Result {
    let (_, _, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    let joined = node.node_when("exist", |_| true).await?;
    let owner = json!({"apiVersion": "v1", "kind": "Node", "name": joined.meta.name, "uid": joined.meta.uid, "controller": true});
    let other_effect =
        json!({"key": keys::DISRUPTED_TAINT, "operator": "Exists", "effect": "NoExecute"});
    let pod = |name| fixtures::workload(name).kind(WorkloadKind::Pod);
    let staying = [
        pod("finished").protected(),
        pod("static").with(json!({"metadata": {"ownerReferences": [owner]}})),
        pod("all-tolerating").toleration(json!({"operator": "Exists"})),
    ];
    let leaving = [
        pod("other-effect").toleration(other_effect),
        pod("unprotected").annotation(keys::DO_NOT_DISRUPT, "false"),
    ];
    let staying = try_join_all(staying.map(|app| world.deploy(app))).await?;
    let leaving = try_join_all(leaving.map(|app| world.deploy(app))).await?;
    try_join_all(staying.iter().chain(&leaving).map(App::ready)).await?;
    world.step("let a pod finish");
    let finished = world.object(Resource::pods(world.scope()), "finished");
    finished.edit_status(|status| status["phase"] = "Succeeded".into()).await?;

    node.delete_claim().await?;

    node.reaches(Milestone::InstanceTerminating).await?;
    staying.iter().for_each(|app| app.check_undisturbed("by the drain"));
    node.gone().await?;
    world.expect_exercised(DRAINED_BEFORE_TERMINATE)?;
    world.expect_exercised(DELETION_FINISHES)
}
