//! Go's own report of a panic, which is written past the logger and over many lines.

use plumbline_history::Frame;

use super::Fields;
use crate::secrets::scrub;

/// The message of the record that stands for such a report.
pub const FATAL: &str = "panic";
const RECOVERED: &str = "Observed a panic";
const MOST_FRAMES: usize = 6;
const MOST_STACK_BYTES: usize = 32 * 1024;

pub struct Trace {
    message: &'static str,
    value: String,
    stack: String,
    goroutines: usize,
}

impl Trace {
    /// The trace that this line begins, and the prefix that a collector put before it.
    pub fn start(line: &str) -> Option<(Self, &str)> {
        let openings =
            [("] Observed a panic: ", RECOVERED), ("panic: ", FATAL), ("fatal error: ", FATAL)];
        let opened = openings.into_iter().find_map(|(opening, message)| {
            let (prefix, rest) = line.split_once(opening)?;
            (message == RECOVERED || is_collectors(prefix)).then_some((prefix, message, rest))
        });
        // Its first lines may have been left out.
        let headless = || {
            let prefix = line.split_once("goroutine ").filter(|it| it.1.ends_with("[running]:"))?.0;
            is_collectors(prefix).then_some((prefix, FATAL, ""))
        };
        let (prefix, message, rest) = opened.or_else(headless)?;
        // A paste can lose its line breaks.
        let ends = [" [signal ", " goroutine "].into_iter().filter_map(|end| rest.find(end));
        let (value, stack) = rest.split_at(ends.min().unwrap_or(rest.len()));
        let goroutines = usize::from(value.is_empty() || !stack.is_empty());
        Some((Self { message, value: value.into(), stack: stack.into(), goroutines }, prefix))
    }

    /// Takes the line if it belongs to this trace.
    pub fn take(&mut self, line: &str) -> bool {
        let line = line.trim();
        let has = |parts: &[&str]| parts.iter().any(|part| line.contains(part));
        let is_frame = match self.goroutines {
            0 => has(&["[signal ", ".go:"]) || has(&["/karpenter"]) && has(&["/pkg/"]),
            _ => {
                has(&[".go:", ".s:", "0x", "created by ", "exit status ", "..."])
                    || line.ends_with("()")
            }
        };
        if line.contains("goroutine ") && line.ends_with("]:") {
            self.goroutines += 1;
        } else if self.goroutines == 0 && has(&["status code: ", "caused by: "]) {
            if self.value.len() < MOST_STACK_BYTES {
                self.value.extend([" ", line]);
            }
        } else if has(&["panic: ", "fatal error: "]) {
            // A panic that is raised again is printed twice.
            return self.goroutines == 0 && self.value.contains("[recovered");
        } else if !is_frame || line.contains("{\"") {
            // An empty line still has its prefix.
            return line.is_empty() || line.contains(' ') && is_collectors(&format!("{line} "));
        } else if self.goroutines <= 1 && self.stack.len() < MOST_STACK_BYTES {
            self.stack.extend(["\n", line]);
        }
        true
    }

    /// Until then, lines of any kind may be a part of the value.
    pub fn has_reached_the_stack(&self) -> bool {
        self.goroutines > 0
    }

    /// The stack of the goroutine that panicked has been read to its end.
    pub fn is_whole(&self) -> bool {
        self.stack.contains("created by ") || self.stack.contains("main.main(")
    }

    /// Nothing for the trace of another program.
    pub fn fields(&self) -> Option<Fields<'_>> {
        let is_ours =
            self.stack.contains("/karpenter") || !self.is_whole() && !self.value.is_empty();
        is_ours.then(|| Fields {
            level: Some("error".into()),
            message: Some(self.message.into()),
            panic: Some(self.value.as_str().into()),
            stack: Some(self.stack.as_str().into()),
            ..Fields::default()
        })
    }
}

/// A time, a pod's name and the like, as opposed to the start of a sentence.
fn is_collectors(prefix: &str) -> bool {
    let is_label = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit() || "/|›-".contains(c))
            || ["karpenter", "controller", "stderr", "stdout", "F", "P"].contains(&word)
    };
    !prefix.contains(['{', '"'])
        && !prefix.ends_with(char::is_alphanumeric)
        && prefix.split_whitespace().all(is_label)
}

/// Without what Go and its libraries add to the value.
pub fn bare_value(value: &str) -> &str {
    let value = value.split(" [recovered").next().unwrap_or(value).trim();
    let explained = || value.strip_prefix('"')?.split_once("\" (")?.1.strip_suffix(')');
    explained().unwrap_or(value)
}

/// Karpenter's own frames. It goes by words, since a paste may have lost its line breaks.
pub fn frames(stack: &str) -> Vec<Frame> {
    let stack = stack.split("created by ").next().unwrap_or_default();
    let is_ours = |word: &&str| {
        word.contains("/karpenter") && (word.contains("/pkg/") || word.contains("/cmd/"))
    };
    let mut frames: Vec<Frame> = Vec::new();
    for word in stack.split_whitespace().filter(is_ours) {
        let name = word.rsplit('/').next().unwrap_or(word);
        if !name.contains(".go:") {
            let arguments = name.rfind('(').filter(|&at| !name[..at].ends_with('.'));
            let function = scrub(&name[..arguments.unwrap_or(name.len())]);
            frames.push(Frame { function, place: None });
        } else if let Some(frame) = frames.last_mut() {
            frame.place.get_or_insert_with(|| scrub(name));
        }
    }
    frames.truncate(MOST_FRAMES);
    frames
}
