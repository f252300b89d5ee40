use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A change to a class's user data, tags, disks, kubelet settings or metadata options replaces the node."
);

async fn run(world: &World) -> Result {
    let disk =
        json!({"deviceName": "/dev/xvda", "ebs": {"volumeSize": "30Gi", "volumeType": "gp3"}});
    let edits = [
        ("user-data", json!({"userData": "#!/bin/sh\ntrue\n"})),
        ("tags", json!({"tags": {"team": "b"}})),
        ("disks", json!({"blockDeviceMappings": [disk]})),
        ("kubelet", json!({"kubelet": {"maxPods": 20}})),
        ("metadata", json!({"metadataOptions": {"httpPutResponseHopLimit": 3}})),
    ];
    let edits = edits.map(|(name, changes)| (name, changes, "NodeClassDrift"));
    super::class_edits::each_replaces_its_node(world, edits).await.map(drop)
}
