//! A watch is reported part by part, and must come out as if it had been read whole.

use std::path::Path;

use jiff::SignedDuration;
use plumbline_history::{Ending, Event, History, Level, LogLine, Record, Script};
use plumbline_invariants::Verdict;
use plumbline_reports::{Report, Timings};

const MINUTE: SignedDuration = SignedDuration::from_mins(1);

/// A real history, with a record each minute from `before` its middle until hours after it.
fn amid_a_long_watch(name: &str, before: SignedDuration) -> History {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/histories/v1.14.0");
    let mut history = History::open(&folder.join(format!("{name}.jsonl.gz"))).unwrap();
    history.header.watch = true;
    history.records.retain(|record| !matches!(record.event, Event::Script(_)));
    let start = history.records[history.records.len() / 2].at - before;
    let event = Event::Script(Script::Step(String::new()));
    let beats = (0..200).map(|it| Record { at: start + MINUTE * it, event: event.clone() });
    history.records.extend(beats);
    history.records.sort_by_key(|record| record.at);
    history
}

#[test]
fn timings_are_the_same_wherever_the_parts_meet() {
    for name in ["replacement.category_change", "interruption.spot_warning"] {
        // With these limits a part starts every 25 minutes, and lasts 50.
        for seconds in
            [25 * 60, 50 * 60, 75 * 60].into_iter().flat_map(|cut| (cut - 20..cut + 20).step_by(9))
        {
            let history = amid_a_long_watch(name, SignedDuration::from_secs(seconds));
            let whole = Timings::of(&history);
            let mut joined = Report::of_history(name, &history).scenarios.remove(0).timings;
            joined
                .nodes
                .sort_by_key(|node| whole.nodes.iter().position(|it| it.claim == node.claim));
            assert!(whole.spans().count() > 10);
            assert_eq!(joined.nodes, whole.nodes, "{name} after {seconds} s");
            let downtime = |it: &Timings| it.workloads[0].downtime_seconds.unwrap();
            assert!(
                (downtime(&joined) - downtime(&whole)).abs() < 1e-6,
                "{name} after {seconds} s"
            );
        }
    }
}

#[test]
fn a_trouble_is_counted_once_across_parts_and_weighs_only_while_it_lasts() {
    for (minutes, verdict) in [(100, Verdict::Held), (200, Verdict::Inconclusive)] {
        let mut history = amid_a_long_watch("join.one_node", MINUTE);
        let error = Some("the widget is upside down".into());
        let line =
            LogLine { level: Level::Error, message: "failed".into(), error, ..LogLine::default() };
        let beats = history.records.iter_mut().filter(|it| matches!(it.event, Event::Script(_)));
        beats.take(minutes).for_each(|it| it.event = Event::Log(line.clone().into()));
        let at = history.records.last().unwrap().at;
        history.records.push(Record { at, event: Event::Script(Script::End(Ending::Completed)) });

        let scenario = Report::of_history("watch", &history).scenarios.remove(0);
        let [trouble] = &scenario.troubles[..] else { panic!("{:#?}", scenario.troubles) };
        let first = history.records.iter().find(|it| it.event == Event::Log(line.clone().into()));
        assert_eq!((trouble.count, trouble.first), (minutes, first.map(|it| it.at)));
        assert_eq!(scenario.verdict, verdict, "{:?}", scenario.reason);
    }
}
