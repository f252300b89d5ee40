use crate::prelude::*;

pub const TERMINATES_ONLY_RELEASED: Invariant = Invariant {
    name: "terminates-only-released",
    topic: super::TOPIC,
    kind: Promise,
    statement: "The controller terminates an instance only if its claim is deleting, or if no \
                claim names it and it is over 30 seconds old.",
    exceptions: &["EC2 and its users terminate instances too."],
    since: Some(Version::new(1, 0, 0)),
    needs: &[Source::CloudCalls],
};

pub const CHECKS: &[Check] = &[Check::EachLife(&[Source::Claims], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(call) = life.terminate_call() else { return };
    let (name, instance, window) = (life.name(), life.instance_name(), case.as_read_at(call.sent));
    let note =
        |when: String| Note::on(life, format!("{instance} was terminated {when}.")).cite(call);
    let launched = life.instance.first().map(|first| first.launched.unwrap_or(first.at));
    if let Some(deleted) = life.claim_deleted().filter(|deleted| deleted.at <= window.to) {
        notes.held(note(format!("once {name} was deleting")).cite(deleted));
    } else if life.bound().is_some_and(|bound| bound.at <= window.from) {
        let note = note(format!("although {name} was not deleting"));
        notes.violated_unless_missed(
            window,
            &[Source::Claims],
            note.cite(life.claim.at(call.sent)),
        );
    } else if let Some(launched) = launched.filter(|it| window.to < it.plus(STRAY_AGE)) {
        let note = note(format!(
            "{} after its launch, too soon for a stray",
            between(launched, call.sent)
        ));
        notes.violated_unless_missed(window, &[Source::Claims], note.cite(life.instance.first()));
    } else {
        notes.held(note("as a stray".into()).cite(life.instance.first()));
    }
}
