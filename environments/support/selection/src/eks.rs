use anyhow::{Result, bail};
#[cfg(feature = "aws")]
use plumbline_eks::Eks;
use plumbline_eks_settings::{OlderRelease, Options, Settings};
use plumbline_shared_cluster::{Lifetime, Persistent};
use plumbline_world::Deadlines;
#[cfg(not(feature = "aws"))]
use without_sdk::Eks;

use crate::{Selection, build::Build};

impl Selection {
    pub(crate) fn eks(
        &self,
        name: &str,
        mut settings: Settings,
        controller_env: Vec<(String, String)>,
        deadlines: Deadlines,
    ) -> Result<Box<dyn Persistent>> {
        let karpenter = match &self.karpenter {
            Some(Build::Released(version)) => Some(*version),
            None => None,
            Some(Build::Reference | Build::OnDisk(_)) => bail!(
                "`eks` runs only images; give --karpenter a version, and name your own build with \
                 `helm.image` in an environment file"
            ),
        };
        settings.upgrade_from = match &self.upgrade_from {
            None => None,
            // The release under test has to be installed again afterwards.
            Some(_) if karpenter.is_none() && settings.helm.chart.is_none() => {
                bail!("--upgrade-from needs --karpenter")
            }
            Some(Build::Released(version)) => {
                Some(OlderRelease::released(*version, &settings.helm))
            }
            Some(Build::OnDisk(chart)) => Some(OlderRelease::in_folder(chart, &settings.helm)?),
            Some(Build::Reference) => {
                bail!("on `eks`, --upgrade-from takes a version or a chart's folder")
            }
        };
        let lifetime = match (self.is_test_process, self.keep) {
            (true, _) => Lifetime::Borrow,
            (false, true) => Lifetime::Keep,
            (false, false) => Lifetime::Run,
        };
        let name = name.to_owned();
        let options = Options { name, settings, karpenter, controller_env, lifetime, deadlines };
        Ok(Box::new(Eks::new(options)?))
    }
}

/// Can be listed, and says how to get the rest.
#[cfg(not(feature = "aws"))]
mod without_sdk {
    use anyhow::{Result, bail};
    use async_trait::async_trait;
    use plumbline_eks_settings::{NEEDS_THE_SDK, Options};
    use plumbline_shared_cluster::Persistent;
    use plumbline_world::{Description, Environment, Progress, Sandbox, SandboxRequest};

    pub struct Eks(Description);

    impl Eks {
        pub fn new(options: Options) -> Result<Self> {
            options.describe().map(Self)
        }
    }

    #[async_trait]
    impl Environment for Eks {
        fn description(&self) -> &Description {
            &self.0
        }

        async fn up(&mut self, _: &Progress) -> Result<()> {
            bail!(NEEDS_THE_SDK)
        }

        async fn stage(&self, _: SandboxRequest) -> Result<Box<dyn Sandbox>> {
            bail!(NEEDS_THE_SDK)
        }

        async fn down(&mut self, _: &Progress) -> Result<()> {
            Ok(())
        }
    }

    #[async_trait]
    impl Persistent for Eks {
        async fn preflight(&self, _: &Progress) -> Result<()> {
            bail!(NEEDS_THE_SDK)
        }

        async fn remove(&mut self, _: &Progress) -> Result<()> {
            bail!(NEEDS_THE_SDK)
        }
    }
}
