//! Shifts and drops records of real histories by seeded chance, and holds the judge between two
//! bounds: it accuses only where a plain rule is broken, and never calls that subject held.

use std::{collections::BTreeSet, mem::discriminant, sync::Arc};

use fastrand::Rng;
use jiff::SignedDuration;
use plumbline_history::*;
use plumbline_invariants::*;

use super::{
    RECORDED,
    edit::HistoryEditor,
    plain_outcomes::OUTCOMES,
    plain_rules::{RULES, Rule},
    recorded,
    trace::Trace,
};
use crate::examples::recorded_edits;

/// For each history. `PLUMBLINE_MUTATIONS` asks for more.
const MUTATIONS: u64 = 6;

#[test]
fn the_judge_agrees_with_a_plain_statement_of_each_rule() {
    let count = std::env::var("PLUMBLINE_MUTATIONS").map_or(MUTATIONS, |it| it.parse().unwrap());
    let real = RECORDED.iter().filter(|(name, _)| name.starts_with("v1.14.0/"));
    // Claims that share an instance have no Node of their own for a rule to speak of.
    let edits = recorded_edits().filter(|edit| edit.breaks != ONE_INSTANCE_PER_CLAIM);
    let edited = edits.map(|edit| {
        let mut editor = HistoryEditor(recorded(&format!("v1.14.0/{}", edit.scenario)).clone());
        (edit.apply)(&mut editor);
        (edit.title.to_owned(), editor.finish())
    });
    let (mut wrong, mut ever_broken) = (Vec::new(), BTreeSet::new());
    let originals = real.map(|(name, it)| (name.clone(), it.clone())).chain(edited);
    for (salt, (name, original)) in (0..).zip(originals) {
        for seed in 0..=count {
            let mut history = original.clone();

            let change = if seed == 0 {
                "as it is".into()
            } else {
                mutate(&mut history, Rng::with_seed(seed << 16 | salt))
            };
            let problems = compare(&in_recorded_order(history), &mut ever_broken);
            wrong
                .extend(problems.into_iter().map(|problem| format!("{name}, {change}: {problem}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    for invariant in all() {
        assert!(ever_broken.contains(invariant.name), "no plain rule of {} broke", invariant.name);
    }
}

/// The plain rules know only the order of the records, so the resource versions must follow it.
fn in_recorded_order(history: History) -> History {
    let (mut editor, mut version) = (HistoryEditor(history), 0);
    editor.metas(|meta| {
        version += 1;
        meta.resource_version = meta.resource_version.and(Some(version));
    });
    editor.0
}

fn compare(history: &History, ever_broken: &mut BTreeSet<&str>) -> Vec<String> {
    let (judgement, trace) = (judge(history), Trace::of(history));
    let (subjects, mut problems) = (trace.subjects(), Vec::new());
    for (Invariant { name, .. }, rule) in RULES.iter().chain(OUTCOMES) {
        let findings = || judgement.findings.iter().filter(|it| it.invariant == *name);
        let not_shown = judgement.not_shown.iter().filter(|it| it.invariant == *name);
        let doubted =
            findings().filter(|it| it.verdict != Verdict::Held).flat_map(|it| &it.subjects);
        let doubted: Vec<_> = doubted.chain(not_shown.flat_map(|it| &it.subjects)).collect();
        let held = findings().find(|it| it.verdict == Verdict::Held);
        let is_broken = match rule {
            Rule::OfRun(breaks) => breaks(&trace),
            Rule::OfClaim(breaks) => {
                let broken: Vec<_> =
                    subjects.iter().filter(|it| breaks(&trace, it)).map(|it| &it.claim).collect();
                let is_held = |claim| held.is_some_and(|it| it.subjects.contains(claim));
                let green =
                    broken.iter().filter(|claim| is_held(claim) && !doubted.contains(claim));
                problems.extend(green.map(|claim| format!("{name} is wrongly held for {claim}")));
                !broken.is_empty()
            }
        };
        if is_broken {
            ever_broken.insert(name);
        } else if let Some(finding) = findings().find(|it| it.verdict == Verdict::Violated) {
            problems.push(format!("{name} wrongly accuses: {}", finding.message));
        }
    }
    problems
}

/// Drops one record, or moves it. An object's other records make way, so that it keeps its order.
fn mutate(history: &mut History, mut rng: Rng) -> String {
    let records = &mut history.records;
    let is_judged = |it: &Record| match &it.event {
        Event::Log(line) => line.fact.is_some(),
        Event::CloudCall(call) => !call.instances.is_empty(),
        event => object(event).is_some() || matches!(event, Event::ApiWrite(_)),
    };
    let index = rng
        .choice(Vec::from_iter((0..records.len()).filter(|&it| is_judged(&records[it]))))
        .unwrap();
    let chosen = records[index].clone();
    if rng.u8(..4) == 0 {
        records.remove(index);
        return format!("dropping {}", describe(&chosen));
    }
    let size = rng.choice([100, 1_000, 2_500, 10_000, 60_000]).unwrap();
    let (first, last) = (records[0].at, records[records.len() - 2].at);
    let to = (chosen.at + SignedDuration::from_millis(rng.i64(-size..=size))).clamp(first, last);
    let is_same = |other: &Event| {
        discriminant(other) == discriminant(&chosen.event)
            && object(other).is_some()
            && object(other) == object(&chosen.event)
    };
    for (place, record) in records.iter_mut().enumerate() {
        let is_passed = if place < index { record.at > to } else { record.at < to };
        if place == index || is_passed && is_same(&record.event) {
            let by = to.duration_since(record.at);
            record.at = to;
            match &mut record.event {
                Event::ApiWrite(write) => Arc::make_mut(write).sent += by,
                Event::CloudCall(call) => Arc::make_mut(call).sent += by,
                _ => {}
            }
        }
    }
    records.sort_by_key(|record| record.at);
    format!("moving {} by {:#}", describe(&chosen), to.duration_since(chosen.at))
}

fn object(event: &Event) -> Option<&str> {
    match event {
        Event::Claim(it) => Some(&it.object().meta.name),
        Event::Node(it) => Some(&it.object().meta.name),
        Event::Pod(it) => Some(&it.object().meta.name),
        Event::Instance(it) => Some(&it.id.0),
        // One reconcile writes its lines to one log.
        Event::Log(it) => it.reconcile_id.as_deref(),
        _ => None,
    }
}
