use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "What a claim expects its node to offer is what the Node does offer, under each of the class's kubelet and disk settings."
)
.needs(&[FakeCloud, FakeKubelets])
.because("a real node's memory and disk differ from the estimate by an amount that varies");

type Offer = &'static [(&'static str, &'static str)];

async fn run(world: &World) -> Result {
    let reserved = json!({"kubelet": {
        "kubeReserved": {"cpu": "200m", "memory": "1Gi"},
        "systemReserved": {"cpu": "100m", "memory": "200Mi"},
        "maxPods": 12,
        "podsPerCore": 10,
    }});
    let disk =
        json!({"deviceName": "/dev/xvda", "ebs": {"volumeSize": "40Gi", "volumeType": "gp3"}});
    let eviction = json!({
        "kubelet": {"evictionHard": {"memory.available": "500Mi", "nodefs.available": "25%"}},
        "blockDeviceMappings": [disk],
    });
    let bottlerocket = json!({
        "amiSelectorTerms": [{"alias": "bottlerocket@latest"}],
        "kubelet": {"maxPods": 12, "systemReserved": {"cpu": "100m"}},
    });
    let cases: [(_, _, _, Offer); 6] = [
        (
            "large",
            "m5.4xlarge",
            json!({}),
            &[("cpu", "15890m"), ("pods", "234"), ("ephemeral-storage", "17Gi")],
        ),
        ("graviton", "c6g.large", json!({}), &[("cpu", "1930m"), ("memory", "3055Mi")]),
        (
            "per-core",
            "c5.large",
            json!({"kubelet": {"maxPods": 12, "podsPerCore": 4}}),
            &[("pods", "8")],
        ),
        (
            "reserved",
            "c5.large",
            reserved,
            &[("cpu", "1700m"), ("memory", "2464Mi"), ("pods", "12")],
        ),
        ("eviction", "c5.large", eviction, &[("memory", "2714Mi"), ("ephemeral-storage", "29Gi")]),
        ("bottlerocket", "c5.large", bottlerocket, &[("cpu", "1830m"), ("pods", "12")]),
    ];
    try_join_all(cases.map(|(name, instance_type, settings, offer)| async move {
        world.node_class(name, settings).await?.ready().await?;
        let pool = fixtures::on_demand().class(name).instance_types(&[instance_type]);
        let (_, _, node) = world.occupied_pool(pool, fixtures::workload(name)).await?;
        check_offer(&node, "expects", node.claim_object(), offer).await?;
        check_offer(&node, "has a Node with", node.node_object().await?, offer).await
    }))
    .await
    .map(drop)
}

async fn check_offer(node: &Node<'_>, verb: &str, object: Object<'_>, offer: Offer) -> Result {
    let manifest = object.get().await?;
    for (resource, wanted) in offer {
        let seen = manifest["status"]["allocatable"][resource].as_str();
        let is_met = seen.and_then(plumbline_quantity::thousandths)
            == plumbline_quantity::thousandths(wanted);
        node.check(&format!("{verb} {wanted} of {resource}"), is_met, seen);
    }
    Ok(())
}
