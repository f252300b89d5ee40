//! Live progress: a line for each running scenario on a terminal, and plain lines elsewhere.
//! Nothing here fails when the terminal has gone.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anstream::{AutoStream, ColorChoice};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use plumbline_reports::terminal::{style, unstyled};
use plumbline_runner::{Listener, RunEvent};

use crate::output::{note, printable};

const TICK: Duration = Duration::from_millis(250);
/// Without a terminal, a running scenario gets a line after this long, and then ever more rarely.
const SHORTEST_SILENCE: Duration = Duration::from_secs(15);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Display {
    bars: MultiProgress,
    environment: Option<ProgressBar>,
    running: Vec<Running>,
    total: usize,
    finished: usize,
}

struct Running {
    scenario: String,
    bar: ProgressBar,
    started: Instant,
    next_line: Duration,
}

/// The display is cleared when the last clone is dropped.
pub fn listener() -> Listener {
    let display = Arc::new(Mutex::new(Display::default()));
    let weak = Arc::downgrade(&display);
    tokio::spawn(async move {
        while weak.upgrade().map(|display| lock(&display).break_silences()).is_some() {
            tokio::time::sleep(TICK).await;
        }
    });
    Arc::new(move |event| lock(&display).show(event))
}

fn lock(display: &Mutex<Display>) -> MutexGuard<'_, Display> {
    display.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Display {
    fn show(&mut self, event: RunEvent) {
        match event {
            RunEvent::Environment { line, is_real: false }
                if !self.bars.is_hidden() && !line.starts_with("note: ") =>
            {
                let bar = self.environment.take().unwrap_or_else(|| self.spinner("environment"));
                bar.set_message(printable(line));
                self.environment = Some(bar);
            }
            RunEvent::Environment { line, .. } => self.print(&printable(line)),
            RunEvent::Planned { to_run, skipped } => {
                self.environment = None;
                self.total = to_run;
                self.print(&format!("{to_run} to run, {skipped} skipped"));
            }
            RunEvent::Started { scenario } => self.running.push(Running {
                scenario: scenario.to_owned(),
                bar: self.spinner(scenario),
                started: Instant::now(),
                next_line: SHORTEST_SILENCE,
            }),
            RunEvent::Step { scenario, step } => {
                // Repetitions share a name, and an event does not tell which it is of.
                for running in self.running.iter().filter(|it| it.scenario == scenario) {
                    running.bar.set_message(printable(step));
                }
            }
            RunEvent::Finished { scenario, judgement, took } => {
                if let Some(index) = self.running.iter().position(|it| it.scenario == scenario) {
                    self.running.remove(index);
                }
                self.finished += 1;
                let (style, verdict) =
                    (style(judgement.verdict), format!("{:?}", judgement.verdict));
                self.print(&format!(
                    "{style}{:>12}{style:#} {:>4} s  {scenario}  ({}/{})",
                    verdict.to_lowercase(),
                    took.as_secs(),
                    self.finished,
                    self.total,
                ));
            }
            RunEvent::Warning(warning) => self.print(&format!("warning: {}", printable(warning))),
        }
    }

    fn break_silences(&mut self) {
        if !self.bars.is_hidden() {
            return;
        }
        for Running { scenario, bar, started, next_line } in &mut self.running {
            let age = started.elapsed();
            if age >= *next_line {
                *next_line = age + age.min(LONGEST_SILENCE);
                let (seconds, name) = (age.as_secs(), printable(scenario));
                note(&format!("{:>12} {seconds:>4} s  {name}  {}", "running", bar.message()));
            }
        }
    }

    fn spinner(&self, name: &str) -> ProgressBar {
        let style =
            ProgressStyle::with_template("{spinner:>12} {elapsed:>6}  {prefix}  {wide_msg:.dim}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = self
            .bars
            .add(ProgressBar::new_spinner().with_style(style).with_prefix(printable(name)));
        if !bar.is_hidden() {
            bar.enable_steady_tick(TICK);
        }
        bar
    }

    /// `MultiProgress::suspend` would panic on a closed terminal.
    fn print(&self, line: &str) {
        if self.bars.is_hidden() {
            return note(line);
        }
        let _ = match AutoStream::choice(&std::io::stderr()) {
            ColorChoice::Never => self.bars.println(unstyled(line)),
            _ => self.bars.println(line),
        };
    }
}
