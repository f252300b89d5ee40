//! How invariants read a case. All see one life before any sees the next, so that a fleet too large
//! for the CPU's cache is fetched from memory once, and not once for each invariant.

use plumbline_history::Source;

use crate::{
    all,
    case::{Case, Life, Tenant},
    catalog::CHECKS,
    notes::Notes,
};

pub enum Check {
    /// Judges one life, if these sources were followed.
    EachLife(&'static [Source], fn(&Case, &Life, &mut Notes)),
    /// The same, with the pods that were bound to its Node.
    WithPods(&'static [Source], fn(&Case, &Life, &[Tenant], &mut Notes)),
    /// Judges the lives together, if these sources were followed.
    Fleet(&'static [Source], for<'a> fn(&'a Case<'a>) -> Box<dyn Tally<'a> + 'a>),
    /// Judges anything else, after the lives.
    Whole(fn(&Case, &mut Notes)),
}

/// What an invariant must know of all lives before it can judge any.
pub trait Tally<'a> {
    fn add(&mut self, case: &'a Case<'a>, life: &'a Life<'a>, pods: &[Tenant]);
    fn judge(self: Box<Self>, case: &Case, notes: &mut Notes);
}

/// What each invariant has to say, in the order of [`all`].
pub fn run_all<'a>(case: &'a Case<'a>) -> Vec<Notes<'a>> {
    let mut notes: Vec<_> = all().iter().map(|invariant| Notes::new(case, invariant)).collect();
    let (mut of_each_life, mut with_pods) = (Vec::new(), Vec::new());
    let (mut tallies, mut of_whole) = (Vec::new(), Vec::new());
    for (invariant, checks) in CHECKS.iter().enumerate() {
        for check in *checks {
            match *check {
                Check::EachLife(sources, _)
                | Check::WithPods(sources, _)
                | Check::Fleet(sources, _)
                    if !case.covers(sources) => {}
                Check::EachLife(_, check) => of_each_life.push((invariant, check)),
                Check::WithPods(_, check) => with_pods.push((invariant, check)),
                Check::Fleet(_, start) => tallies.push((invariant, start(case))),
                Check::Whole(check) => of_whole.push((invariant, check)),
            }
        }
    }
    for (life, pods) in case.lives_with_pods() {
        for &(invariant, check) in &of_each_life {
            check(case, life, &mut notes[invariant]);
        }
        for &(invariant, check) in &with_pods {
            check(case, life, &pods, &mut notes[invariant]);
        }
        tallies.iter_mut().for_each(|(_, tally)| tally.add(case, life, &pods));
    }
    for (invariant, tally) in tallies {
        tally.judge(case, &mut notes[invariant]);
    }
    for (invariant, check) in of_whole {
        check(case, &mut notes[invariant]);
    }
    notes
}
