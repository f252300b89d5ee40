//! What a `plumbline run` costs, and where its time goes. The arguments are those of `run`:
//!
//!     cargo bench --bench cost -- --karpenter DIR thousand_nodes --profile scale

mod process;
mod time_spent;

use std::{collections::BTreeMap, env, path::Path};

use anyhow::Result;
use jiff::Timestamp;
use plumbline_history::{Event, History};
use plumbline_reports::{Report, RunFolder};

use time_spent::TimeSpent;

fn main() -> Result<()> {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cost");
    let out = env::var_os("PLUMBLINE_OUT").map_or(out, Into::into);
    let arguments = env::args_os().skip(1).filter(|argument| argument != "--bench");
    let start = Timestamp::now();
    let cost = process::measure(arguments, &out)?;

    let report = Report::open(&out)?;
    let mut verdicts = BTreeMap::<_, usize>::new();
    report.scenarios.iter().for_each(|it| *verdicts.entry(it.verdict).or_default() += 1);
    println!("verdicts        {verdicts:?}");
    if let Some(first) = cost.first_verdict {
        println!("first verdict   {:.1} s", first.as_secs_f64());
    }
    println!("whole run       {:.1} s", start.duration_until(Timestamp::now()).as_secs_f64());
    let (own, all) = (cost.own_cpu.as_secs_f64(), (cost.own_cpu + cost.others_cpu).as_secs_f64());
    println!(
        "CPU             {all:.0} s, of which Plumbline {own:.1} s ({:.1}%)",
        own / all * 100.0
    );
    println!("peak memory     {} MB of Plumbline's own", cost.peak_memory_bytes / 1_000_000);
    describe_histories(&RunFolder::open(&out)?)
}

fn describe_histories(run: &RunFolder) -> Result<()> {
    let (mut records, mut gaps, mut stalls, mut spent) = (0, 0, 0, TimeSpent::default());
    for path in run.scenarios()?.iter().map(|it| it.history()).filter(|path| path.exists()) {
        let history = History::open(&path)?;
        let events = || history.records.iter().map(|record| &record.event);
        records += events().count();
        gaps += events().filter(|it| matches!(it, Event::Gap { .. })).count();
        stalls += events().filter(|it| matches!(it, Event::Stall(_))).count();
        spent.add(&history);
    }
    println!("histories       {records} records, {gaps} gaps, {stalls} stalls");
    print!("{spent}");
    Ok(())
}
