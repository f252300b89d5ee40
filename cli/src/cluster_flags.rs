//! The flags of the commands that only read a cluster.

use std::path::PathBuf;

use anyhow::Result;
use plumbline_history::Version;
use plumbline_observe::{Cluster, Target};

use crate::output::{note, printable};

#[derive(clap::Args)]
pub struct ClusterFlags {
    /// The kubeconfig's context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// In place of KUBECONFIG and ~/.kube/config
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// That of the controller's pods [default: wherever they are found]
    #[arg(long, short, value_name = "NAME")]
    namespace: Option<String>,
    /// The labels of the controller's pods [default: app.kubernetes.io/name=karpenter]
    #[arg(long, short = 'l', value_name = "SELECTOR")]
    selector: Option<String>,
    /// The release, if the controller's pods do not show it
    #[arg(long, value_name = "VERSION")]
    karpenter: Option<Version>,
}

impl ClusterFlags {
    pub async fn reach(self) -> Result<Cluster> {
        let Self { context, kubeconfig, namespace, selector, karpenter } = self;
        let target = Target { kubeconfig, context, namespace, selector, karpenter };
        let cluster = Cluster::reach(&target).await?;
        cluster.warning().into_iter().for_each(warn);
        Ok(cluster)
    }
}

pub fn warn(what: &str) {
    note(&printable(&format!("warning: {what}")));
}
