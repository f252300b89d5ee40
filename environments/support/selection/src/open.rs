use anyhow::{Context, Result, bail, ensure};
use plumbline_existing::Existing;
use plumbline_history::Autoscaler;
use plumbline_kind::{Deployment, Kind};
use plumbline_local::Local;
use plumbline_local_eks::LocalEks;
use plumbline_reference::DEFECTS;
use plumbline_shared_cluster::ChartSettings;
use plumbline_world::{Environment, Progress};

use crate::{
    Selection,
    build::Build,
    file::{EnvironmentFile, Section},
    local::Pulls,
    selected::{Backend, Selected},
};

type Variables = Vec<(String, String)>;

impl Selection {
    /// Quick, and touches nothing: downloads and clusters wait for [`Environment::up`].
    pub fn open(&self) -> Result<Box<dyn Environment>> {
        Ok(Box::new(self.select()?))
    }

    /// The same selection under `--keep`.
    pub fn kept(self) -> Self {
        Self { keep: true, ..self }
    }

    /// Removes what earlier processes left of the environment.
    pub async fn remove(&self, progress: &Progress) -> Result<()> {
        ensure!(!self.dry_run, "`down` has no --dry-run, and has removed nothing");
        // Which autoscaler ran no longer matters, and its folder may be gone.
        let place =
            Self { env: self.env.clone(), context: self.context.clone(), ..Self::default() };
        match place.select()?.backend {
            Backend::Local(_) => {
                progress("`local` leaves nothing to remove; --env names another environment")
            }
            Backend::Persistent(mut persistent) => persistent.remove(progress).await?,
        }
        Ok(())
    }

    fn select(&self) -> Result<Selected> {
        let source = self.env.as_deref().unwrap_or("local");
        let EnvironmentFile { name, deadlines, controller_env, section } =
            EnvironmentFile::find(source)?;
        self.check_defect()?;
        self.refuse_unused_flags(&section)?;
        let given = self.controller_env.iter().map(|it| (it.name.clone(), it.value.clone()));
        let variables: Variables =
            controller_env.into_iter().chain(given).map(|(name, value)| (name.0, value)).collect();
        let of_chart = section.chart().into_iter().flat_map(ChartSettings::variables);
        for (name, value) in variables.iter().map(|it| (&*it.0, &*it.1)).chain(of_chart) {
            plumbline_evidence::mask_variable(name, value);
        }
        let deadlines = |usual| deadlines.over(usual).with_context(|| source.to_owned());

        let mut pulls = Pulls::default();
        let backend = match section {
            Section::Local(settings) => {
                let options = self.process_options(variables, &mut pulls)?;
                let options = plumbline_local::Options {
                    provider: settings.provider().with_context(|| source.to_owned())?,
                    ..options
                };
                let local = Local::new(options.with_confirmed_versions()?)
                    .with_kubernetes(settings.kubernetes)
                    .with_instance_range(settings.instance_range);
                Backend::Local(Box::new(local))
            }
            Section::LocalEks(settings) => {
                pulls.with_charts = true;
                let options = self.process_options(variables, &mut pulls)?;
                Backend::Local(Box::new(LocalEks::new(
                    options.with_confirmed_versions()?,
                    settings,
                )))
            }
            Section::Kind(settings) => {
                Backend::Persistent(Box::new(Kind::new(plumbline_kind::Options {
                    deployment: self.deployment_on_kind(&settings, variables, &mut pulls)?,
                    settings,
                    keep: self.keep || self.is_test_process,
                    allow_foreign: self.allow_existing_cluster,
                })?))
            }
            Section::Eks(settings) => {
                let deadlines = deadlines(plumbline_eks_settings::DEADLINES)?;
                Backend::Persistent(self.eks(&name, *settings, variables, deadlines)?)
            }
            Section::Existing(mut settings) => {
                ensure!(
                    variables.is_empty(),
                    "`existing` leaves the controller alone, so it cannot set its variables"
                );
                settings.context = self.context.clone().or(settings.context);
                Backend::Persistent(Box::new(Existing::new(plumbline_existing::Options {
                    settings,
                    autoscaler: self.stated_autoscaler()?,
                    allowed: self.allow_existing_cluster,
                    deadlines: deadlines(plumbline_existing::DEADLINES)?,
                })))
            }
        };
        let deadlines = deadlines(backend.environment().description().deadlines)?;
        Ok(Selected::new(backend, name, deadlines, pulls, self.dry_run))
    }

    fn check_defect(&self) -> Result<()> {
        let Some(defect) = &self.defect else { return Ok(()) };
        let known: Vec<_> = DEFECTS.iter().map(|defect| defect.name).collect();
        ensure!(
            known.contains(&&**defect),
            "there is no defect `{defect}`; choose from {}",
            known.join(", ")
        );
        ensure!(
            matches!(self.karpenter, None | Some(Build::Reference)),
            "defects are seeded only in the reference autoscaler; leave out --karpenter or --defect"
        );
        Ok(())
    }

    /// A flag that did nothing would let a run pass for what it is not.
    fn refuse_unused_flags(&self, section: &Section) -> Result<()> {
        let as_process = match section {
            Section::Local(_) | Section::LocalEks(_) => true,
            Section::Kind(settings) => !self.needs_helm(settings),
            _ => false,
        };
        let upgrades = self.upgrade_from.is_some() && !matches!(section, Section::Eks(_));
        for (flag, given) in [("--defect", self.defect.is_some()), ("--upgrade-from", upgrades)] {
            ensure!(
                as_process || !given,
                "{flag} needs a controller that runs as a process: `local`, or `kind` without Helm"
            );
        }
        ensure!(
            self.context.is_none() || matches!(section, Section::Existing(_)),
            "--context is for `existing`, and the environment is `{}`",
            section.as_ref()
        );
        Ok(())
    }

    fn needs_helm(&self, settings: &plumbline_kind::Settings) -> bool {
        match self.karpenter {
            Some(Build::Released(_)) => true,
            Some(Build::Reference | Build::OnDisk(_)) => false,
            None => settings.helm != Default::default(),
        }
    }

    fn deployment_on_kind(
        &self,
        settings: &plumbline_kind::Settings,
        variables: Variables,
        pulls: &mut Pulls,
    ) -> Result<Deployment> {
        Ok(match self.needs_helm(settings) {
            true => Deployment::Helm {
                version: self.karpenter.as_ref().and_then(Build::version),
                variables,
            },
            false => Deployment::Process(
                self.process_options(variables, pulls)?.with_confirmed_versions()?,
            ),
        })
    }

    fn stated_autoscaler(&self) -> Result<Autoscaler> {
        match &self.karpenter {
            Some(Build::OnDisk(_)) => bail!(
                "`existing` tests the Karpenter that runs there; --karpenter can only state its version"
            ),
            Some(Build::Reference) => Ok(Autoscaler::Reference { defect: None }),
            other => Ok(Autoscaler::Karpenter { version: other.as_ref().and_then(Build::version) }),
        }
    }
}
