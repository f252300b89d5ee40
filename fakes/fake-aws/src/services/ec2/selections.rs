//! In an account that mirrors a user's, a selector term finds what their inventory says.

use plumbline_fixtures::inventory::{Selectable, Term};

use crate::{
    account::Account,
    wire::{Call, Params},
};

/// The same request by ids, if its filters are a term of the inventory.
pub fn by_ids(account: &Account, call: &Call) -> Option<Params> {
    let (kind, id_filter) = match call.action.as_str() {
        "DescribeSubnets" => (Selectable::Subnet, "subnet-id"),
        "DescribeSecurityGroups" => (Selectable::SecurityGroup, "group-id"),
        "DescribeImages" => (Selectable::Image, "image-id"),
        _ => return None,
    };
    let selections = &account.mirror.as_ref()?.inventory.selections;
    let filters = call.params.list("Filter").into_iter();
    let asked: Vec<_> =
        filters.filter(|it| it.text("Name") != Some("state")).map(alternatives).collect();
    // Only an image can be selected by its owner alone.
    if asked.is_empty() && !call.params.has("Owner") {
        return None;
    }
    let ids = selections.iter().filter_map(|(term, ids)| {
        let Term::Filters(of, filters) = term else { return None };
        let is_asked = *of == kind
            && filters.iter().all(|filter| asked.iter().any(|it| it.contains(filter)))
            && asked.iter().all(|it| it.iter().any(|filter| filters.contains(filter)));
        is_asked.then_some(ids)
    });
    let values = ids.flatten().zip(1..).map(|(id, n)| (format!("Filter.1.Value.{n}"), id.as_str()));
    let values: Vec<_> = values.collect();
    let name = ("Filter.1.Name".to_owned(), id_filter);
    (!values.is_empty()).then(|| values.into_iter().chain([name]).collect())
}

/// A filter's name with each of its values. Asking for a tag's key is asking for any value of it.
fn alternatives(filter: &Params) -> Vec<(String, String)> {
    let name = filter.text("Name").unwrap_or_default();
    let pair = |value: &str| match name {
        "tag-key" => (format!("tag:{value}"), "*".to_owned()),
        _ => (name.to_owned(), value.to_owned()),
    };
    filter.texts("Value").into_iter().map(pair).collect()
}
