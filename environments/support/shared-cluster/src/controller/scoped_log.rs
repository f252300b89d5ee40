//! Keeps a log that tells of the whole cluster, or a scenario's share of it.

use std::{
    collections::HashSet,
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result, anyhow};
use plumbline_evidence::{LiveLog, scrub};
use plumbline_history::{Candidate, Event, Fact, InstanceId, LogLine, Recorder};

pub struct ScopedLog {
    pub recorder: Recorder,
    /// Absent where all is kept.
    owned: Option<LogFilter>,
    reader: Mutex<LiveLog>,
    path: PathBuf,
    /// The first failure to write replaces the file.
    file: Mutex<std::io::Result<File>>,
}

impl ScopedLog {
    pub fn create(scope: Option<&str>, recorder: &Recorder, folder: &Path) -> Result<Self> {
        let path = folder.join("controller.log");
        let file =
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        let owned = scope.map(|scope| LogFilter::following(scope, recorder));
        let (recorder, reader) = (recorder.clone(), Mutex::default());
        Ok(Self { recorder, owned, reader, path, file: Mutex::new(Ok(file)) })
    }

    pub fn is_whole(&self) -> bool {
        self.owned.is_none()
    }

    pub fn add(&self, text: &str, is_late: bool) {
        // What cannot be read goes to the file alone.
        let line = self.reader.lock().unwrap_or_else(PoisonError::into_inner).read(text);
        if let Some(mut line) = line {
            match &self.owned {
                Some(owned) => match owned.filter(line, text) {
                    Some(ours) => line = ours,
                    None => return,
                },
                // A command is judged as of its line. Without that, its taint stands for it.
                None if is_late && candidates_of(&mut line).is_some() => line.fact = None,
                None => {}
            }
            self.recorder.record(Event::Log(line.into()));
        }
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(error) = file.as_mut().ok().and_then(|it| writeln!(it, "{}", scrub(text)).err())
        {
            *file = Err(error);
        }
    }

    pub fn check_file(&self) -> Result<()> {
        let file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.as_ref()
            .map(drop)
            .map_err(|error| anyhow!("cannot write {}: {error}", self.path.display()))
    }
}

/// Keeps a scenario's share of the log.
///
/// A claim's name starts with its scope's. Names of Nodes and instances have to be learnt.
#[derive(Clone)]
pub struct LogFilter {
    scope: String,
    names: Arc<Mutex<HashSet<String>>>,
}

impl LogFilter {
    fn new(scope: &str) -> Self {
        Self { scope: scope.into(), names: Arc::default() }
    }

    pub fn following(scope: &str, recorder: &Recorder) -> Self {
        let filter = Self::new(scope);
        let listener = filter.clone();
        recorder.listen(move |record| listener.learn(&record.event));
        filter
    }

    fn names(&self) -> MutexGuard<'_, HashSet<String>> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Only the scope's Nodes and instances are recorded.
    fn learn(&self, event: &Event) {
        self.names().extend(match event {
            Event::Node(change) => Some(change.object().meta.name.clone()),
            Event::Instance(instance) => Some(instance.id.to_string()),
            _ => None,
        });
    }

    /// `name` may be a provider id, which ends in the id of its instance.
    fn owns(&self, name: &str) -> bool {
        let (names, instance) = (self.names(), InstanceId::from_provider_id(name));
        name.starts_with(&self.scope)
            || names.contains(name)
            || instance.is_some_and(|it| names.contains(&it.0))
    }

    pub fn filter(&self, mut line: LogLine, text: &str) -> Option<LogLine> {
        if let Some(candidates) = candidates_of(&mut line).filter(|it| !it.is_empty()) {
            candidates.retain(|it| self.owns(it.claim.as_ref().unwrap_or(&it.node)));
            return (!candidates.is_empty()).then_some(line);
        }
        let ours = match (&line.claim, &line.node, &line.provider_id) {
            (Some(claim), ..) => self.owns(claim),
            (None, Some(name), _) | (None, None, Some(name)) => self.owns(name),
            (None, None, None) => {
                text.contains(&self.scope) || (line.fact.is_none() && line.controller.is_none())
            }
        };
        if ours {
            self.names().extend(line.node.iter().chain(&line.provider_id).cloned());
        }
        ours.then_some(line)
    }
}

fn candidates_of(line: &mut LogLine) -> Option<&mut Vec<Candidate>> {
    match line.fact.as_mut()? {
        Fact::Decided(command) => Some(&mut command.candidates),
        Fact::CommandFailed { candidates, .. } => Some(candidates),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use plumbline_history::{Command, Instance};

    use super::*;

    fn about(claim: Option<&str>, node: Option<&str>) -> LogLine {
        LogLine { claim: claim.map(Into::into), node: node.map(Into::into), ..LogLine::default() }
    }

    #[test]
    fn a_node_is_ours_once_a_line_ties_it_to_our_claim() {
        let owned = LogFilter::new("plumbline-1");
        let kept = |line| owned.filter(line, "").is_some();
        assert!(!kept(about(None, Some("ip-1"))));
        assert!(kept(about(Some("plumbline-1-pool-x"), Some("ip-1"))));
        assert!(!kept(about(Some("default-x"), Some("ip-2"))));
        assert!(kept(about(None, Some("ip-1"))));
        assert!(!kept(about(None, Some("ip-2"))));
    }

    #[test]
    fn an_instance_without_a_claim_is_ours_once_it_is_recorded() {
        let owned = LogFilter::new("plumbline-1");
        let line = LogLine { provider_id: Some("aws:///zone/i-1".into()), ..LogLine::default() };
        assert!(owned.filter(line.clone(), "").is_none());
        let instance = Instance { id: InstanceId("i-1".into()), ..Instance::default() };
        owned.learn(&Event::Instance(instance.into()));
        assert!(owned.filter(line, "").is_some());
    }

    #[test]
    fn a_line_without_a_subject_is_kept_unless_it_comes_from_work_on_others_objects() {
        let owned = LogFilter::new("plumbline-1");
        let provisioner = LogLine { controller: Some("provisioner".into()), ..LogLine::default() };
        assert!(owned.filter(LogLine::default(), "starting server").is_some());
        assert!(owned.filter(provisioner.clone(), "Pods: plumbline-1/web").is_some());
        assert!(owned.filter(provisioner, "Pods: shop/checkout").is_none());
    }

    #[test]
    fn a_command_keeps_only_our_candidates() {
        let command = |claims: &[&str]| {
            let candidate =
                |claim: &&str| Candidate { node: "n".into(), claim: Some((*claim).into()) };
            let candidates = claims.iter().map(candidate).collect();
            let fact = Some(Fact::Decided(Command { candidates, ..Command::default() }));
            LogLine { fact, ..LogLine::default() }
        };
        let owned = LogFilter::new("plumbline-1");
        assert_eq!(owned.filter(command(&["default-x"]), ""), None);
        assert_eq!(
            owned.filter(command(&["default-x", "plumbline-1-x"]), ""),
            Some(command(&["plumbline-1-x"]))
        );
    }
}
