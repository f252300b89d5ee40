//! The controller as a process on this machine, which `local`, `local-eks` and `kind` have in common.

use anyhow::{Result, bail, ensure};
use plumbline_control_plane::{KubernetesVersion, cache_folder};
use plumbline_fake_aws::InstanceRange;
use plumbline_history::Version;
use plumbline_local::{AutoscalerChoice, Options, Provider, Release};
use plumbline_release::{Registry, ReleaseCache};
use plumbline_world::Progress;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Selection, build::Build};

/// The `local:` section of an environment file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Another provider's class, or an EC2NodeClass in place of the usual one.
    node_class: Option<NodeClass>,
    instance_types: Vec<String>,
    pub kubernetes: Option<KubernetesVersion>,
    pub instance_range: InstanceRange,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct NodeClass {
    api_version: String,
    kind: String,
    #[serde(default)]
    spec: Map<String, Value>,
}

impl NodeClass {
    fn check_images(&self) -> Result<()> {
        let terms = self.spec.get("amiSelectorTerms").and_then(Value::as_array);
        ensure!(
            self.kind != "EC2NodeClass"
                || terms.into_iter().flatten().all(|term| term["alias"].is_string()),
            "the fake AWS has none of your images; in `local.node_class`, remove `amiSelectorTerms` \
             or write an alias, such as `[{{alias: al2023@latest}}]`"
        );
        Ok(())
    }
}

impl Settings {
    pub fn provider(&self) -> Result<Provider> {
        self.node_class.iter().try_for_each(NodeClass::check_images)?;
        Ok(match &self.node_class {
            Some(class) => Provider::Other {
                node_class: serde_json::to_value(class)?,
                instance_types: self.instance_types.clone(),
            },
            None if self.instance_types.is_empty() => Provider::Aws,
            None => bail!(
                "`local.instance_types` goes with a node class; remove it, or add `local.node_class`"
            ),
        })
    }
}

/// The releases that must be on disk before the environment comes up.
#[derive(Default)]
pub struct Pulls {
    releases: Vec<(ReleaseCache, Version)>,
    pub with_charts: bool,
}

impl Pulls {
    pub async fn pull(&self, progress: &Progress) -> Result<()> {
        for (cache, version) in &self.releases {
            cache.pull(*version, progress.as_ref()).await?;
            if self.with_charts {
                cache.pull_chart(*version, progress.as_ref()).await?;
            }
        }
        Ok(())
    }
}

impl Selection {
    pub(crate) fn process_options(
        &self,
        controller_env: Vec<(String, String)>,
        pulls: &mut Pulls,
    ) -> Result<Options> {
        let autoscaler = match self.release(self.karpenter.as_ref(), pulls)? {
            Some(release) => AutoscalerChoice::Karpenter(release),
            None => AutoscalerChoice::Reference { defect: self.defect.clone() },
        };
        let upgrade_from = self.release(self.upgrade_from.as_ref(), pulls)?;
        match (&autoscaler, &self.upgrade_from) {
            (_, Some(Build::Reference)) => {
                bail!("--upgrade-from takes a version, a controller or its folder")
            }
            (AutoscalerChoice::Reference { .. }, Some(_)) => {
                bail!("--upgrade-from needs --karpenter")
            }
            _ => {}
        }
        let jobs = self.jobs.map(usize::from);
        Ok(Options { autoscaler, upgrade_from, controller_env, jobs, ..Options::default() })
    }

    fn release(&self, build: Option<&Build>, pulls: &mut Pulls) -> Result<Option<Release>> {
        match build {
            None | Some(Build::Reference) => Ok(None),
            Some(Build::OnDisk(path)) => Release::open(path).map(Some),
            Some(&Build::Released(version)) => {
                let mirror = self.mirror.as_deref().map(Registry::mirror).transpose()?;
                let cache =
                    ReleaseCache::new(mirror.unwrap_or_else(Registry::official), &cache_folder()?);
                let release = Release::at(cache.folder(version), version);
                pulls.releases.push((cache, version));
                Ok(Some(release))
            }
        }
    }
}
