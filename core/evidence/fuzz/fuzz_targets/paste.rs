//! Any bytes give an error, or a history in time order that survives being saved.

#![no_main]

use std::path::Path;

use plumbline_evidence::{Evidence, Options};
use plumbline_history::History;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut evidence = Evidence::default();
    let reading = evidence
        .add("paste", bytes)
        .and_then(|()| evidence.finish(&Options::default(), |_| Vec::<(usize, ())>::new()));
    let Some(reading) = reading.ok().filter(|reading| reading.summary.is_some()) else { return };
    assert!(reading.history.records.is_sorted_by_key(|record| record.at));
    let mut saved = Vec::new();
    reading.history.write(&mut saved).unwrap();
    assert_eq!(History::read(&saved[..], Path::new("saved")).unwrap(), reading.history);
});
