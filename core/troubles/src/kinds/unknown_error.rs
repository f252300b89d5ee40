//! Error lines that no other kind has taken.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;

use super::{prelude::*, routine};

/// Errors that agree in this many words from the start are the same.
const TELLING_WORDS: usize = 40;

pub fn find(context: &Context) -> Vec<Trouble> {
    let groups = context.groups(|it| {
        let line = it.line().filter(|_| it.is_error_line() && !it.understood.get())?;
        // The invariants judge these, but do not tell why a launch or a command could not start.
        let is_judged = match line.fact {
            None | Some(Fact::LaunchFailed) => false,
            Some(Fact::CommandFailed { .. }) => line.message != "Reconciler error",
            Some(_) => true,
        };
        (!is_judged && !routine::is_notice(it))
            .then(|| (line.controller.as_deref(), wording(&it.text)))
    });
    let trouble = |(key, group): ((Option<&str>, u64), Group)| {
        let is_routine = routine::is_routine(group.last());
        if is_routine && !routine::persists(&group) {
            return None;
        }
        let recovery = &context.recovery;
        let resolution = group.resolution(
            |it| it.claim.or(it.node),
            |it| {
                let is_a_launch = it.line().is_some_and(|line| line.fact.is_some());
                match is_a_launch {
                    true => recovery.launched(it),
                    false => moved_on(context, it),
                }
                .or_else(|| recovery.not_repeated(it, RETRIED_WITHIN))
            },
        );
        let of = key.0.map(|name| format!(" from the {name} controller")).unwrap_or_default();
        let what = if is_routine {
            "An error that should pass keeps coming"
        } else {
            "An error that Plumbline does not know"
        };
        let names = group.each(|it| it.names().next());
        let about =
            if names.is_empty() { String::new() } else { format!(", about {}", list(&names)) };
        let explanation = Explanation {
            subjects: Vec::new(),
            message: format!("{what}{of}{about}: {}.", shortened(&group.last().text)),
            next: "Read the error from its end, where the cause is, and search Karpenter's issues and troubleshooting guide for those words.".into(),
            lasting: resolution == Resolution::Lasting,
        };
        Some(context.trouble(TroubleKind::UnknownError, key, &group, explanation))
    };
    groups.into_iter().filter_map(trouble).collect()
}

/// The same for texts that differ only in names, ids and numbers.
pub fn wording(text: &str) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    fixed_words(text).take(TELLING_WORDS).for_each(|word| hasher.write(word));
    hasher.finish()
}

/// Its node took the next step of its life.
fn moved_on(context: &Context, it: &Symptom) -> Option<jiff::Timestamp> {
    let timeline = context.recovery.timeline(it)?;
    let steps = [Milestone::Initialized, Milestone::NodeGone, Milestone::ClaimGone];
    steps.into_iter().filter_map(|step| timeline.when(step)).find(|at| *at > it.at())
}

/// A Go error has its cause at the end, so the middle is what goes.
fn shortened(text: &str) -> String {
    const KEPT_AT_THE_END: usize = 300;
    let text = before(text, " (aws-error-code=");
    let (head, tail) =
        text.split_at(text.floor_char_boundary(text.len().saturating_sub(KEPT_AT_THE_END)));
    let tidy = |part: &str| part.replace(char::is_control, " ");
    let head = match head.char_indices().nth(KEPT_AT_THE_END) {
        Some((cut, _)) => format!("{} … ", &head[..cut]),
        None => head.to_owned(),
    };
    tidy(&head) + tidy(tail).trim_end_matches(['.', ' '])
}
