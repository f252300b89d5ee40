//! Former names.

#[deprecated(note = "renamed to `FactCollector`")]
pub type Examiner = crate::FactCollector;

pub(crate) mod in_cloud {
    #[deprecated(note = "renamed to `DnsAttribute`")]
    pub type DnsSwitch = crate::cloud::DnsAttribute;
}

pub(crate) mod in_facts {
    #[deprecated(note = "renamed to `Placement`")]
    pub type Place = crate::facts::Placement;
}
