//! The list of invariants. A new one needs its file, and a line in the `mod.rs` of its topic.

use std::sync::LazyLock;

use crate::{analysis::IndexedHistory, findings::Findings, *};

/// What the file of an invariant defines.
pub struct Entry {
    pub invariant: Invariant,
    pub link: Option<&'static str>,
    pub check: fn(&IndexedHistory, &mut Findings),
}

/// Declares, exports and lists the invariants of a topic, each given as `file::CONSTANT`.
macro_rules! invariants {
    ($($file:ident::$name:ident,)*) => {
        $(mod $file; pub use $file::$name;)*

        pub(crate) const ENTRIES: &[crate::catalog::Entry] = &[$(
            crate::catalog::Entry { invariant: $name, link: $file::LINK, check: $file::check }
        ),*];
    };
}

/// A link into Karpenter's controllers.
macro_rules! core_source {
    ($path:literal) => {
        Some(concat!(
            "https://github.com/kubernetes-sigs/karpenter/blob/v1.14.0/pkg/controllers/",
            $path
        ))
    };
}

macro_rules! karpenter_docs {
    ($path:literal) => {
        Some(concat!("https://github.com/aws/karpenter-provider-aws/blob/v1.14.0/website/content/en/preview/", $path))
    };
}
pub(crate) use {core_source, invariants, karpenter_docs};

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    let topics = [
        provisioning::ENTRIES,
        join::ENTRIES,
        replacement::ENTRIES,
        finalizers::ENTRIES,
        interruption::ENTRIES,
        termination::ENTRIES,
        disruption::ENTRIES,
        collection::ENTRIES,
        controller::ENTRIES,
    ];
    topics.into_iter().flatten()
}

/// Every invariant, by topic.
pub fn all() -> &'static [Invariant] {
    static ALL: LazyLock<Vec<Invariant>> =
        LazyLock::new(|| entries().map(|it| it.invariant).collect());
    &ALL
}

impl Invariant {
    /// Where Karpenter makes this promise or describes this outcome, in its docs or its source at
    /// a tag. Absent for an invariant that is Plumbline's own.
    pub fn link(&self) -> Option<&'static str> {
        entries().find(|entry| entry.invariant.name == self.name)?.link
    }
}

impl Finding {
    /// The [`Invariant::link`] of its invariant.
    pub fn link(&self) -> Option<&'static str> {
        entries().find(|entry| entry.invariant.name == self.invariant)?.link
    }
}
