//! A table that the terminal, Markdown and HTML can all show.

use crate::text;

pub(crate) struct Table {
    pub columns: Vec<(String, Align)>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Align {
    Left,
    Right,
}

impl Table {
    /// The columns of words come first, then those of figures.
    pub fn new<S: ToString>(
        words: &[&str],
        figures: impl IntoIterator<Item = S>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let words = words.iter().map(|name| (name.to_string(), Align::Left));
        let figures = figures.into_iter().map(|name| (name.to_string(), Align::Right));
        let plain = |row: Vec<String>| row.iter().map(|cell| text::line(cell)).collect();
        Self {
            columns: words.chain(figures).collect(),
            rows: rows.into_iter().map(plain).collect(),
        }
    }

    pub fn of_words(words: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self::new(words, [""; 0], rows)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The heading and then each row, padded into columns.
    pub fn aligned_lines(&self) -> Vec<String> {
        let heading: Vec<_> = self.columns.iter().map(|(name, _)| text::line(name)).collect();
        let rows = || std::iter::once(&heading).chain(&self.rows);
        let width = |column: usize| rows().map(|row| row[column].chars().count()).max();
        let widths: Vec<_> = (0..self.columns.len()).filter_map(width).collect();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).zip(&self.columns);
            let padded = cells.map(|((cell, &width), (_, align))| match align {
                Align::Left => format!("{cell:<width$}"),
                Align::Right => format!("{cell:>width$}"),
            });
            padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        rows().map(line).collect()
    }
}
