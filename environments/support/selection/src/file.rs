//! Environment files, the user's and the built-in ones.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, bail};
use plumbline_settings::{FormatVersion, suggestion};
use plumbline_shared_cluster::ChartSettings;
use serde::Deserialize;

use crate::{deadlines::DeadlineOverrides, local, variable::VariableName};

/// `builtin/` holds links to `environments/*.yaml`, which `cargo package` follows.
const BUILT_IN: [(&str, &str); 5] = [
    ("local", include_str!("../builtin/local.yaml")),
    ("local-eks", include_str!("../builtin/local-eks.yaml")),
    ("kind", include_str!("../builtin/kind.yaml")),
    ("eks", include_str!("../builtin/eks.yaml")),
    ("existing", include_str!("../builtin/existing.yaml")),
];

pub struct EnvironmentFile {
    pub name: String,
    pub deadlines: DeadlineOverrides,
    pub controller_env: BTreeMap<VariableName, String>,
    pub section: Section,
}

#[derive(strum::AsRefStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Section {
    Local(local::Settings),
    LocalEks(plumbline_local_eks::Settings),
    Kind(plumbline_kind::Settings),
    Eks(Box<plumbline_eks_settings::Settings>),
    Existing(plumbline_existing::Settings),
}

impl Section {
    pub fn chart(&self) -> Option<&ChartSettings> {
        match self {
            Self::Kind(settings) => Some(&settings.helm),
            Self::Eks(settings) => Some(&settings.helm),
            Self::Local(_) | Self::LocalEks(_) | Self::Existing(_) => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default, rename = "version")]
    _version: FormatVersion,
    name: Option<Name>,
    #[serde(default)]
    deadlines: DeadlineOverrides,
    #[serde(default)]
    controller_env: BTreeMap<VariableName, String>,
    local: Option<local::Settings>,
    #[serde(rename = "local-eks", alias = "local_eks")]
    local_eks: Option<plumbline_local_eks::Settings>,
    kind: Option<plumbline_kind::Settings>,
    eks: Option<Box<plumbline_eks_settings::Settings>>,
    existing: Option<plumbline_existing::Settings>,
}

/// It goes into the names of folders, stacks and clusters.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Name(String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        let valid = name.len() <= 24
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(is_plain);
        let hint = "a name starts with a letter, and has up to 24 lower-case letters, digits and -";
        valid.then_some(Self(name)).ok_or(hint)
    }
}

impl EnvironmentFile {
    /// A built-in name wins over a file of that name, which `./` reaches.
    pub fn find(name_or_path: &str) -> Result<Self> {
        let path = Path::new(name_or_path);
        let written = match BUILT_IN.iter().find(|(name, _)| *name == name_or_path) {
            Some((name, text)) => plumbline_settings::parse(text, name)?,
            None if path.exists() || name_or_path.contains(['/', '.']) => {
                plumbline_settings::read(path)?
            }
            None => {
                let names = BUILT_IN.map(|(name, _)| name);
                bail!(
                    "there is no environment `{name_or_path}`; {}",
                    suggestion(name_or_path, names)
                )
            }
        };
        Self::from_written(written, path).map_err(|error| anyhow!("{name_or_path}: {error}"))
    }

    fn from_written(written: Written, path: &Path) -> Result<Self> {
        let Written {
            name, deadlines, controller_env, local, local_eks, kind, eks, existing, ..
        } = written;
        let sections = [
            local.map(Section::Local),
            local_eks.map(Section::LocalEks),
            kind.map(Section::Kind),
            eks.map(Section::Eks),
            existing.map(Section::Existing),
        ];
        let mut sections = sections.into_iter().flatten();
        let (Some(mut section), None) = (sections.next(), sections.next()) else {
            bail!(
                "write exactly one of the sections `local`, `local-eks`, `kind`, `eks` and `existing`; an empty one is written like `local: {{}}`"
            );
        };
        section.rebase(path.parent().unwrap_or(Path::new("")));
        let name = name.map_or_else(|| section.as_ref().to_owned(), |name| name.0);
        Ok(Self { name, deadlines, controller_env, section })
    }
}

impl Section {
    /// Paths in a file start from its folder.
    fn rebase(&mut self, folder: &Path) {
        let rebase =
            |path: &mut Option<PathBuf>| *path = path.take().map(|it| folder.join(with_home(it)));
        match self {
            Self::Local(_) | Self::LocalEks(_) => {}
            Self::Kind(settings) => {
                rebase(&mut settings.config);
                settings.helm.rebase(folder);
            }
            Self::Eks(settings) => settings.helm.rebase(folder),
            Self::Existing(settings) => rebase(&mut settings.kubeconfig),
        }
    }
}

/// No shell has seen a path in a file, so nothing has expanded its `~`.
fn with_home(path: PathBuf) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}
