//! What commands print, and the flags that choose its form.

use std::{
    io::{self, Write},
    sync::Arc,
};

use anyhow::Result;
use plumbline_reports::{Format, Report, terminal};
use plumbline_world::Progress;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

#[derive(Clone, Copy, clap::Args)]
pub struct FormatFlag {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: FormatName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatName {
    Text,
    Json,
    Markdown,
}

impl From<FormatFlag> for Format {
    fn from(flag: FormatFlag) -> Self {
        match flag.format {
            FormatName::Text => Self::Text,
            FormatName::Json => Self::Json,
            FormatName::Markdown => Self::Markdown,
        }
    }
}

#[derive(Clone, Copy, clap::Args)]
pub struct VerboseFlag {
    /// Also print the tables of timings, skips and profiles, and all that was not shown
    #[arg(long, short)]
    verbose: bool,
}

impl VerboseFlag {
    pub fn render(self, report: &Report, format: Format) -> String {
        match format {
            Format::Text if !self.verbose => terminal::brief(report),
            _ => report.render(format),
        }
    }
}

/// A reader that stops early, as `head` does, must not change the exit code.
pub fn print(text: &str) -> Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// A line of progress, which is lost if the terminal has gone or the disk is full.
pub fn note(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// For lines that are the command's result.
pub fn lines_on_stdout() -> Progress {
    Arc::new(|line| drop(print(&(printable(line) + "\n"))))
}

pub fn lines_on_stderr() -> Progress {
    Arc::new(|line| note(&printable(line)))
}

/// Keeps a name or a log line from steering the terminal, or showing a secret.
pub fn printable(text: &str) -> String {
    plumbline_evidence::redact(text).replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
