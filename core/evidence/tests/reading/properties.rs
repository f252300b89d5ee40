use plumbline_history::Fact;
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::{wrappers::wrapped, *};

fn samples() -> Vec<String> {
    let names = [
        SPOT,
        CONSOLE,
        DELETING_CLAIM,
        "datadog-csv-no-names-v0.35/input.csv",
        "never-initialized-get-table-v1.0/input.txt",
    ];
    let described = [include_str!("described-claim.txt"), include_str!("described-node.txt")];
    names.map(sample).into_iter().chain(described.map(String::from)).collect()
}

fn logs() -> impl Strategy<Value = String> {
    select(vec![sample(SPOT), sample(CONSOLE)])
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::with_cases(100)
    })]

    #[test]
    fn any_damage_gives_an_error_or_an_ordered_history_that_can_be_saved(
        text in select(samples()),
        edits in prop::collection::vec((any::<Index>(), 0..40_usize, r#"[\n\t "{}\[\]:,│`\\é0-9a-]{0,4}"#), 1..12),
    ) {
        let mut bytes = text.into_bytes();
        for (at, removed, added) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + removed), added.bytes());
        }
        if let Ok((history, _)) = try_read(&bytes) {
            prop_assert!(history.records.is_sorted_by_key(|record| record.at));
            let mut saved = Vec::new();
            history.write(&mut saved).unwrap();
            prop_assert_eq!(read(saved), history);
        }
    }

    #[test]
    fn prose_between_records_is_counted_and_changes_nothing(
        log in logs(),
        prose in prop::collection::vec((any::<Index>(), "[A-Z][a-z]{2,8}( [a-z]{1,8}){2,6}[.?!]"), 0..5),
    ) {
        let mut lines: Vec<_> = log.lines().collect();
        prose.iter().for_each(|(at, line)| lines.insert(at.index(lines.len() + 1), line));
        let (history, summary) = try_read(lines.join("\n")).unwrap();
        prop_assert_eq!(history.records, read(&log).records);
        prop_assert_eq!(summary.unread_lines, prose.len());
    }

    #[test]
    fn a_log_may_be_split_into_files_in_any_order(log in logs(), cut in any::<Index>()) {
        let lines: Vec<_> = log.split_inclusive('\n').collect();
        let (first, second) = lines.split_at(cut.index(lines.len()));
        let files = [second.concat(), first.concat()];
        let (history, _) = read_files(&[files[0].as_bytes(), files[1].as_bytes()], &Options::default()).unwrap();
        let sorted = |history: &History| {
            let mut facts = facts(history);
            facts.sort_by_key(|(at, line)| (*at, line.message.clone()));
            facts
        };
        prop_assert_eq!(sorted(&history), sorted(&read(&log)));
    }

    #[test]
    fn a_terminal_may_wrap_at_any_width(log in logs(), width in 70..250_usize) {
        let rows = each_line(&log, |line| wrapped(line, width).join("\n"));
        prop_assert_eq!(facts(&read(rows)), facts(&read(&log)));
    }

    #[test]
    fn a_cut_line_costs_no_other_and_invents_nothing(log in logs(), line in any::<Index>(), cut in any::<Index>()) {
        let mut lines: Vec<_> = log.lines().collect();
        let line = line.index(lines.len());
        let whole = facts(&read(&log));
        let others = facts(&read([&lines[..line], &lines[line + 1..]].concat().join("\n")));
        lines[line] = &lines[line][..cut.index(lines[line].len())];
        let found = facts(&try_read(lines.join("\n")).unwrap().0);
        prop_assert!(others.iter().all(|fact| found.contains(fact)));
        for (at, line) in &found {
            let is_of = |(when, original): &(Timestamp, LogLine)| {
                let agrees = |name: &Option<String>, with: &Option<String>| name.is_none() || name == with;
                when == at && original.message.starts_with(&line.message)
                    && agrees(&line.claim, &original.claim) && agrees(&line.node, &original.node)
            };
            prop_assert!(whole.iter().any(is_of), "{line:?}");
            let never_joined = matches!(line.fact, Some(Fact::ClaimReleased { registered: Some(false), .. }));
            prop_assert!(!never_joined);
        }
    }
}
