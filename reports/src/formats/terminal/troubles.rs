//! Troubles, each with its next step.

use plumbline_troubles::Trouble;

use super::{BOLD, DIM, indented, style};
use crate::{formats::troubles::*, text};

pub(crate) fn render(troubles: &[Trouble]) -> String {
    let (shown, omitted) = within_reach(troubles);
    let mut blocks: Vec<_> = shown.into_iter().map(one).collect();
    blocks.extend(omitted.map(|line| line + "\n"));
    blocks.join("\n")
}

fn one(trouble: &Trouble) -> String {
    let (style, label) = (style(tone(trouble)), label(trouble).to_uppercase());
    format!(
        "{style}{label}{style:#} {BOLD}{}{BOLD:#} {DIM}({}){DIM:#}\n{}  {BOLD}Next:{BOLD:#} {}\n",
        trouble.kind.name(),
        extent(trouble),
        indented(&text::plain(&trouble.message), 2),
        text::line(&trouble.next),
    )
}
