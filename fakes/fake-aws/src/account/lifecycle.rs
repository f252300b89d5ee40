//! An instance's way through its states.

use std::sync::Arc;

use jiff::Timestamp;
use plumbline_history::{
    Boot, Event, Fault, Instance, InstanceId,
    InstanceState::{self, Pending, Running, ShuttingDown, Stopped, Stopping, Terminated},
    Notice, Offering,
};
use tokio::sync::watch;

use super::{Account, Host, JoinFailure, Launch, StateReason, Tags, boot, random_id};
use crate::wire::ApiError;

impl Account {
    pub fn launch(&mut self, launch: Launch) -> Result<InstanceId, ApiError> {
        let mut host = self.new_host(launch, self.now())?;
        let id = host.instance.id.clone();
        host.stale_reads = self.trigger(&id.0, &Fault::StaleReads);
        host.join_failure =
            boot::first_join_failure(self, &host).filter(|_| self.settings.has_obstacles);
        let launch_failure = match host.join_failure {
            Some(JoinFailure::UnusableKey) => Some(StateReason::UNUSABLE_KEY),
            Some(_) => None,
            None => self.hand_to_kubelet(&host),
        };
        self.instances.add(host);
        self.enter(&id, Pending, None);

        let booting = id.clone();
        self.after(self.settings.boot_time, move |account| match launch_failure {
            Some(reason) => account.terminate(&booting, reason),
            None => account.run(&booting),
        });
        Ok(id)
    }

    /// Gives the reason for which a fault will end the instance before it runs.
    fn hand_to_kubelet(&mut self, host: &Host) -> Option<StateReason> {
        let boot = self.faults.trigger(&host.instance.id.0, |fault| match fault {
            Fault::Boot(boot) => Some(*boot),
            _ => None,
        });
        let dies = boot.as_ref().is_some_and(|boot| boot.effect == Boot::Dies);
        let mut machine = host.machine(boot);
        machine.region = self.region().into();
        machine.user_data = self.bootable(machine.user_data);
        self.outbox.machines.push(machine);
        dies.then_some(StateReason::INTERNAL_ERROR)
    }

    fn run(&mut self, id: &InstanceId) {
        if let Some(host) = self.instances.get_mut(id).filter(|it| it.instance.state == Pending) {
            boot::boot_log(host, self.settings.dns).iter().for_each(|line| host.print(line));
            self.enter(id, Running, None);
        }
    }

    /// An instance that has been running since `launched`, and has no kubelet.
    pub fn launch_stray(&mut self, launch: Launch, launched: Timestamp) -> Result<(), ApiError> {
        let host = self.new_host(launch, launched)?;
        let id = host.instance.id.clone();
        self.instances.add(host);
        self.enter(&id, Running, None);
        Ok(())
    }

    pub fn stop(&mut self, id: &InstanceId) {
        self.enter(id, Stopping, Some(StateReason::USER));
        let id = id.clone();
        self.after(self.settings.draw_stop_time(), move |account| {
            if account.state_of(&id) == Some(Stopping) {
                account.enter(&id, Stopped, None);
            }
        });
    }

    /// Does nothing to an instance that is already on its way.
    pub fn terminate(&mut self, id: &InstanceId, reason: StateReason) {
        if self.state_of(id).is_none_or(InstanceState::is_terminating) {
            return;
        }
        let hang = self.trigger(&id.0, &Fault::HangInShutdown);
        self.enter(id, ShuttingDown, Some(reason));
        let (id, stop_time) = (id.clone(), self.settings.draw_stop_time());
        let has_shut_down = async move {
            tokio::time::sleep(stop_time).await;
            if let Some(hang) = hang {
                hang.healed().await;
            }
        };
        self.when(has_shut_down, move |account| {
            account.instances.release_address(&id);
            account.enter(&id, Terminated, None);
        });
    }

    pub fn tag(&mut self, id: &InstanceId, tags: &Tags) {
        let Some(host) = self.instances.get_mut(id) else { return };
        if tags.iter().any(|(key, value)| host.instance.tags.get(key) != Some(value)) {
            Arc::make_mut(&mut host.instance).tags.extend(tags.clone());
            self.outbox.events.push(Event::Instance(host.instance.clone()));
        }
    }

    pub fn state_of(&self, id: &InstanceId) -> Option<InstanceState> {
        self.instances.get(id).map(|host| host.instance.state)
    }

    pub(super) fn enter(
        &mut self,
        id: &InstanceId,
        state: InstanceState,
        reason: Option<StateReason>,
    ) {
        let Some(host) = self.instances.get_mut(id) else { return };
        host.state_reason = reason.or(host.state_reason);
        let instance = Arc::make_mut(&mut host.instance);
        instance.state = state;
        instance.state_reason = host.state_reason.map(|reason| reason.code.into());
        self.outbox.events.push(Event::Instance(host.instance.clone()));
        self.notify(Notice::StateChange { instance: id.clone(), state });
    }

    pub(super) fn new_host(
        &mut self,
        mut launch: Launch,
        launched: Timestamp,
    ) -> Result<Host, ApiError> {
        let private_ip = self.instances.lease_address(&launch.subnet).ok_or_else(|| {
            let message = format!("There are no free addresses in subnet '{}'", launch.subnet.id);
            ApiError::new("InsufficientFreeAddressesInSubnet", message)
        })?;
        let host_name = private_ip.to_string().replace('.', "-");
        let instance = Instance {
            id: InstanceId(random_id("i")),
            state: Pending,
            state_reason: None,
            offering: launch.offering(),
            image: launch.image.id.clone(),
            launched: Some(launched),
            private_dns_name: Some(format!("ip-{host_name}.ec2.internal")),
            tags: std::mem::take(&mut launch.tags),
        };
        let template = &launch.template;
        let profile = template.profile.as_ref().and_then(|it| self.identities.profiles.get(it));
        let groups = template.group_ids.iter().filter_map(|id| self.network.group(id));
        Ok(Host {
            instance: instance.into(),
            private_ip,
            profile_arn: profile.map(|profile| profile.arn()),
            groups: groups.map(|group| (group.id.clone(), group.name.clone())).collect(),
            state_reason: None,
            impaired_since: None,
            join_failure: None,
            console: String::new(),
            stale_reads: None,
            state: watch::Sender::new(Pending),
            launch,
        })
    }
}

impl Launch {
    pub fn offering(&self) -> Offering {
        Offering {
            instance_type: self.instance_type.name.clone(),
            zone: self.subnet.zone.name.into(),
            capacity_type: self.capacity_type,
        }
    }
}
