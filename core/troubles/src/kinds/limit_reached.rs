//! A pool has used up its `spec.limits`.

use super::{
    prelude::*,
    scheduling_error::{Obstacle, clauses},
};

const REPEATED_WITHIN: SignedDuration = SignedDuration::from_mins(10);

pub fn find(context: &Context) -> Vec<Trouble> {
    let groups = context.groups(|it| {
        let clauses = clauses(it).into_iter().filter(|clause| clause.obstacle == Obstacle::Limit);
        let mut pools: Vec<_> = clauses.map(|clause| clause.pool).collect();
        if pools.is_empty()
            && it.says(&["exceeds limit", "exceed limits for"])
            && !it.says(&["would schedule"])
        {
            pools.push(it.any_pool());
        }
        pools
    });
    let trouble = |(pool, group): (Option<&str>, Group)| {
        let recovery = &context.recovery;
        let resolution = group.resolution(
            |it| it.pod,
            |it| {
                (recovery.placed(it).or_else(|| recovery.next_pass(it, pool)))
                    .or_else(|| recovery.not_repeated(it, REPEATED_WITHIN))
            },
        );
        let name = capitalised(&some("NodePool", pool.as_slice()));
        let mut message = match group
            .0
            .iter()
            .rev()
            .find_map(|it| resource(it))
            .or_else(|| tightest(context, pool?, group.last()))
        {
            Some(resource) => format!("{name} is at its limit of {resource}."),
            None => format!(
                "{name} is at its limit: every instance type that fits would exceed limits in its spec. The error does not name the resource."
            ),
        };
        let pods = group.each(|it| it.pod);
        if !pods.is_empty() {
            message += &format!(" It can make no node for {}.", some("pod", &pods));
        }
        let next = format!(
            "Compare spec.limits with status.resources in `kubectl get nodepool {} -o yaml`. Raise the limit, or free some of the pool. What is left under it must cover a whole node.",
            argument(pool),
        );
        let subjects = pool.into_iter().map(str::to_owned).collect();
        let explanation =
            Explanation { subjects, message, next, lasting: resolution == Resolution::Lasting };
        (!resolution.was_over_within(PASSING))
            .then(|| context.trouble(TroubleKind::LimitReached, pool, &group, explanation))
    };
    groups.into_iter().filter_map(trouble).collect()
}

/// By the pool and its claims, where the evidence has them.
fn tightest(context: &Context, name: &str, it: &Symptom) -> Option<String> {
    let all = &context.history.all;
    let pool = all.pools.named_at(name, it.at())?;
    let limits = &pool.at(it.at()).or(pool.first())?.value.limits;
    let record = if context.history.is_live() { it.moment.record } else { usize::MAX };
    let claims = Vec::from_iter(all.claims.as_of(record).filter(|it| it.meta.pool() == Some(name)));
    let used = |resource: &str| match resource {
        Resources::NODES => claims.len() as f64,
        _ => claims.iter().map(|claim| claim.capacity.amount(resource) as f64).sum(),
    };
    let share =
        |(resource, limit): &(&String, &u64)| (used(resource) + 1.0) / (**limit as f64 + 1.0);
    if claims.iter().all(|claim| claim.capacity.is_empty()) {
        let each = limits.iter().map(|(it, limit)| format!("{it} ({})", amount(it, *limit as f64)));
        return (!limits.is_empty())
            .then(|| Vec::from_iter(each).join(" or ") + ", in spec.limits");
    }
    let (resource, limit) = limits.iter().max_by(|a, b| share(a).total_cmp(&share(b)))?;
    let (used, limit) = (amount(resource, used(resource)), amount(resource, *limit as f64));
    Some(format!("{resource}: its claims have {used}, and spec.limits allows {limit}"))
}

fn amount(resource: &str, amount: f64) -> String {
    const GIB: f64 = (1 << 30) as f64;
    match resource {
        Resources::CPU => (amount / 1000.0).to_string(),
        _ if amount >= GIB => format!("{:.0}Gi", amount / GIB),
        _ => amount.to_string(),
    }
}

/// Such as `cpu: it uses 1008 of 1000`, where the error says.
fn resource(it: &Symptom) -> Option<String> {
    let text = it.text.as_str();
    let in_words = || {
        let (head, rest) = text.split_once(" resource usage of ")?;
        Some((head.rsplit(' ').next()?, word(rest)?, word_after(rest, "exceeds limit of ")?))
    };
    let in_values = || {
        Some((value_of(text, "resource-name")?, value_of(text, "usage")?, value_of(text, "limit")?))
    };
    match in_words().or_else(in_values) {
        Some((resource, usage, limit)) => {
            Some(format!("{resource}: it uses {usage}, and spec.limits allows {limit}"))
        }
        None => {
            it.says(&["node limits have been exhausted"]).then(|| "nodes, in spec.limits".into())
        }
    }
}
