use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A pod gets its node in the zone that its volumes or their StorageClass allow, whatever room there is in another."
)
.needs(&[FakeCloud])
.because("its volumes exist only as objects, which a real driver cannot attach");

async fn run(world: &World) -> Result {
    let (a, b, c) = ("us-east-1a", "us-east-1b", "us-east-1c");
    let volume = |name, zone| arrange::bound_volume(world, name, zone);
    let (only, anywhere) = (volume("only", Some(c)).await?, volume("anywhere", None).await?);
    let (second, remote) = (volume("second", Some(b)).await?, volume("remote", Some(c)).await?);
    let stranded = volume("stranded", Some(c)).await?;
    let mut class = fixtures::storage_class(&world.scoped("zonal"));
    let topology = json!({"key": "topology.ebs.csi.aws.com/zone", "values": [b]});
    class["allowedTopologies"] = json!([{"matchLabelExpressions": [topology]}]);
    let class = world.create(class).await?;
    world.create(fixtures::volume_claim("unmade", class.name())).await?;

    let cases = [
        case("one-volume").pods(|it| it.mount(&only)).gets(keys::ZONE, c),
        case("two-volumes").pods(|it| it.mount(&anywhere).mount(&second)).gets(keys::ZONE, b),
        case("room-elsewhere")
            .after(fixtures::web().select(keys::ZONE, a))
            .pods(|it| it.mount(&remote))
            .gets(keys::ZONE, c),
        case("outside-pool")
            .pool(|it| it.require(keys::ZONE, &[a, b]))
            .pods(|it| it.mount(&stranded))
            .no_node(),
        case("storage-class").pods(|it| it.mount("unmade")).gets(keys::ZONE, b).never_starts(),
    ];
    placement::check(world, cases).await
}
