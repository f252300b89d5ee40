//! The account, the nodes and the workloads that stand in for a user's own.

mod collection;
mod limits;
mod nodes;
mod selectors;
mod stand_ins;
mod zones;

use plumbline_fixtures::inventory::Inventory;

pub(crate) use self::nodes::RestoredNode;
use crate::manifests::{Kind, Manifest, Manifests};

#[derive(Clone, Debug, Default)]
pub struct Mirror {
    pub(crate) inventory: Inventory,
    pub(crate) nodes: Vec<RestoredNode>,
    /// Nodes that are not Karpenter's, such as those of a managed node group.
    pub(crate) other_nodes: Vec<Manifest>,
    /// All but claims and Nodes.
    pub objects: Manifests,
    pub assumptions: Assumptions,
}

#[derive(Clone, Debug, Default)]
pub struct Assumptions {
    pub made_up: Vec<String>,
    /// What is left out, so that nothing is shown of it.
    pub not_simulated: Vec<String>,
}

impl Mirror {
    /// The cloud also fits the `later` manifests, which lose what it cannot simulate. `region` is
    /// for when nothing names a zone.
    pub fn of(mut start: Manifests, later: &mut [&mut Manifests], region: Option<&str>) -> Self {
        let mut assumptions = Assumptions::default();
        let mut limits = limits::Limits::of(&start);
        limits.leave_out(&mut start, &mut assumptions);
        later.iter_mut().for_each(|it| limits.leave_out(it, &mut assumptions));
        collection::complete(&mut start, later, &mut assumptions);
        nodes::prepare(&mut start, &mut assumptions);
        stand_ins::for_pods(&mut start, &mut assumptions);
        stand_ins::for_priority_classes(&mut start, later, &mut assumptions);

        let all = || start.objects.values().chain(later.iter().flat_map(|it| it.objects.values()));
        let mut inventory = zones::inventory(&Vec::from_iter(all()), region, &mut assumptions);
        let classes = all().filter(|it| it.id.kind == Kind::NodeClass);
        selectors::furnish(&mut inventory, &Vec::from_iter(classes), &start, &mut assumptions);
        let nodes = nodes::restore(&start, &mut inventory, &mut assumptions);

        let other_nodes = nodes::others(&start);
        start.objects.retain(|id, _| !matches!(id.kind, Kind::NodeClaim | Kind::Node));
        Self { inventory, nodes, other_nodes, objects: start, assumptions }
    }

    /// Whether some of the nodes that it starts from are this pool's.
    pub fn restores_nodes_of(&self, pool: &str) -> bool {
        self.nodes.iter().any(|node| node.pool() == Some(pool))
    }
}

impl Assumptions {
    /// `{}` in the sentence stands for the names. With none there is nothing to say.
    pub fn make_up(&mut self, sentence: &str, names: impl IntoIterator<Item = impl ToString>) {
        self.made_up.extend(naming(sentence, names));
    }

    /// As [`Self::make_up`].
    pub fn leave_out(&mut self, sentence: &str, names: impl IntoIterator<Item = impl ToString>) {
        self.not_simulated.extend(naming(sentence, names));
    }
}

fn naming(sentence: &str, names: impl IntoIterator<Item = impl ToString>) -> Option<String> {
    const MOST_NAMED: usize = 10;
    let mut names = Vec::from_iter(names.into_iter().map(|name| name.to_string()));
    names.sort();
    names.dedup();
    let more = names.len().saturating_sub(MOST_NAMED);
    names.truncate(MOST_NAMED);
    let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
    (!names.is_empty()).then(|| sentence.replacen("{}", &(names.join(", ") + &rest), 1))
}
