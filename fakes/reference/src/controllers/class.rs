//! Resolves a node class, and removes what it owns once no claim uses it.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use kube::ResourceExt;
use plumbline_history::{Status, keys};
use serde_json::json;

use super::step::Step;
use crate::{
    autoscaler::Autoscaler,
    model::{Class, ClassStatus, Labels, Object, conditions::READY, digest},
};

const FINALIZER: &str = "karpenter.k8s.aws/termination";
const RECHECK: Duration = Duration::from_secs(1);

pub async fn reconcile(step: Step, class: Arc<Class>) -> Result<()> {
    let classes = &step.autoscaler.cluster.classes;
    match (class.is_deleting(), class.has_finalizer(FINALIZER)) {
        (true, true) => return finalize(&step, &class).await,
        (true, false) => return Ok(()),
        (false, false) => return classes.add_finalizer(&class, FINALIZER).await.map(drop),
        (false, true) => {}
    }
    let ready = class.status.conditions.get(READY).filter(|it| it.status == Status::True);
    if ready.is_some_and(|ready| ready.observed_generation == class.metadata.generation) {
        return Ok(());
    }
    let status = resolve(&step.autoscaler, &class).await?;
    if status == class.status {
        tokio::time::sleep(RECHECK).await;
        return Ok(());
    }
    classes.patch_status(&class, json!(status)).await.map(drop)
}

async fn resolve(autoscaler: &Autoscaler, class: &Class) -> Result<ClassStatus> {
    let (aws, spec) = (&autoscaler.aws, &class.spec);
    let mut status = ClassStatus {
        conditions: class.status.conditions.clone(),
        subnets: aws.subnets(&spec.subnet_selector_terms).await?,
        security_groups: aws.security_groups(&spec.security_group_selector_terms).await?,
        amis: aws.images(&spec.ami_selector_terms, &autoscaler.eks.version).await?,
        instance_profile: instance_profile(autoscaler, class).await?,
    };
    let parts = [
        ("SubnetsReady", status.subnets.is_empty(), "SubnetsNotFound"),
        ("SecurityGroupsReady", status.security_groups.is_empty(), "SecurityGroupsNotFound"),
        ("AMIsReady", status.amis.is_empty(), "AMINotFound"),
        ("InstanceProfileReady", status.instance_profile.is_empty(), "InstanceProfileNotFound"),
    ];
    for (kind, is_missing, reason) in parts {
        match is_missing {
            true => status.conditions.set(kind, Status::False, reason, "the spec selects none"),
            false => status.conditions.set_true(kind),
        }
    }
    status.conditions.set_ready_from(&parts.map(|(kind, ..)| kind));
    status.conditions.observe(class.metadata.generation);
    Ok(status)
}

async fn instance_profile(autoscaler: &Autoscaler, class: &Class) -> Result<String> {
    let Some(role) = &class.spec.role else {
        return Ok(class.spec.instance_profile.clone().unwrap_or_default());
    };
    let (settings, uid) = (&autoscaler.settings, class.uid().unwrap_or_default());
    let path = format!("/karpenter/{}/{}/{uid}/", settings.region, settings.cluster_name);
    let name = profile_name(autoscaler, class);
    autoscaler.aws.ensure_instance_profile(&name, &path, role, &tags(autoscaler, class)).await?;
    Ok(name)
}

fn profile_name(autoscaler: &Autoscaler, class: &Class) -> String {
    format!("{}_{}", autoscaler.settings.cluster_name, digest(&class.uid()))
}

async fn finalize(step: &Step, class: &Class) -> Result<()> {
    let autoscaler = &step.autoscaler;
    if step.view.claims.iter().any(|claim| claim.spec.node_class_ref.name == class.name_any()) {
        return Ok(());
    }
    autoscaler.aws.delete_launch_templates(&identity(autoscaler, class)).await?;
    if let Some(role) = &class.spec.role {
        autoscaler.aws.delete_instance_profile(&profile_name(autoscaler, class), role).await?;
    }
    autoscaler.cluster.classes.remove_finalizer(class, FINALIZER).await
}

/// The tags of everything that is made for the class.
pub fn tags(autoscaler: &Autoscaler, class: &Class) -> Labels {
    let mut tags = class.spec.tags.clone();
    tags.insert(
        format!("kubernetes.io/cluster/{}", autoscaler.settings.cluster_name),
        "owned".into(),
    );
    tags.extend(identity(autoscaler, class));
    tags
}

fn identity(autoscaler: &Autoscaler, class: &Class) -> Labels {
    let cluster = autoscaler.settings.cluster_name.clone();
    [(keys::CLUSTER_TAG.into(), cluster), (keys::NODE_CLASS.into(), class.name_any())].into()
}
