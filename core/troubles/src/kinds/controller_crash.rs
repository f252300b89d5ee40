//! A panic, recovered or not, or an exit of the controller.

use super::{known_crashes, prelude::*};

/// One panic is logged, and then printed or returned as an error.
const SAME_PANIC: SignedDuration = SignedDuration::from_secs(2);
/// After each of these the controller exits.
const LAST_WORDS: [&str; 6] = [
    "ec2 api connectivity check failed",
    "Checking EC2 API connectivity",
    "failed detecting cluster endpoint",
    "unable to detect the cluster endpoint",
    "leader election lost",
    "Failed to create webhook",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Crash<'h> {
    /// In this function.
    Panic(Option<&'h str>, u64),
    LastWords(&'static str),
    Exit,
}

pub fn find(context: &Context) -> Vec<Trouble> {
    let panics: Vec<_> = context.symptoms.iter().filter(|it| panic_of(it).is_some()).collect();
    let traced: Vec<_> = panics.iter().copied().filter(|it| frame(it).is_some()).collect();
    let crash_of = |it: &Symptom| {
        // A line without a stack belongs with the nearest that has one.
        let next = traced.partition_point(|other| other.at() < it.at());
        let near = traced[next.saturating_sub(1)..].iter().take(2);
        let twin = near.filter(|other| wording(other) == wording(it));
        let twin = twin.min_by_key(|other| other.at().duration_since(it.at()).abs());
        (twin.and_then(|other| frame(other)), wording(it))
    };
    let groups = context.groups(|it| {
        if panic_of(it).is_some() {
            let (nearest, wording) = crash_of(it);
            return Some(Crash::Panic(frame(it).or(nearest).map(|it| &*it.function), wording));
        }
        if let Origin::Exit = it.origin {
            let is_its_cause =
                |panic: &&Symptom| it.at().duration_since(panic.at()).abs() < SAME_PANIC;
            return (!panics.iter().any(is_its_cause)).then_some(Crash::Exit);
        }
        let is_restarting = it.event().is_some_and(|event| event.reason == "BackOff")
            && it.says(&["restarting failed container controller in pod karpenter"]);
        let last_words =
            LAST_WORDS.into_iter().find(|words| it.is_error_line() && it.says(&[words]));
        last_words.map(Crash::LastWords).or(is_restarting.then_some(Crash::Exit))
    });
    let trouble = |(crash, group): (Crash, Group)| {
        let (message, next) = match crash {
            Crash::Panic(..) => panicked(context, &group),
            _ => exited(&group),
        };
        let functions = group.each(|it| frame(it).map(|frame| frame.function.clone()));
        let subjects = group.each(controller).into_iter().map(str::to_owned).chain(functions);
        // Nothing shows that what made it crash is gone.
        let explanation =
            Explanation { subjects: subjects.collect(), message, next, lasting: true };
        let trouble = context.trouble(TroubleKind::ControllerCrash, crash, &group, explanation);
        Trouble { count: trouble.count.saturating_sub(echoes(&group)).max(1), ..trouble }
    };
    groups.into_iter().map(trouble).collect()
}

fn panic_of<'h>(it: &Symptom<'h>) -> Option<&'h Panic> {
    it.line()?.panic()
}

fn frame<'h>(it: &Symptom<'h>) -> Option<&'h Frame> {
    panic_of(it)?.frames.first()
}

fn value<'h>(it: &Symptom<'h>) -> &'h str {
    it.line().and_then(|line| line.error.as_deref()).unwrap_or_default()
}

fn controller<'h>(it: &Symptom<'h>) -> Option<&'h str> {
    it.line()?.controller.as_deref()
}

fn wording(it: &Symptom) -> u64 {
    super::unknown_error::wording(value(it))
}

/// The lines that only repeat a panic which has its stack in another.
fn echoes(group: &Group) -> usize {
    let (traced, bare): (Vec<&Symptom>, Vec<_>) =
        group.0.iter().partition(|it| frame(it).is_some());
    let count =
        |lines: Vec<&Symptom>| lines.iter().map(|it| it.count).fold(0, usize::saturating_add);
    count(traced).min(count(bare))
}

fn panicked(context: &Context, group: &Group) -> (String, String) {
    let last = group.0.iter().copied().rfind(|it| frame(it).is_some()).unwrap_or(group.last());
    let frames = panic_of(last).map_or(&[][..], |panic| &panic.frames);
    // Up to v1.0 a panic in a reconciler is logged in these words, and then raised again.
    let is_fatal = |it: &&Symptom| {
        panic_of(it).is_some_and(|panic| panic.fatal)
            || it.says(&["Observed a panic in reconciler"])
    };
    let fate = match group.0.iter().any(is_fatal) {
        true => "The controller died of a panic",
        false => "The controller recovered from a panic",
    };
    let mut message = match group.each(controller).first() {
        Some(name) => format!("{fate} in its {name} loop"),
        None => fate.to_owned(),
    };
    message += &match value(last) {
        "" => ".".to_owned(),
        value => format!(": {}.", quoted(value)),
    };
    if let Some(Frame { function, place }) = frames.first() {
        let place = place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
        let caller = frames.get(1).map(|it| format!(", called from {}", it.function));
        message += &format!(" It arose in {function}{place}{}.", caller.unwrap_or_default());
    }
    let release = context.release(last.at());
    if let Some((bug, fixed)) = known_crashes::fix(value(last), frames, release) {
        message += &format!(" This matches {bug}, fixed in {fixed}.");
        return (message, format!("Upgrade to {fixed} or later."));
    }
    let report = match frames {
        [] => {
            "Find the stack with `kubectl logs -n kube-system -l app.kubernetes.io/name=karpenter --tail=-1`, adding --previous if the pod has restarted, and check again with it."
        }
        _ => {
            "Plumbline knows no fix for this. Search Karpenter's issues for the function's name, and report it with the stack if it is new. If it began with an upgrade, roll that back."
        }
    };
    (message, known_crashes::cure(value(last)).unwrap_or(report).to_owned())
}

fn exited(group: &Group) -> (String, String) {
    let text = &group.last().text;
    let look = "Read its last lines with `kubectl logs -n kube-system -l app.kubernetes.io/name=karpenter --previous --tail=-1`. If the pod's last state is OOMKilled, raise its memory limit.";
    let next = known_crashes::cure(text).unwrap_or(look);
    (format!("The controller exited: {}.", quoted(text)), next.to_owned())
}
