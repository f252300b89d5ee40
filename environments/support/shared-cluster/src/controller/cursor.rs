use jiff::Timestamp;

/// A place in a pod's log. A kubelet resumes only at whole seconds, so it sends some lines again.
#[derive(Default)]
pub struct Cursor {
    /// The kubelet's time for the last line taken, and how many lines were taken with that time.
    last: Option<(Timestamp, usize)>,
    /// How many lines with that time the present stream has still to repeat.
    repeats: usize,
}

impl Cursor {
    /// Begins another stream, and gives the time from which to ask for it.
    pub fn resume(&mut self) -> Option<Timestamp> {
        self.repeats = self.last.map_or(0, |(_, count)| count);
        self.last.map(|(time, _)| time)
    }

    /// The text of a line without the kubelet's timestamp, unless it has been taken before.
    pub fn take<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        let (stamp, text) = line.split_once(' ').unwrap_or((line, ""));
        let Ok(time) = stamp.parse::<Timestamp>() else { return Some(line) };
        match &mut self.last {
            // Standard output and standard error can be stamped out of order.
            Some((last, _)) if time < *last => return (self.repeats == 0).then_some(text),
            Some((last, _)) if time == *last && self.repeats > 0 => {
                self.repeats -= 1;
                return None;
            }
            Some((last, count)) if time == *last => *count += 1,
            _ => (self.last, self.repeats) = (Some((time, 1)), 0),
        }
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: [&str; 5] = [
        "2026-01-01T00:00:00.1Z a",
        "2026-01-01T00:00:00.2Z b",
        "2026-01-01T00:00:00.2Z b",
        "2026-01-01T00:00:00.2Z c",
        "2026-01-01T00:00:00.3Z d",
    ];

    #[test]
    fn each_line_is_taken_once_wherever_the_stream_breaks() {
        for first in 0..=LOG.len() {
            for second in 0..=LOG.len() {
                let mut cursor = Cursor::default();
                let mut taken = Vec::new();
                for end in [first, second, LOG.len()] {
                    cursor.resume();
                    taken.extend(LOG[..end].iter().filter_map(|line| cursor.take(line)));
                }
                assert_eq!(taken, ["a", "b", "b", "c", "d"], "breaks at {first} and {second}");
            }
        }
    }
}
