//! Collects the facts of a claim or a class. What cannot be read becomes a gap in them.

mod identity;
mod keys;
mod network;
mod source;

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::{future::join_all, join};
use plumbline_history::Claim;
use source::Source;

use crate::{
    Cloud, Fact, Facts, Format, Gap, Kubernetes, Subject, UserData,
    facts::{Image, Launch},
    kubernetes::{self, NodeClass},
    user_data::authority,
};

#[derive(Clone)]
pub struct FactCollector {
    pub cloud: Arc<dyn Cloud>,
    pub kubernetes: Arc<dyn Kubernetes>,
    /// The cluster's name in EKS.
    pub cluster: String,
}

impl FactCollector {
    /// The claim need not exist any more. Without an instance, its class is examined.
    pub async fn claim(&self, claim: &Claim) -> Facts {
        let instance = claim.instance().map(|id| id.0);
        let class = match &claim.node_class {
            Some(name) => kubernetes::node_class(&*self.kubernetes, name).await,
            None => Err(Gap::Absent("the claim names no node class".into())),
        };
        let subject =
            Subject::NodeClaim { name: claim.meta.name.clone(), instance: instance.clone() };
        let facts = self.collect(subject, class, instance.as_deref()).await;
        Facts { claim: Some(claim.clone()), ..facts }
    }

    /// Fails only if the class itself cannot be read.
    pub async fn class(&self, name: &str) -> Fact<Facts> {
        let class = kubernetes::node_class(&*self.kubernetes, name).await?;
        Ok(self.collect(Subject::NodeClass { name: name.to_owned() }, Ok(class), None).await)
    }

    async fn collect(&self, subject: Subject, class: Fact<NodeClass>, id: Option<&str>) -> Facts {
        let (cluster, launch) = join!(self.cloud.cluster(&self.cluster), self.launch(id));
        let instance = launch.as_ref().and_then(|launch| launch.instance.as_ref().ok());
        let source = Source { instance, class: &class };
        let (images, (user_data, controller), identity, network, keys) = join!(
            self.images(&source),
            self.user_data(id, &class),
            self.identity(&source, &cluster),
            self.network(&source, &cluster),
            self.keys(&class),
        );
        Facts {
            subject,
            claim: None,
            launch,
            cluster,
            class,
            images,
            user_data,
            controller,
            identity,
            network,
            keys,
        }
    }

    async fn launch(&self, id: Option<&str>) -> Option<Launch> {
        let (instance, console) = join!(self.cloud.instance(id?), self.cloud.console(id?));
        let decode = |text: String| {
            let bytes = BASE64_STANDARD.decode(text.trim());
            let bytes =
                bytes.map_err(|_| Gap::Failed("the console output is not Base64".into()))?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        Some(Launch { instance, console: console.and_then(decode) })
    }

    async fn images(&self, source: &Source<'_>) -> Fact<Vec<Image>> {
        let image = async |id: String| Image { name: self.cloud.image_name(&id).await, id };
        Ok(join_all(source.images()?.into_iter().map(image)).await)
    }

    /// With the controller's settings, if they will supply the cluster's details.
    async fn user_data(
        &self,
        instance: Option<&str>,
        class: &Fact<NodeClass>,
    ) -> (Fact<UserData>, Option<Fact<UserData>>) {
        let spec = match (instance, class) {
            (Some(id), _) => {
                return (self.cloud.user_data(id).await.map(|it| UserData::decode(&it)), None);
            }
            (None, Err(gap)) => return (Err(gap.clone()), None),
            (None, Ok(class)) => &class.spec,
        };
        let own = spec.user_data.clone().unwrap_or_else(|| UserData::read(""));
        let Some(format) = Format::of_family(&spec.family()) else { return (Ok(own), None) };
        let written = UserData {
            formats: [format].into(),
            sets_proxy: own.sets_proxy,
            ..UserData::default()
        };
        (Ok(written), Some(kubernetes::controller_settings(&*self.kubernetes).await))
    }
}

/// The name of the EKS cluster whose API server has this URL.
pub async fn cluster_at(cloud: &dyn Cloud, url: &str) -> Fact<String> {
    let wanted = authority(url);
    let mut gap = Gap::Absent("no EKS cluster of this account and region has its endpoint".into());
    for name in cloud.cluster_names().await? {
        match cloud.cluster(&name).await {
            Ok(cluster) if wanted.is_some() && authority(&cluster.endpoint) == wanted => {
                return Ok(name);
            }
            Ok(_) | Err(Gap::Absent(_)) => {}
            Err(unread) => gap = unread,
        }
    }
    Err(gap)
}
