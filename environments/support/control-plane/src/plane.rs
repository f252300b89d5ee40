use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Error, Result, anyhow};
use futures::future::{join_all, select_all};
use kube::{Client, Config, config::Kubeconfig};
use plumbline_process::{Child, Launch, Output, ReservedPort, TempFolder, Usage, end_of_log};

use crate::{
    Binaries, Crds,
    components::{self, Component},
    crds::skip_settling_time,
    credentials::Credentials,
    install_crds, kubeconfig,
};

/// Generous, for a starved machine. A program that fails ends the wait at once.
const START_LIMIT: Duration = Duration::from_secs(180);

#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The garbage collector knows these from its start. It finds later ones within 30 s.
    pub crds: Crds,
    /// Without it, whoever has a credential may do anything, and the start is cheaper.
    pub rbac: bool,
    pub api_server_flags: Vec<String>,
}

/// A running control plane. Dropping it kills its processes and removes its folder.
pub struct ControlPlane {
    // Before `temp`, so that they end before their folder goes.
    running: Vec<(Component, Child)>,
    temp: TempFolder,
    port: ReservedPort,
    ca_pem: String,
    config: Config,
    client: Client,
}

impl ControlPlane {
    pub async fn start(binaries: &Binaries) -> Result<Self> {
        Self::start_with(binaries, &Setup::default()).await
    }

    pub async fn start_with(binaries: &Binaries, setup: &Setup) -> Result<Self> {
        let mut plane = Self::prepare().await?;
        plane.launch(Component::Etcd, binaries, setup).await?;
        let socket = plane.temp.path().join(components::ETCD_SOCKET);
        plane.await_start(Component::Etcd, || async { socket.exists() }).await?;
        plane.launch(Component::KubeApiserver, binaries, setup).await?;
        plane.await_start(Component::KubeApiserver, || plane.is_ready()).await?;
        plane.install_crds(&setup.crds).await?;
        skip_settling_time(&plane.client, &setup.crds).await?;
        plane.launch(Component::KubeScheduler, binaries, setup).await?;
        plane.launch(Component::KubeControllerManager, binaries, setup).await?;
        Ok(plane)
    }

    /// An administrator's client, which never retries by itself.
    pub fn client(&self) -> Client {
        self.client.clone()
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The file of an administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.temp.path().join(components::KUBECONFIG)
    }

    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    pub fn url(&self) -> String {
        url(&self.port)
    }

    pub async fn install_crds(&self, crds: &Crds) -> Result<()> {
        install_crds(&self.client, crds).await
    }

    /// Returns only when one of the programs ends.
    pub async fn broken(&self) -> Error {
        let endings = self.running.iter().map(|(_, child)| Box::pin(child.ended()));
        let (status, index, _) = select_all(endings).await;
        self.failure(self.running[index].0, &format!("ended ({status})"))
    }

    /// What each program has used so far.
    pub fn usage(&self) -> Vec<(&'static str, Usage)> {
        let running = self.running.iter();
        running.filter_map(|(component, child)| Some((component.name(), child.usage()?))).collect()
    }

    pub fn copy_logs(&self, folder: &Path) -> Result<()> {
        for (component, _) in &self.running {
            let copy = folder.join(component.log_name());
            fs::copy(self.log(*component), &copy)
                .with_context(|| format!("cannot write {}", copy.display()))?;
        }
        Ok(())
    }

    /// Does the slow part of dropping without blocking a thread.
    pub async fn stop(&self) {
        join_all(self.running.iter().map(|(_, child)| child.kill())).await;
    }

    async fn prepare() -> Result<Self> {
        let temp = TempFolder::new()?;
        let port = ReservedPort::new().context("cannot find a free port on 127.0.0.1")?;
        let credentials = Credentials::generate()?;
        let token = &credentials.admin_token;
        let access = kubeconfig(&url(&port), &credentials.ca_pem, token);
        temp.write(components::SERVER_CERTIFICATE, &credentials.server_certificate_pem)?;
        temp.write(components::SERVER_KEY, &credentials.server_key_pem)?;
        temp.write(components::SERVICE_ACCOUNT_KEY, &credentials.service_account_key_pem)?;
        let public_key = &credentials.service_account_public_key_pem;
        temp.write(components::SERVICE_ACCOUNT_PUBLIC_KEY, public_key)?;
        temp.write(components::TOKENS, format!("{token},admin,admin,system:masters\n"))?;
        temp.write(components::KUBECONFIG, &access)?;

        let access = Kubeconfig::from_yaml(&access)?;
        let mut config = Config::from_custom_kubeconfig(access, &Default::default()).await?;
        config.default_retry = false;
        config.proxy_url = None;
        let client = Client::try_from(config.clone())?;
        Ok(Self { running: Vec::new(), temp, port, ca_pem: credentials.ca_pem, config, client })
    }

    async fn launch(
        &mut self,
        component: Component,
        binaries: &Binaries,
        setup: &Setup,
    ) -> Result<()> {
        let launch = Launch::new(binaries.path(component), Output::File(self.log(component)))
            .arguments(component.flags(self.port.number(), setup, binaries.version))
            .variables(component.variables())
            .in_folder(self.temp.path());
        self.running.push((component, launch.start().await?));
        Ok(())
    }

    async fn await_start<F>(&self, component: Component, has_started: impl Fn() -> F) -> Result<()>
    where
        F: Future<Output = bool>,
    {
        let started = async {
            while !has_started().await {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        let failure = tokio::select! {
            () = started => return Ok(()),
            failure = self.broken() => failure,
            () = tokio::time::sleep(START_LIMIT) => {
                self.failure(component, &format!("was not ready after {START_LIMIT:?}"))
            }
        };
        Err(failure.context("the control plane did not start"))
    }

    async fn is_ready(&self) -> bool {
        let mut request = http::Request::new(Vec::new());
        *request.uri_mut() = http::Uri::from_static("/readyz");
        self.client.request_text(request).await.is_ok()
    }

    fn failure(&self, component: Component, what: &str) -> Error {
        let end = end_of_log(&self.log(component));
        anyhow!("{} {what}. The end of its log:\n{end}", component.name())
    }

    fn log(&self, component: Component) -> PathBuf {
        self.temp.path().join(component.log_name())
    }
}

fn url(port: &ReservedPort) -> String {
    format!("https://127.0.0.1:{}", port.number())
}
