//! What a scenario does to the account from outside.

use anyhow::{Context, Result, bail, ensure};
use jiff::SignedDuration;
use plumbline_history::{Action, CapacityType, InstanceId, InstanceState, Notice, keys};

use crate::account::{Account, Host, Launch, StateReason, TemplateData, ZONES};

pub fn perform(account: &mut Account, action: &Action) -> Result<()> {
    match action {
        Action::ReclaimSpot(id) => reclaim_spot(account, id)?,
        Action::StopInstance(id) => {
            let state = host(account, id)?.instance.state;
            let is_up = matches!(state, InstanceState::Pending | InstanceState::Running);
            ensure!(is_up, "cannot stop {id}, which is {}", state.name());
            account.stop(id);
        }
        Action::TerminateInstance(id) => {
            host(account, id)?;
            account.terminate(id, StateReason::USER);
        }
        Action::SendNotice(notice) => account.notify(notice.clone()),
        Action::LaunchStray { pool, node_class, age } => {
            launch_stray(account, pool, node_class, *age)?;
        }
        Action::FailStatusCheck { instance, age } => {
            let since = account.now().checked_sub(*age)?;
            host(account, instance)?.impaired_since = Some(since);
        }
        Action::PublishImage => {
            let now = account.now();
            account.images.publish(now);
        }
        Action::ShiftAwayFrom(None) => account.zonal_shift = None,
        Action::ShiftAwayFrom(Some(name)) => {
            let zone = ZONES.into_iter().find(|zone| zone.name == name);
            let zone = zone.with_context(|| format!("the fake AWS has no zone {name}"))?;
            account.zonal_shift = Some((zone, account.now()));
        }
        Action::ReportCondition { .. }
        | Action::KillController
        | Action::StartController
        | Action::UpgradeController => bail!("the cloud cannot perform {action:?}"),
    }
    Ok(())
}

fn host<'a>(account: &'a mut Account, id: &InstanceId) -> Result<&'a mut Host> {
    account.instances.get_mut(id).with_context(|| format!("the fake AWS has no instance {id}"))
}

fn reclaim_spot(account: &mut Account, id: &InstanceId) -> Result<()> {
    let is_spot = host(account, id)?.instance.offering.capacity_type == CapacityType::Spot;
    ensure!(is_spot, "cannot reclaim {id}, which is not a spot instance");
    account.notify(Notice::SpotWarning(id.clone()));
    let id = id.clone();
    account.after(account.settings.spot_warning_time, move |account| {
        account.terminate(&id, StateReason::SPOT);
    });
    Ok(())
}

fn launch_stray(account: &mut Account, pool: &str, class: &str, age: SignedDuration) -> Result<()> {
    let cluster = &account.settings.cluster_name;
    let mut tags = account.extra_tags.clone();
    tags.extend([
        (keys::NODE_POOL.into(), pool.into()),
        (keys::NODE_CLASS.into(), class.into()),
        (keys::CLUSTER_TAG.into(), cluster.clone()),
        (format!("kubernetes.io/cluster/{cluster}"), "owned".into()),
    ]);
    let subnet = account.network.standard_subnets().next();
    let launch = Launch {
        template: TemplateData::default().into(),
        image: account.images.default_image().context("the account has no image")?.clone(),
        instance_type: account
            .settings
            .instance_range
            .named("m5.large")
            .context("m5.large is not on offer")?,
        subnet: subnet.context("the account has no subnet")?.clone(),
        capacity_type: CapacityType::OnDemand,
        tags,
    };
    let launched = account.now().checked_sub(age)?;
    Ok(account.launch_stray(launch, launched)?)
}
