//! YAML, read one object at a time so that a long list takes little room and damage stays local.

use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, Error, Options, budget::BudgetBreach};

use super::{Done, Reader, Taken, document::Within, is_boundary, is_elision, pattern};
use crate::{
    EvidenceError,
    input::Line,
    limits::{self, Limit},
};

/// The lines of one object, or of one item of a list.
#[derive(Default)]
struct Block {
    lines: Vec<Line>,
    bytes: usize,
    /// Some line is further in than the first. Pasting without a fence loses that.
    indented: bool,
    elided: bool,
}

impl Block {
    fn push(&mut self, line: Line) {
        self.bytes += line.text.len();
        self.indented |= self.lines.first().is_some_and(|first| line.indent() > first.indent());
        self.lines.push(line);
    }

    fn continues_with(&self, line: &Line) -> bool {
        let Some(first) = self.lines.first() else { return true };
        let text = line.text.trim();
        if line.indent() > first.indent() || is_elision(text) {
            return true;
        }
        if line.indent() < first.indent() || is_boundary(&line.text) {
            return false;
        }
        match key(&line.text) {
            _ if is_item(&first.text) => !self.indented && !is_item(text) && key(text).is_some(),
            // `describe` begins its keys with a capital.
            Some(key) if key.starts_with(char::is_uppercase) && !is_item(text) => false,
            Some(key) if self.indented && !is_item(text) => !self.has_top_key(key),
            Some(_) => true,
            None => {
                is_item(text)
                    || text.starts_with('#')
                    || !self.indented && !text.contains(' ') && text != "---"
            }
        }
    }

    fn has_top_key(&self, wanted: &str) -> bool {
        let top = self.lines.iter().filter(|line| line.indent() == self.lines[0].indent());
        ["apiVersion", "kind", "metadata"].contains(&wanted)
            && top.filter(|line| !is_item(&line.text)).any(|line| key(&line.text) == Some(wanted))
    }

    fn text(&self) -> String {
        let margin = self.lines[0].indent();
        let lines = self.lines.iter().map(|line| &line.text[margin.min(line.indent())..]);
        lines.flat_map(|line| [line, "\n"]).collect()
    }
}

fn key(text: &str) -> Option<&str> {
    let (key, value) = text.trim().trim_start_matches("- ").split_once(':')?;
    let is_key = !key.contains(' ') && (value.is_empty() || value.starts_with(' '));
    is_key.then(|| key.trim_matches(['\'', '"']))
}

fn is_item(text: &str) -> bool {
    text.trim_start().starts_with("- ")
}

fn opens_list(line: &Line) -> bool {
    ["items:", "Reservations:"].contains(&line.text.trim())
}

fn starts_yaml(text: &str) -> bool {
    pattern!(
        r#"^\s*(?:- )*['"]?(?:apiVersion|kind|metadata|items|spec|status|conditions|lastTransitionTime|"#,
        r#"lastHeartbeatTime|involvedObject|Reservations|AmiLaunchIndex|Architecture|InstanceId)['"]?:(?: |$)"#,
    )
    .is_match(text)
}

impl Reader<'_, '_> {
    pub(super) fn yaml(&mut self, line: &Line) -> Taken {
        if !starts_yaml(&line.text) {
            return Ok(false);
        }
        self.lines.give_back([line.clone()]);
        let mut block = Block::default();

        while let Some(line) = self.next_of(&mut block)? {
            if opens_list(&line)
                && block.lines.first().is_none_or(|top| top.indent() == line.indent())
            {
                return self.yaml_items().map(|()| true);
            }
            block.push(line);
        }
        self.yaml_block(&block)?;
        Ok(true)
    }

    fn yaml_items(&mut self) -> Done {
        while let Some(first) = self.lines.next_if(|line| is_item(&line.text))? {
            let mut item = Block::default();
            item.push(first);
            while let Some(line) = self.next_of(&mut item)? {
                item.push(line);
            }
            self.yaml_block(&item)?;
        }
        if self.lines.next_if(|line| pattern!(r"^\s*kind: \w*List").is_match(&line.text))?.is_some()
        {
            let tail = pattern!(r"^\s*(?:metadata|resourceVersion|selfLink|continue):");
            while self.lines.next_if(|line| tail.is_match(&line.text))?.is_some() {}
        }
        Ok(())
    }

    fn next_of(&mut self, block: &mut Block) -> Result<Option<Line>, EvidenceError> {
        while let Some(line) = self.lines.next_if(|line| block.continues_with(line))? {
            if block.bytes > limits::DOCUMENT_BYTES {
                return Err(self.lines.past(Limit::Document, line.number));
            }
            if block.lines.len() > limits::YAML_VALUES {
                return Err(self.lines.past(Limit::Yaml, line.number));
            }
            if !is_elision(&line.text) {
                return Ok(Some(line));
            }
            block.elided = true;
        }
        Ok(None)
    }

    fn yaml_block(&mut self, block: &Block) -> Done {
        let Some(first) = block.lines.first() else { return Ok(()) };
        let within = Within { partial: block.elided, ..Within::default() };
        let text = block.text();
        let parsed = self.parse_yaml(&text, first)?;
        let read = match parsed {
            Some(value) if value["kind"] == "List" && value["items"] == serde_json::json!([]) => {
                true
            }
            Some(value) if block.indented => self.document(&value, within),
            _ => self.outline(&block.lines, true),
        };
        if !read {
            self.inspect_unread(first, &text);
            self.unread(first, block.lines.len());
        }
        Ok(())
    }

    /// Nothing if the text, which begins on that line, is not YAML.
    pub(super) fn parse_yaml(
        &self,
        text: &str,
        first: &Line,
    ) -> Result<Option<Value>, EvidenceError> {
        match serde_saphyr::from_str_with_options(text, options()) {
            Ok(value) => Ok(Some(value)),
            Err(error) => {
                breached(&error).map_or(Ok(None), |limit| Err(self.lines.past(limit, first.number)))
            }
        }
    }
}

fn options() -> Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_aliases: limits::YAML_ALIASES,
            max_nodes: limits::YAML_VALUES,
            max_depth: limits::NESTING,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: limits::YAML_VALUES },
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
        with_snippet: false,
    }
}

fn breached(error: &Error) -> Option<Limit> {
    match error {
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => Some(Limit::Nesting),
        Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasExpansionLimitExceeded { .. }
        | Error::AliasReplayStackDepthExceeded { .. } => Some(Limit::Yaml),
        Error::AliasError { error, .. } => breached(error),
        // The scanner runs ahead of the budget through brackets, and has a limit of its own.
        Error::ExternalMessage { msg, .. } if msg.contains("recursion limit") => {
            Some(Limit::Nesting)
        }
        _ => None,
    }
}
