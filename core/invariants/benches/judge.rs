//! How many records `judge` takes in a second of CPU time, on fleets of growing size.

#[allow(dead_code, unused_imports)]
#[path = "../tests/judge/story/mod.rs"]
mod story;

use std::hint::black_box;

use nix::sys::{
    resource::{UsageWho, getrusage},
    time::TimeValLike,
};
use plumbline_history::*;
use plumbline_invariants::{Verdict, judge};
use story::*;

/// The same as the command's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PODS_A_NODE: usize = 10;
const FLEETS: [usize; 3] = [100, 1_000, LARGEST];
const LARGEST: usize = 10_000;
const ROUNDS: usize = 15;

fn main() {
    // Judged over and over, one small history would stay in the CPU's cache, as no real one does.
    let fleets = FLEETS.map(|nodes| copies_as_read(rolled_fleet(nodes), LARGEST / nodes));
    fleets.iter().for_each(|copies| assert_eq!(judge(&copies[0]).verdict, Verdict::Held));
    // The sizes take turns, so that a change in the machine's speed reaches them alike.
    let rounds = [(); ROUNDS].map(|()| fleets.each_ref().map(|copies| seconds_for_each(copies)));
    println!("nodes  records  median ms  records/s  times the last");
    for (size, nodes) in FLEETS.into_iter().enumerate() {
        let records = fleets[size][0].records.len();
        let seconds = median(rounds.map(|round| round[size]));
        let (millis, rate) = (seconds * 1e3, records as f64 / seconds);
        let growth = size.checked_sub(1).map(|last| median(rounds.map(|it| it[size] / it[last])));
        let growth = growth.map(|growth| format!("{growth:.1}")).unwrap_or_default();
        println!("{nodes:>5} {records:>8} {millis:>10.1} {rate:>10.0} {growth:>15}");
    }
}

fn seconds_for_each(histories: &[History]) -> f64 {
    let start = cpu_microseconds();
    histories.iter().for_each(|history| drop(black_box(judge(black_box(history)))));
    (cpu_microseconds() - start) as f64 / 1e6 / histories.len() as f64
}

fn median(mut values: [f64; ROUNDS]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[ROUNDS / 2]
}

/// Reading decides where records lie in memory, and what they share.
fn copies_as_read(history: History, count: usize) -> Vec<History> {
    let mut file = Vec::new();
    history.write(&mut file).expect("memory takes any write");
    drop(history);
    let read = |_| History::read(&file[..], "fleet".as_ref()).expect("a history reads back");
    (0..count).map(read).collect()
}

fn cpu_microseconds() -> i64 {
    let usage = getrusage(UsageWho::RUSAGE_SELF).expect("a process can read its own usage");
    (usage.user_time() + usage.system_time()).num_microseconds()
}

/// Every node joins and runs its pods. Then all drift, and are replaced one after another.
fn rolled_fleet(nodes: usize) -> History {
    let mut story = live().budget("10%");
    for index in 0..nodes {
        let (old, new) = (format!("old-{index}"), format!("new-{index}"));
        let pods =
            |claim: &str| Vec::from_iter((0..PODS_A_NODE).map(|pod| format!("{claim}-{pod}")));
        story =
            pods(&old).iter().fold(story.at(0).join(&old), |story, pod| start(story, pod, &old));
        story = story.at(30).mark(&old, Conditions::DRIFTED).at(40 + index as i64);
        story = story.pick(&old, DisruptionReason::Drifted, &[&new]).join(&new);
        story = story.after(1).delete(&old).begin_drain(&old);
        story = pods(&old).iter().fold(story, |story, pod| story.evict(pod)).after(2);
        story = pods(&old).iter().fold(story, |story, pod| story.exit(pod));
        story = pods(&new).iter().fold(story, |story, pod| start(story, pod, &new));
        story = story.after(1).dismantle(&old);
    }
    let end = 100 + nodes as i64;
    story.at(end).script(Script::Settled).end(end).history()
}

fn start(story: Story, pod: &str, claim: &str) -> Story {
    story.pod(pod, |pod, _| pod.unschedulable = true).run(pod, claim)
}
