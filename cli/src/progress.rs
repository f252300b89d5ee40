//! Live progress: a line for each running scenario on a terminal, and plain lines elsewhere.

use std::{
    io::{IsTerminal, stderr},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use plumbline_reports::terminal::style;
use plumbline_runner::{Listener, RunEvent};

use crate::output::printable;

const TICK: Duration = Duration::from_millis(250);

#[derive(Default)]
struct Display {
    bars: MultiProgress,
    environment: Option<ProgressBar>,
    running: Vec<(String, ProgressBar)>,
    total: usize,
    finished: usize,
}

/// The display is cleared when the last clone is dropped.
pub fn listener() -> Listener {
    let display = Mutex::new(Display::default());
    Arc::new(move |event| display.lock().unwrap_or_else(PoisonError::into_inner).show(event))
}

impl Display {
    fn show(&mut self, event: RunEvent) {
        match event {
            RunEvent::Environment { line, is_real: false }
                if stderr().is_terminal() && !line.starts_with("note: ") =>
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
            RunEvent::Started { scenario } => {
                self.running.push((scenario.to_owned(), self.spinner(scenario)))
            }
            RunEvent::Step { scenario, step } => {
                if let Some((_, bar)) = self.running.iter().find(|(name, _)| *name == scenario) {
                    bar.set_message(printable(step));
                }
            }
            RunEvent::Finished { scenario, judgement, took } => {
                if let Some(index) = self.running.iter().position(|(name, _)| *name == scenario) {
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

    fn print(&self, line: &str) {
        self.bars.suspend(|| anstream::eprintln!("{line}"));
    }
}
