use super::flawed_classes::{self, Flaw};
use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A missing route, a security group or a network ACL keeps a node out, and the diagnosis says which."
)
.needs(&[FakeCloud])
.because("it needs broken networks, which only the fake account has")
.since(1, 4);

const SUBNETS: &str = "subnetSelectorTerms";
const GROUPS: &str = "securityGroupSelectorTerms";

async fn run(world: &World) -> Result {
    let flaws = [
        (SUBNETS, "public-no-ip", Cause::NoRouteOut, "no public address"),
        (SUBNETS, "isolated", Cause::NoRouteOut, "no default route"),
        (SUBNETS, "blackhole", Cause::NoRouteOut, "blackhole"),
        (GROUPS, "no-egress", Cause::BlockedWayOut, "port 443 out"),
        (SUBNETS, "acl-blocks-replies", Cause::BlockedWayOut, "replies"),
        (GROUPS, "unadmitted", Cause::ApiServerBlocked, "port 443 in"),
        (SUBNETS, "acl-blocks-api", Cause::ApiServerBlocked, "requests"),
    ];
    let flaw = |(terms, name, cause, shown_by): (&str, _, _, _)| Flaw {
        name,
        changes: json!({terms: fixtures::variant(name)}),
        cause,
        shown_by,
    };
    let sound = json!({SUBNETS: fixtures::variant("public"), GROUPS: fixtures::variant("spare")});
    flawed_classes::diagnose_each(world, sound, flaws.map(flaw)).await
}
