use aws_sdk_cloudformation::types::Parameter;
use plumbline_eks_settings::Settings;

use crate::{preflight::Placement, run::Run};

/// What the template's parameters are made from.
pub(crate) struct Inputs<'a> {
    pub settings: &'a Settings,
    pub placement: &'a Placement,
    pub run: &'a Run,
}

impl Inputs<'_> {
    pub(super) fn parameters(&self) -> Vec<Parameter> {
        let Self { settings, placement, run } = self;
        let zone = |index: usize| placement.zones.get(index).cloned().unwrap_or_default();
        let support = if placement.kubernetes.is_extended { "EXTENDED" } else { "STANDARD" };
        let parameters = [
            ("KubernetesVersion", placement.kubernetes.number.clone()),
            ("SupportType", support.to_owned()),
            ("ZoneA", zone(0)),
            ("ZoneB", zone(1)),
            ("ZoneC", zone(2)),
            ("ApiCidrs", settings.api_cidrs.to_string()),
            ("SystemInstanceType", settings.system_nodes.instance_type.clone()),
            ("SystemNodeCount", settings.system_nodes.count.to_string()),
            ("PermissionsBoundary", settings.permissions_boundary.clone().unwrap_or_default()),
            ("Expires", run.expiry()),
        ];
        let parameter =
            |(key, value)| Parameter::builder().parameter_key(key).parameter_value(value).build();
        parameters.map(parameter).to_vec()
    }
}
