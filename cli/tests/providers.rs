//! `core` is for any provider, so none of it may be skipped for one that has only a node class.

use plumbline_history::Version;
use plumbline_local::{AutoscalerChoice, Options, Provider, Release};
use plumbline_world::Profile;

#[test]
fn another_provider_is_given_the_whole_core_profile() {
    let release = Release::at("unused".into(), Version::new(1, 14, 0));
    let options = Options {
        autoscaler: AutoscalerChoice::Karpenter(release),
        provider: Provider::Other { node_class: Default::default(), instance_types: Vec::new() },
        ..Options::default()
    };
    let description = options.describe("other");
    let mut core = plumbline_suites::catalogue();
    core.retain(|scenario| scenario.profiles().any(|profile| profile == Profile::Core));
    assert!(!core.is_empty());
    for scenario in core {
        assert_eq!(scenario.skip_reason(&description), None, "{}", scenario.name());
    }
}
