//! A scenario's instances, as EC2 describes them.

use std::sync::Arc;

use async_trait::async_trait;
use aws_sdk_ec2::types::{self as ec2, InstanceLifecycleType};
use jiff::Timestamp;
use plumbline_history::{CapacityType, Instance, InstanceId, InstanceState, Offering, keys};
use plumbline_shared_cluster::cloud::{ListInstances, PollError};

use crate::{
    account::Account,
    ec2::{tagged, tags},
};

pub(super) struct OfScope {
    pub account: Arc<Account>,
    pub scope: String,
}

#[async_trait]
impl ListInstances for OfScope {
    async fn list(&self) -> Result<Vec<Arc<Instance>>, PollError> {
        match self.account.instances(vec![tagged(keys::SCOPE, &self.scope)]).await {
            Ok(listed) => Ok(listed.iter().filter_map(read).map(Arc::new).collect()),
            Err(error) => {
                Err(PollError { is_final: error.is_about_credentials(), cause: error.into() })
            }
        }
    }
}

fn read(instance: &ec2::Instance) -> Option<Instance> {
    let is_spot = instance.instance_lifecycle() == Some(&InstanceLifecycleType::Spot);
    let launched = instance.launch_time().and_then(|time| time.to_millis().ok());
    Some(Instance {
        id: InstanceId(instance.instance_id.clone()?),
        state: InstanceState::named(instance.state()?.name()?.as_str())?,
        state_reason: instance.state_reason().and_then(|reason| reason.code.clone()),
        offering: Offering {
            instance_type: instance.instance_type().map(ToString::to_string).unwrap_or_default(),
            zone: instance
                .placement()
                .and_then(|it| it.availability_zone.clone())
                .unwrap_or_default(),
            capacity_type: if is_spot { CapacityType::Spot } else { CapacityType::OnDemand },
        },
        image: instance.image_id.clone().unwrap_or_default(),
        launched: launched.and_then(|millis| Timestamp::from_millisecond(millis).ok()),
        private_dns_name: instance.private_dns_name.clone().filter(|name| !name.is_empty()),
        tags: tags(instance.tags()),
    })
}
