//! Spreads the rows of `kubectl get --watch` over time. They have no times, but they come in order,
//! and the age of an object grows from one of its rows to the next.

use foldhash::HashMap;
use jiff::SignedDuration;

use crate::parsed::Dump;

/// Ages that contradict each other could add up to a time that does not exist.
const LONGEST: SignedDuration = SignedDuration::from_hours(24 * 365 * 40);

/// The rows of one object, each with its age.
struct Series {
    rows: Vec<(usize, SignedDuration)>,
    /// When the first and the last were printed, counted from the first row of the file.
    first: SignedDuration,
    last: SignedDuration,
}

/// Sets [`crate::parsed::DumpedObject::ago`], unless the rows may all be of one moment.
pub fn spread(dump: &mut Dump) {
    let (all, end) = series(dump);
    let has_aged = |series: &Series| series.rows.iter().any(|row| row.1 != series.rows[0].1);
    if !dump.watched && !all.iter().any(has_aged) {
        return;
    }
    // Counted back from an object's last row, so that each shows it no older than kubectl did.
    for Series { rows, last, .. } in all {
        let (_, last_age) = rows[rows.len() - 1];
        for (row, age) in rows {
            dump.objects[row].ago = Some((end - last + (last_age - age)).min(LONGEST));
        }
    }
}

/// Also gives the least time that passed from the first row to the last.
fn series(dump: &Dump) -> (Vec<Series>, SignedDuration) {
    let (mut all, mut now) = (Vec::<Series>::new(), SignedDuration::ZERO);
    let mut by_name = HashMap::<_, usize>::default();
    for (row, dumped) in dump.objects.iter().enumerate().filter(|(_, it)| it.is_row) {
        let Some(((kind, meta), age)) = dumped.identity().zip(dumped.age) else { continue };
        // One that is younger than before is another Node of the same name.
        let goes_on = |index: &usize| all[*index].rows.last().is_some_and(|last| last.1 <= age);
        match by_name.get(&(kind, &meta.name)).copied().filter(goes_on) {
            Some(index) => {
                let series = &mut all[index];
                let (_, first_age) = series.rows[0];
                now = now.max(series.first + (age - first_age) - rounding(first_age));
                series.last = now;
                series.rows.push((row, age));
            }
            None => {
                by_name.insert((kind, &meta.name), all.len());
                all.push(Series { rows: vec![(row, age)], first: now, last: now });
            }
        }
    }
    (all, now)
}

/// How much kubectl may have cut off an age.
fn rounding(age: SignedDuration) -> SignedDuration {
    SignedDuration::from_mins(match age.as_mins() {
        ..10 => 0,
        10..480 => 1,
        480..11_520 => 60,
        _ => 24 * 60,
    })
}
