use crate::{
    placement::{self, case},
    prelude::*,
};

const FIRST: &str = "plumbline.test/first";
const SECOND: &str = "plumbline.test/second";

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A tainted pool serves only a pod that tolerates each of its taints, by value and effect, and PreferNoSchedule keeps no pod waiting."
);

async fn run(world: &World) -> Result {
    let second = |value, effect| json!({"key": SECOND, "value": value, "effect": effect});
    let tainted = |name| case(name).pool(|it| it.taint(FIRST).taint_with(second("a", "NoExecute")));
    let tolerating = |name, value, effect| {
        tainted(name).pods(|it| it.tolerate(FIRST).toleration(second(value, effect)))
    };
    let cases = [
        tolerating("both", "a", "NoExecute"),
        tolerating("other-value", "b", "NoExecute").no_node(),
        tolerating("other-effect", "a", "NoSchedule").no_node(),
        tainted("only-first").pods(|it| it.tolerate(FIRST)).no_node(),
        tainted("only-second").pods(|it| it.tolerate(SECOND)).no_node(),
        case("reluctant").pool(|it| it.taint_with(second("a", "PreferNoSchedule"))),
    ];
    placement::check(world, cases).await
}
