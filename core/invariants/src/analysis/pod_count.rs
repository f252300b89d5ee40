use crate::prelude::*;

/// How many pods passed a test, after each record that changed that.
pub struct PodCount(Vec<(usize, usize)>);

impl PodCount {
    pub fn of(history: &IndexedHistory, counts: impl Fn(&Pod) -> bool) -> Self {
        let mut changes = Vec::new();
        for pod in history.all.pods.iter() {
            let mut was_counted = false;
            for state in &pod.states {
                let is_counted = counts(state) && pod.gone != Some(state.moment());
                if is_counted != std::mem::replace(&mut was_counted, is_counted) {
                    changes.push((state.record, is_counted));
                }
            }
        }
        changes.sort_unstable();
        let running = changes.into_iter().scan(0, |count, (record, is_counted)| {
            *count = if is_counted { *count + 1 } else { *count - 1 };
            Some((record, *count))
        });
        Self(running.collect())
    }

    pub fn after(&self, record: usize) -> usize {
        self.0[..self.0.partition_point(|it| it.0 <= record)].last().map_or(0, |it| it.1)
    }
}
