use std::fmt::{self, Display, Formatter};

use crate::{Diagnosis, Finding, Subject};

impl Display for Diagnosis {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let headline = match (self.findings.len(), self.unchecked.is_empty()) {
            (0, true) => "no cause found".to_owned(),
            (0, false) => "no cause found, but not everything could be checked".to_owned(),
            (1, _) => "1 cause found".to_owned(),
            (count, _) => format!("{count} causes found"),
        };
        writeln!(f, "{}: {headline}", line(&self.subject))?;
        for remark in &self.remarks {
            writeln!(f, "  {}", line(remark))?;
        }
        for (finding, rank) in self.findings.iter().zip(1..) {
            write!(f, "\n{rank}. {finding}")?;
        }
        if !self.unchecked.is_empty() {
            writeln!(f, "\nNot checked:")?;
        }
        for unchecked in &self.unchecked {
            writeln!(f, "   - {}: {}", unchecked.cause.topic(), line(&unchecked.gap))?;
        }
        if !self.ruled_out.is_empty() {
            let topics: Vec<_> = self.ruled_out.iter().map(|cause| cause.topic()).collect();
            writeln!(f, "\nChecked and fine: {}", topics.join(", "))?;
        }
        Ok(())
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} ({})", self.cause.title(), self.confidence)?;
        self.evidence.iter().try_for_each(|it| writeln!(f, "   - {}", line(it)))?;
        self.fixes.iter().try_for_each(|it| writeln!(f, "   Fix: {}", line(it)))
    }
}

impl Display for Subject {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NodeClaim { name, instance: Some(id) } => write!(f, "NodeClaim {name} ({id})"),
            Self::NodeClaim { name, instance: None } => write!(f, "NodeClaim {name}"),
            Self::NodeClass { name } => write!(f, "EC2NodeClass {name}"),
        }
    }
}

/// Keeps a name or a message from steering a terminal, or from passing for a line of ours.
fn line(text: &impl Display) -> String {
    text.to_string().replace(char::is_control, " ")
}
