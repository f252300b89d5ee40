//! A real spot interruption, through the Fault Injection Service.

use std::{collections::HashMap, time::Duration};

use anyhow::{Context, Result, bail};
use aws_sdk_fis::types::{
    CreateExperimentTemplateActionInput as Action,
    CreateExperimentTemplateStopConditionInput as StopCondition,
    CreateExperimentTemplateTargetInput as Target, ExperimentStatus,
};
use tokio::time::{sleep, timeout};

use crate::{account::Account, cluster::Cluster, error::Called};

const START_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// Returns once the experiment runs. EC2 then warns, and takes the instance two minutes later.
pub(super) async fn reclaim(cluster: &Cluster, instance: &str, poll: Duration) -> Result<()> {
    let account = &cluster.account;
    let template = create_template(cluster, instance).await?;
    let request = account.fis.start_experiment().experiment_template_id(template);
    let started = request.set_tags(Some(HashMap::from_iter(cluster.run.tags()))).send().await;
    let experiment = started.called("fis:StartExperiment")?.experiment.and_then(|it| it.id);
    let experiment = experiment.context("FIS named no experiment")?;
    timeout(START_TIMEOUT, until_running(account, &experiment, poll))
        .await
        .with_context(|| format!("the experiment {experiment} did not start"))?
}

async fn create_template(cluster: &Cluster, instance: &str) -> Result<String> {
    let Cluster { account, run, outputs, .. } = cluster;
    let (partition, region, id) = (account.partition(), &account.region, &account.id);
    let target = Target::builder()
        .resource_type("aws:ec2:spot-instance")
        .resource_arns(format!("arn:{partition}:ec2:{region}:{id}:instance/{instance}"))
        .selection_mode("ALL");
    let action = Action::builder()
        .action_id("aws:ec2:send-spot-instance-interruptions")
        .parameters("durationBeforeInterruption", "PT2M")
        .targets("SpotInstances", "instance");
    let created = (account.fis.create_experiment_template())
        .description(format!("Reclaims {instance} for {}", run.id))
        .role_arn(&outputs.experiment_role)
        .stop_conditions(StopCondition::builder().source("none").build()?)
        .targets("instance", target.build()?)
        .actions("reclaim", action.build()?)
        .set_tags(Some(HashMap::from_iter(run.tags())))
        .send()
        .await;
    let template = created.called("fis:CreateExperimentTemplate")?.experiment_template;
    template.and_then(|template| template.id).context("FIS named no template")
}

async fn until_running(account: &Account, experiment: &str, poll: Duration) -> Result<()> {
    use ExperimentStatus::{Completed, Initiating, Pending, Running};
    loop {
        let answer = account.fis.get_experiment().id(experiment).send().await;
        let state = answer.called("fis:GetExperiment")?.experiment.and_then(|it| it.state);
        let (status, reason) = state.map(|state| (state.status, state.reason)).unwrap_or_default();
        match status {
            Some(Running | Completed) => return Ok(()),
            Some(Pending | Initiating) | None => sleep(poll).await,
            Some(status) => {
                bail!("the experiment {experiment} is {status}: {}", reason.unwrap_or_default())
            }
        }
    }
}
