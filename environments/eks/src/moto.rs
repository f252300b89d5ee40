//! Our requests against moto, an AWS emulator that shares no code or mistakes with our own.

use std::{
    net::{Ipv4Addr, TcpListener},
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::{Credentials, provider::SharedCredentialsProvider};
use aws_sdk_ec2::types::{self as ec2, RequestLaunchTemplateData, ResourceType, TagSpecification};
use jiff::Timestamp;
use plumbline_eks_settings::{Intervals, Settings};
use plumbline_world::Progress;
use tokio::{
    net::TcpStream,
    process::{Child, Command},
};

use crate::{
    account::Account,
    inventory::{Inventory, Kind, Owner},
    preflight::{self, Kubernetes, Placement},
    run::{Run, RunId},
    stack::{Inputs, Stack},
    teardown::Teardown,
};

/// moto skips the EKS types, and fails on outputs that read from them.
fn without_eks(template: &str) -> String {
    let network = template.split("\n  # Control plane.").next().unwrap();
    let queues = template.split_once("  InterruptionQueue:\n").unwrap().1;
    format!(
        "{network}  InterruptionQueue:\n{}",
        queues.split("  InterruptionRule:").next().unwrap()
    )
}

async fn start_moto() -> Result<(Child, Account)> {
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
    let mut command = Command::new("moto_server");
    command.args(["--host", "127.0.0.1", "--port", &address.port().to_string()]);
    let mut moto =
        command.stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true).spawn()?;
    plumbline_fixtures::poll_until("moto_server to listen", async || {
        anyhow::ensure!(moto.try_wait()?.is_none(), "moto_server ended");
        Ok(TcpStream::connect(address).await.is_ok())
    })
    .await?;
    let credentials = Credentials::new("fake", "fake", None, None, "test");
    let config = SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .endpoint_url(format!("http://{address}"))
        .region(Region::new("us-east-1"))
        .credentials_provider(SharedCredentialsProvider::new(credentials));
    Ok((moto, Account::with(config.build()).await?))
}

/// Leaves what Karpenter and the volume driver would.
async fn leave_resources(account: &Account, run: &Run) -> Result<()> {
    let tagged = |kind| {
        let tags = run
            .tags()
            .into_iter()
            .map(|(key, value)| ec2::Tag::builder().key(key).value(value).build());
        TagSpecification::builder().resource_type(kind).set_tags(Some(tags.collect())).build()
    };
    let (name, Account { ec2, iam, .. }) = (format!("{}_1", run.id), account);
    let instance = ec2.run_instances().image_id("ami-12345678").min_count(1).max_count(1);
    instance.tag_specifications(tagged(ResourceType::Instance)).send().await?;
    let volume = ec2.create_volume().availability_zone("us-east-1a").size(1);
    volume.tag_specifications(tagged(ResourceType::Volume)).send().await?;
    let data = RequestLaunchTemplateData::builder().image_id("ami-12345678").build();
    let template =
        ec2.create_launch_template().launch_template_name(&name).launch_template_data(data);
    template.tag_specifications(tagged(ResourceType::LaunchTemplate)).send().await?;
    let subnet = ec2.describe_subnets().send().await?.subnets()[0].subnet_id.clone();
    let interface = ec2.create_network_interface().set_subnet_id(subnet);
    interface.tag_specifications(tagged(ResourceType::NetworkInterface)).send().await?;

    let role = format!("node-of-{}", run.id);
    iam.create_role().role_name(&role).assume_role_policy_document("{}").send().await?;
    let tags = run.tags().into_iter();
    let tags =
        tags.map(|(key, value)| aws_sdk_iam::types::Tag::builder().key(key).value(value).build());
    let profile = iam.create_instance_profile().instance_profile_name(&name);
    profile.set_tags(Some(tags.collect::<Result<_, _>>()?)).send().await?;
    iam.add_role_to_instance_profile().instance_profile_name(name).role_name(role).send().await?;
    Ok(())
}

async fn kinds(account: &Account, owner: Owner<'_>) -> Result<Vec<Kind>> {
    let found = Inventory::take(account, owner).await.complete()?;
    Ok(found.iter().map(|resource| resource.kind).collect())
}

async fn act_as_a_sandbox(account: &Account, run: &RunId) -> Result<()> {
    let found = Inventory::take(account, Owner::Run(run)).await.complete()?;
    let first = |kind| &found.iter().find(|resource| resource.kind == kind).unwrap().id;
    let (instance, queue) = (first(Kind::Instance), first(Kind::Queue));
    assert!(account.console_output(instance).await?.is_some_and(|text| text.contains("Linux")));
    account.stop(instance).await?;
    account.send_message(queue, "a notice").await?;
    let received = account.receive_messages(queue).await?;
    assert_eq!(received[0].body, "a notice");
    Ok(account.delete_message(queue, &received[0]).await?)
}

#[tokio::test]
#[ignore = "needs moto_server on the PATH; .ci/eks.sh installs it"]
async fn a_run_is_created_found_and_removed_and_its_neighbour_stays() -> Result<()> {
    use Kind::{Instance, InstanceProfile, LaunchTemplate, NetworkInterface, Volume};
    let (_moto, account) = start_moto().await?;
    let progress: Progress = Arc::new(|line| println!("{line}"));
    let new_run = || Run { id: RunId::random(), expires: Timestamp::now(), extra_tags: [].into() };
    let (run, neighbour) = (new_run(), new_run());

    let zones = preflight::usable_zones(&account, "m5.large").await?;
    let kubernetes = Kubernetes { number: "1.36".into(), is_extended: false };
    let placement = Placement { zones: zones[..3].to_vec(), kubernetes };
    account.allow_spot(&progress).await?;
    let poll = Duration::from_millis(100);
    let stack = Stack { account: &account, run: &run.id, poll, progress: &progress };
    let inputs = Inputs { settings: &Settings::default(), placement: &placement, run: &run };
    stack.create(&without_eks(crate::stack::TEMPLATE), &inputs).await?;
    leave_resources(&account, &run).await?;
    leave_resources(&account, &neighbour).await?;

    // moto's default type has one vCPU, and the two instances belong to runs.
    let used = preflight::vcpus_in_use(&account).await?;
    assert_eq!(used, [preflight::InUse { by_runs: 2, by_others: 0 }, Default::default()]);

    let standalone = [Instance, LaunchTemplate, InstanceProfile, NetworkInterface, Volume];
    let found = kinds(&account, Owner::Run(&run.id)).await?;
    assert!(found.starts_with(&standalone) && found.contains(&Kind::Stack), "{found:?}");

    act_as_a_sandbox(&account, &run.id).await?;

    let intervals = Intervals {
        poll: plumbline_settings::Duration(poll),
        recheck: plumbline_settings::Duration(poll),
    };
    let teardown = Teardown { account: &account, run: &run.id, intervals, progress: &progress };
    // moto fails to delete a stack's VPC, and says nothing. The leak check must.
    assert!(teardown.finish().await.unwrap_err().to_string().contains("leaked:\n  VPC vpc-"));
    assert_eq!(kinds(&account, Owner::Run(&run.id)).await?, [Kind::Vpc]);
    assert_eq!(kinds(&account, Owner::AnyRun).await?, [&standalone[..], &[Kind::Vpc]].concat());
    assert_eq!(kinds(&account, Owner::Run(&neighbour.id)).await?, standalone);
    Ok(())
}
