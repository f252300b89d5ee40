//! Reads a scenario file and the manifests that it names, and checks all that can be before it runs.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use plumbline_history::Version;
use plumbline_invariants::{Invariant, InvariantKind};
use plumbline_settings::{SettingsError, Spanned, parse_any_version, suggestion};

use super::{Condition, FORMAT_VERSION, ScenarioFile, Step, step::Apply};
use crate::{
    Mirror, Script,
    manifests::{Kind, Manifests, ObjectId, yaml_files},
};

struct Source<'a> {
    text: &'a str,
    name: String,
    folder: &'a Path,
}

impl ScenarioFile {
    /// The YAML files of a folder, at any depth, in the order of their names.
    pub fn candidates_in(folder: &Path) -> Result<Vec<PathBuf>> {
        yaml_files(folder)
    }

    /// `text` is the content of the file at `path`.
    pub fn load(text: &str, path: &Path) -> Result<Script> {
        let source = Source {
            text,
            name: path.display().to_string(),
            folder: path.parent().unwrap_or(path),
        };
        let mut file: Self = parse_any_version(text, &source.name)?;
        ensure!(
            file.version == FORMAT_VERSION,
            "{}: write `version: {FORMAT_VERSION}`",
            source.name
        );
        ensure!(!file.steps.is_empty(), "{}: `steps` is empty; add one", source.name);

        let start = Manifests::read(&source.paths(&file.start_from));
        let start = start.with_context(|| format!("{}, `start-from`", source.name))?;
        let mut known =
            Known { objects: start.objects.keys().cloned().collect(), ..Known::default() };
        known.objects.retain(|id| !matches!(id.kind, Kind::Node | Kind::NodeClaim));
        for step in &mut file.steps {
            let origin = format!("{}, line {}", source.name, step.referenced.line());
            if let Step::Apply(apply) = &mut step.value {
                source.read_manifests(apply, &origin)?;
            }
            known.check(&step.value).map_err(|problem| source.mistake(step, problem))?;
        }

        let mut steps = Vec::from_iter(file.steps.into_iter().map(|step| step.value));
        let applied = steps.iter_mut().filter_map(|step| match step {
            Step::Apply(apply) => Some(&mut apply.manifests),
            _ => None,
        });
        let mut applied = Vec::from_iter(applied);
        let mirror = (!file.start_from.is_empty()).then(|| Mirror::of(start, &mut applied, None));
        if let Some(lacking) = mirror.as_ref().and_then(|it| it.assumptions.not_simulated.first()) {
            bail!("{}: take out of its manifests what cannot be simulated. {lacking}", source.name);
        }

        let invariants = |names: &[Spanned<String>], kind| -> Result<Vec<_>> {
            names.iter().map(|name| source.invariant(name, kind)).collect()
        };
        let usual = Script::new(mirror, steps);
        Ok(Script {
            summary: file.summary,
            since: file.karpenter.as_ref().map(|it| source.version(it)).transpose()?,
            feature_gates: file.feature_gates,
            lifts_startup_taints: !file.keep_startup_taints,
            timeout: file.timeout.map_or(usual.timeout, Into::into),
            exercises: invariants(&file.exercises, None)?,
            breaks: invariants(&file.breaks, Some(InvariantKind::Outcome))?,
            ..usual
        })
    }
}

impl Source<'_> {
    fn mistake<T>(&self, at: &Spanned<T>, problem: impl Into<String>) -> SettingsError {
        SettingsError::at(at, self.text, &self.name, problem)
    }

    fn paths(&self, relative: &[PathBuf]) -> Vec<PathBuf> {
        relative.iter().map(|path| self.folder.join(path)).collect()
    }

    fn read_manifests(&self, apply: &mut Apply, origin: &str) -> Result<()> {
        let mut manifests =
            Manifests::read(&self.paths(&apply.files)).context(origin.to_owned())?;
        manifests.passed_over.clear();
        for object in std::mem::take(&mut apply.objects) {
            for key in ["apiVersion", "kind"] {
                ensure!(object.contains_key(key), "{origin}: an object has no `{key}`; add it");
            }
            manifests.add(object.into(), origin.to_owned())?;
        }
        if let Some(kind) = manifests.passed_over.keys().next() {
            bail!(
                "{origin}: a scenario cannot apply a {kind}; remove it, or correct its kind or apiVersion"
            );
        }
        if let Some(node) =
            manifests.of_kind(Kind::Node).chain(manifests.of_kind(Kind::NodeClaim)).next()
        {
            bail!("{}: {} cannot be applied; give its file in `start-from`", node.origin, node.id);
        }
        ensure!(
            !manifests.objects.is_empty(),
            "{origin}: there is nothing to apply; give `files` or `objects`"
        );
        apply.manifests = manifests;
        Ok(())
    }

    fn version(&self, text: &Spanned<String>) -> Result<Version, SettingsError> {
        text.value
            .parse()
            .map_err(|_| self.mistake(text, "write a release in full, such as `1.7.0`"))
    }

    fn invariant(&self, name: &Spanned<String>, kind: Option<InvariantKind>) -> Result<Invariant> {
        let all = plumbline_invariants::all();
        let problem = match all.iter().find(|it| it.name == name.value) {
            Some(found) if kind.is_none_or(|kind| kind == found.kind) => return Ok(*found),
            Some(_) => "this is a promise, and only an outcome may be broken on purpose".into(),
            None => format!(
                "no invariant has this name; {}",
                suggestion(&name.value, all.iter().map(|it| it.name))
            ),
        };
        Err(self.mistake(name, problem).into())
    }
}

/// What the steps so far have brought about.
#[derive(Default)]
struct Known {
    objects: BTreeSet<ObjectId>,
    faults: BTreeSet<String>,
    is_upgraded: bool,
}

impl Known {
    fn check(&mut self, step: &Step) -> Result<(), String> {
        for (name, role) in step.names() {
            name.among(&self.objects, role)?;
        }
        match step {
            Step::Apply(apply) => self.objects.extend(apply.manifests.objects.keys().cloned()),
            Step::Inject(inject) => self.faults.extend(inject.name.clone()),
            Step::Heal(name)
            | Step::Wait(Condition::Struck(name))
            | Step::Expect(Condition::Struck(name))
                if !self.faults.contains(name) =>
            {
                return Err(format!(
                    "no step before this injects `{name}`; give an `inject` this `name`"
                ));
            }
            Step::Upgrade | Step::UpgradeKeepingCrds if self.is_upgraded => {
                return Err("a scenario can upgrade only once; remove this step".into());
            }
            Step::Upgrade | Step::UpgradeKeepingCrds => self.is_upgraded = true,
            _ => {}
        }
        Ok(())
    }
}
