use crate::{
    Fact, Gap,
    cloud::{Attachments, Instance},
    kubernetes::{ClassStatus, NodeClass, Selected},
};

/// Says what a node is made of: the instance as far as EC2 tells, and otherwise its class.
pub struct Source<'a> {
    pub instance: Option<&'a Instance>,
    pub class: &'a Fact<NodeClass>,
}

impl Source<'_> {
    pub fn attachments(&self) -> Option<&Attachments> {
        self.instance?.attachments.as_ref()
    }

    pub fn images(&self) -> Fact<Vec<String>> {
        match self.instance {
            Some(instance) => Ok(vec![instance.image.clone()]),
            None => ids(&self.status()?.amis, "image"),
        }
    }

    pub fn subnets(&self) -> Fact<Vec<String>> {
        match self.attachments() {
            Some(attached) => Ok(vec![attached.subnet.clone()]),
            None => ids(&self.status()?.subnets, "subnet"),
        }
    }

    pub fn groups(&self) -> Fact<Vec<String>> {
        match self.attachments() {
            Some(attached) => Ok(attached.groups.clone()),
            None => ids(&self.status()?.security_groups, "security group"),
        }
    }

    /// The name of the instance profile.
    pub fn profile(&self) -> Fact<Option<&str>> {
        if let Some(attached) = self.attachments() {
            return Ok(attached.profile_arn.as_ref().and_then(|arn| arn.rsplit('/').next()));
        }
        let profile = self.status()?.instance_profile.as_deref();
        profile.map(Some).ok_or_else(|| unresolved("instance profile"))
    }

    fn status(&self) -> Fact<&ClassStatus> {
        Ok(&self.class.as_ref()?.status)
    }
}

fn ids(selected: &[Selected], kind: &str) -> Fact<Vec<String>> {
    let mut ids: Vec<_> = selected.iter().map(|it| it.id.clone()).collect();
    ids.sort();
    ids.dedup();
    if ids.is_empty() { Err(unresolved(kind)) } else { Ok(ids) }
}

fn unresolved(kind: &str) -> Gap {
    Gap::Absent(format!("the node class's status lists no {kind}"))
}
