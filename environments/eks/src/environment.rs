//! The phases of a cluster's life, and which process may take which.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use jiff::Timestamp;
use plumbline_eks_settings::{Options, check_compatibility};
use plumbline_history::{Autoscaler, ControllerConfig};
use plumbline_shared_cluster::{
    ControllerContainer, ControllerPods, Lifetime, Persistent, kubernetes_version, state_folder,
};
use plumbline_world::{
    ControllerSettings, Description, Environment, Progress, Sandbox, SandboxRequest, Usage,
};

use crate::{
    account::Account,
    cluster::Cluster,
    preflight,
    run::{Run, RunId},
    sandbox::EksSandbox,
    stack::{Inputs, Stack, TEMPLATE},
    state::{Phase, State, Store},
    teardown::Teardown,
};

pub struct Eks {
    options: Arc<Options>,
    description: Description,
    /// Absent where no scenarios are chosen, as for `up`.
    usage: Option<Usage>,
    container: Option<ControllerContainer>,
    /// Holds the environment's lock from `up` on.
    store: Option<Arc<Store>>,
    cluster: Option<Arc<Cluster>>,
    /// Set before anything is created, and cleared once the cluster is up and meant to stay.
    must_remove: bool,
}

impl Eks {
    /// Touches neither AWS nor the disk.
    pub fn new(options: Options) -> Result<Self> {
        let description = options.describe()?;
        let options = Arc::new(options);
        Ok(Self {
            options,
            description,
            usage: None,
            container: None,
            store: None,
            cluster: None,
            must_remove: false,
        })
    }

    fn store(&mut self) -> Result<Arc<Store>> {
        let store = match self.store.take() {
            Some(store) => store,
            None => Arc::new(Store::open(&state_folder("eks", &self.options.name)?)?),
        };
        Ok(self.store.insert(store).clone())
    }

    async fn create(&mut self, store: &Store, progress: &Progress) -> Result<()> {
        let (account, placement) = preflight::check(&self.options, self.usage, progress).await?;
        let settings = &self.options.settings;
        let expires = Timestamp::now().checked_add(settings.expires_after.0);
        let expires = expires.context("`expires_after` is too far off")?;
        let run = Run { id: RunId::random(), expires, extra_tags: settings.tags.0.clone() };
        let (place, autoscaler) = (account.region.clone(), self.description.autoscaler.clone());
        let mut state = State::new(account.id.clone(), place, run.clone(), autoscaler);
        store.write(&state)?;
        self.must_remove = true;

        progress(&format!("creating {}, which expires at {}", run.id, run.expiry()));
        account.allow_spot(progress).await?;
        let stack = Stack { account: &account, run: &run.id, poll: settings.pace.poll.0, progress };
        stack.create(TEMPLATE, &Inputs { settings, placement: &placement, run: &run }).await?;

        store.advance(&mut state, Phase::InstallingChart)?;
        let cluster = self.connect(account, &state).await?;
        self.install(&cluster, &mut state, progress).await?;
        let is_kept = self.options.lifetime == Lifetime::Keep;
        store.advance(&mut state, if is_kept { Phase::Kept } else { Phase::Running })?;
        if is_kept {
            self.must_remove = false;
            progress(&format!("{} is up, and costs money until `plumbline down`", run.id));
        }
        Ok(())
    }

    /// A process that has a kept cluster to itself deploys its own Karpenter on it.
    async fn reuse(
        &mut self,
        store: &Store,
        mut state: State,
        is_exclusive: bool,
        progress: &Progress,
    ) -> Result<()> {
        let Run { id, expires, .. } = &state.run;
        ensure!(
            *expires > Timestamp::now(),
            "{id} expired at {expires:.0}, so a sweep may remove it; run `plumbline down`"
        );
        progress(&format!("using {id}, which expires at {expires:.0}"));
        let cluster = self.connect(sign_in_for(&state).await?, &state).await?;
        let Options { karpenter, settings, .. } = &*self.options;
        if is_exclusive && (karpenter.is_some() || settings.helm.chart.is_some()) {
            let Description { autoscaler, info, .. } = &self.description;
            if let (Autoscaler::Karpenter { version: Some(release) }, Some(kubernetes)) =
                (autoscaler, &info.kubernetes)
            {
                check_compatibility(*release, kubernetes)
                    .with_context(|| format!("{id} keeps its version until `plumbline down`"))?;
            }
            // Until Helm has finished, nobody can say what runs there.
            state.autoscaler = Autoscaler::default();
            store.write(&state)?;
            self.install(&cluster, &mut state, progress).await?;
            store.write(&state)?;
        }
        ensure!(
            state.autoscaler != Autoscaler::default(),
            "the last installation on this cluster failed; run `plumbline up --karpenter VERSION`"
        );
        let (wanted, running) = (&mut self.description.autoscaler, state.autoscaler);
        ensure!(
            *wanted == running || *wanted == Autoscaler::default(),
            "the cluster runs {running} and not {wanted}; `plumbline up` changes that once it is free"
        );
        *wanted = running;
        Ok(())
    }

    async fn connect(&mut self, account: Account, state: &State) -> Result<Arc<Cluster>> {
        let cluster = Cluster::connect(Arc::new(account), &state.run, self.options.clone()).await?;
        let cluster = self.cluster.insert(Arc::new(cluster)).clone();
        self.description.info.kubernetes = Some(kubernetes_version(&cluster.shared.client).await?);
        self.description.info.zones = Some(cluster.outputs.subnets.len());
        Ok(cluster)
    }

    async fn install(
        &mut self,
        cluster: &Cluster,
        state: &mut State,
        progress: &Progress,
    ) -> Result<()> {
        progress(&format!("installing {}", self.description.autoscaler));
        let deployed = cluster.install().await?;
        let image = deployed.pinned_image();
        if let Autoscaler::Karpenter { version } = &mut self.description.autoscaler {
            let logged = deployed.logged_version().await?;
            match (logged, *version) {
                (Some(logged), Some(asked)) if logged != asked => bail!(
                    "{image} logs that it is Karpenter {logged}, and the run is for {asked}; give \
                     --karpenter {logged}, or name another image in `helm.image`"
                ),
                (Some(_), _) => *version = logged,
                (None, Some(asked)) => {
                    progress(&format!(
                        "note: the controller logs no release, so {asked} is unconfirmed"
                    ));
                }
                (None, None) => {
                    let tagged = ControllerPods::default().version(&cluster.shared.client).await?;
                    *version = Some(
                        tagged.context("the chart tells no version; give --karpenter VERSION")?,
                    );
                }
            }
        }
        progress(&format!("{} runs from the image {image}", self.description.autoscaler));
        state.autoscaler = self.description.autoscaler.clone();
        Ok(())
    }

    async fn describe_controller(&mut self) -> Result<()> {
        let cluster = self.cluster.clone().context("the cluster is not up")?;
        // Another process is in an upgrade scenario, so what runs now is not what is tested.
        if cluster.runs_older_release().await? {
            return Ok(());
        }
        self.container = Some(cluster.deployment.container().await?);
        self.description.info.image = cluster.deployed().await?.map(|it| it.pinned_image());
        Ok(())
    }

    async fn tear_down(
        &mut self,
        store: &Store,
        mut state: State,
        progress: &Progress,
    ) -> Result<()> {
        let id = state.run.id.clone();
        progress(&format!("removing {id}"));
        let removed = async {
            let account = Arc::new(sign_in_for(&state).await?);
            let may_run_a_controller = state.phase != Phase::CreatingStack;
            store.advance(&mut state, Phase::Removing)?;
            if may_run_a_controller && let Err(error) = self.empty(&account, &state.run).await {
                progress(&format!("going on without the cluster's help: {error:#}"));
            }
            Teardown {
                account: &account,
                run: &id,
                intervals: self.options.settings.pace,
                progress,
            }
            .finish()
            .await
        };
        removed.await.with_context(|| {
            format!("{id} may still cost money; clear the cause and run `plumbline down` again")
        })?;
        self.must_remove = false;
        store.forget()
    }

    async fn empty(&mut self, account: &Arc<Account>, run: &Run) -> Result<()> {
        match self.cluster.take() {
            Some(cluster) => cluster.empty().await,
            None => {
                Cluster::connect(account.clone(), run, self.options.clone()).await?.empty().await
            }
        }
    }

    fn busy(&self) -> String {
        let name = &self.options.name;
        format!(
            "another process is using the environment {name}; wait, or give this one another `name`"
        )
    }
}

/// In any other account, a teardown would find nothing and call that success.
async fn sign_in_for(state: &State) -> Result<Account> {
    let account = Account::sign_in(Some(&state.region)).await?;
    ensure!(
        account.id == state.account,
        "{} is in account {}, and the credentials are for {}",
        state.run.id,
        state.account,
        account.id
    );
    Ok(account)
}

#[async_trait]
impl Environment for Eks {
    fn description(&self) -> &Description {
        &self.description
    }

    fn controller_config(&self, settings: &ControllerSettings) -> Option<ControllerConfig> {
        let release = match self.description.autoscaler {
            Autoscaler::Karpenter { version } => version,
            Autoscaler::Reference { .. } => None,
        };
        self.container.as_ref()?.config(settings, release)
    }

    fn expect_usage(&mut self, usage: Usage) {
        self.usage = Some(usage);
    }

    async fn up(&mut self, progress: &Progress) -> Result<()> {
        let store = self.store()?;
        let borrows = self.options.lifetime == Lifetime::Borrow;
        let is_exclusive = !borrows && store.lock_exclusive()?;
        ensure!(is_exclusive || store.lock_shared()?, self.busy());
        match store.read()? {
            Some(state) if state.phase == Phase::Kept => {
                self.reuse(&store, state, is_exclusive, progress).await?;
            }
            _ if borrows => bail!("{} is not up; run `plumbline up` first", self.options.name),
            _ if !is_exclusive => bail!(self.busy()),
            Some(abandoned) => {
                progress(&format!("an earlier process left {} behind", abandoned.run.id));
                self.tear_down(&store, abandoned, progress).await?;
                self.create(&store, progress).await?;
            }
            None => self.create(&store, progress).await?,
        }
        ensure!(self.must_remove || store.lock_shared()?, self.busy());
        self.describe_controller().await
    }

    async fn stage(&self, request: SandboxRequest) -> Result<Box<dyn Sandbox>> {
        let cluster = self.cluster.clone().context("the cluster is not up")?;
        Ok(Box::new(EksSandbox::open(cluster, request, self.options.settings.pace.poll.0).await?))
    }

    async fn down(&mut self, progress: &Progress) -> Result<()> {
        if self.must_remove {
            self.remove(progress).await?;
        } else if let Some(cluster) = self.cluster.take()
            && self.options.lifetime != Lifetime::Borrow
        {
            progress(&format!(
                "{} stays up, and costs money until `plumbline down`",
                cluster.run.id
            ));
        }
        self.store = None;
        Ok(())
    }
}

#[async_trait]
impl Persistent for Eks {
    async fn preflight(&self, progress: &Progress) -> Result<()> {
        preflight::check(&self.options, self.usage, progress).await.map(drop)
    }

    async fn remove(&mut self, progress: &Progress) -> Result<()> {
        let store = self.store()?;
        ensure!(self.must_remove || store.lock_exclusive()?, self.busy());
        let Some(state) = store.read()? else {
            let name = &self.options.name;
            progress(&format!("{name} is not up here; `plumbline sweep` finds runs by their tags"));
            return Ok(());
        };
        self.tear_down(&store, state, progress).await
    }
}
