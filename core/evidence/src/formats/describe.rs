//! Finds the extent of `kubectl describe` output, whole or in part.

use plumbline_history::Kind;

use super::{Reader, Taken, events, is_boundary, is_elision, outline::LooseManifest, pattern};
use crate::{
    EvidenceError,
    input::Line,
    limits::{self, Limit},
    objects::full_name,
    parsed::UNNAMED,
    releases,
};

impl Reader<'_, '_> {
    pub(super) fn description(&mut self, first: &Line) -> Taken {
        let starts = pattern!(
            r"^\s*(?:(?:Name|API Version|Last Transition Time): +\S|(?:Metadata|Spec|Status|Conditions):\s*$",
            r"|Type +Status +LastHeartbeatTime)",
        );
        if !starts.is_match(&first.text) {
            return Ok(false);
        }
        let mut lines = vec![first.clone()];
        let (mut bytes, mut indented, mut in_events) = (0, false, false);
        while let Some(line) = self.lines.next()? {
            let further_in = line.indent() > first.indent();
            let belongs = match line.text.trim() {
                text if in_events => events::is_heading(text) || events::row(text).is_some(),
                _ if further_in => true,
                text if is_boundary(&line.text) || text.starts_with("apiVersion:") => false,
                text if text.starts_with("Name:") => !indented && !self.follows_a_title()?,
                text => !indented || is_elision(text) || pattern!(r"^[A-Z][\w -]*:").is_match(text),
            };
            if !belongs {
                self.lines.give_back([line]);
                break;
            }
            bytes += line.text.len() + size_of::<Line>();
            if bytes > limits::DOCUMENT_BYTES {
                return Err(self.lines.past(Limit::Document, line.number));
            }
            indented |= further_in;
            in_events |= line.text.trim().starts_with("Events:");
            lines.push(line);
        }
        if !self.outline(&lines, false) {
            self.unread(first, lines.len());
        }
        Ok(true)
    }

    /// Without indentation, only what follows tells an object's `Name:` from that of its owner.
    fn follows_a_title(&mut self) -> Result<bool, EvidenceError> {
        let second = pattern!(r"^\s*(?:Namespace|Roles|Labels):");
        Ok(self.lines.peek()?.is_some_and(|line| second.is_match(&line.text)))
    }

    /// Reads keys and values by their order alone.
    pub(super) fn outline(&mut self, lines: &[Line], damaged: bool) -> bool {
        let mut outline = LooseManifest::default();
        lines.iter().for_each(|line| outline.read(line.text.trim()));
        self.parsed.installed.extend(lines.iter().filter_map(|it| releases::of_image(&it.text)));
        let partial = damaged || lines.iter().any(|line| is_elision(&line.text));
        let (manifest, occurrences) = outline.finish();
        let kind = self.kind_of(&manifest);
        let read = match kind {
            Some(kind @ (Kind::Claim | Kind::Node | Kind::NodeClass | Kind::Pool)) => {
                self.parsed.dump.add_manifest(kind, &manifest, partial, false)
            }
            _ => self.fragment(&manifest),
        };
        if read && matches!(kind, None | Some(Kind::Claim | Kind::Node)) {
            occurrences.into_iter().for_each(|event| self.parsed.dump.add_event_of_last(event));
            return true;
        }
        // Of a pod's description, only the events are read.
        let name = full_name(kind, &manifest["metadata"]).unwrap_or_else(|| UNNAMED.into());
        let has_events = !occurrences.is_empty();
        for mut occurrence in occurrences {
            (occurrence.event.kind, occurrence.event.object) = (kind, name.clone());
            self.parsed.dump.add_event(occurrence);
        }
        read || has_events
    }
}
