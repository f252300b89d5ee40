//! A fake AWS on loopback, with one node class and one instance launched as Karpenter would.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::{Credentials, provider::SharedCredentialsProvider};
use base64::prelude::{BASE64_STANDARD, Engine};
use plumbline_diagnosis::{Cloud, Fact, FactCollector, Facts, Gap, Kubernetes};
use plumbline_diagnosis_sdk::SdkCloud;
use plumbline_fake_aws::{FakeAws, JoinFailure, REGION, Settings, wire::Call};
use plumbline_fault_board::FaultBoard;
use plumbline_history::{Claim, Event, InstanceId, InstanceState, Recorder};
use serde_json::{Value, json};

pub const CA: &str = "Y2E=";

/// Numbers are the ends of the fake's ids.
#[derive(Clone, Debug)]
pub struct TestCase {
    pub settings: Settings,
    pub image: u32,
    pub subnet: u32,
    pub group: u32,
    pub profile: &'static str,
    pub key: &'static str,
    pub user_data: String,
}

pub fn healthy() -> TestCase {
    let moment = Duration::from_millis(5);
    TestCase {
        settings: Settings {
            cluster_ca: "ca".into(),
            boot_time: moment,
            stop_time: moment,
            ..Settings::default()
        },
        image: 301,
        subnet: 11,
        group: 1,
        profile: "KarpenterNodeRole-plumbline",
        key: "",
        user_data: format!(
            "apiVersion: node.eks.aws/v1alpha1\nspec:\n  cluster:\n    name: plumbline\n    \
             apiServerEndpoint: https://127.0.0.1:6443\n    certificateAuthority: {CA}\n"
        ),
    }
}

pub struct Account {
    pub fake: FakeAws,
    pub faults: FaultBoard,
    pub sdk: Arc<SdkCloud>,
    /// The actions that have come over the wire.
    pub calls: Arc<Mutex<Vec<String>>>,
    pub instance: InstanceId,
    cluster: Arc<Objects>,
}

struct Objects {
    class: Value,
    aws_auth: Value,
}

#[async_trait]
impl Kubernetes for Objects {
    async fn get(&self, path: &str) -> Fact<Value> {
        match path.rsplit('/').next() {
            Some("default") => Ok(self.class.clone()),
            Some("aws-auth") => Ok(self.aws_auth.clone()),
            _ => Err(Gap::no_such("object at", path)),
        }
    }
}

impl Account {
    pub async fn start(case: &TestCase) -> Self {
        let (recorder, calls) = (Recorder::unsaved(), Arc::<Mutex<Vec<_>>>::default());
        let recorded = calls.clone();
        recorder.listen(move |record| {
            if let Event::CloudCall(call) = &record.event {
                recorded.lock().unwrap().push(format!("{}:{}", call.service, call.action));
            }
        });
        let faults = FaultBoard::new(recorder.clone());
        let fake = FakeAws::start(case.settings.clone(), recorder, faults.clone()).await.unwrap();
        let config = SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new(REGION))
            .endpoint_url(fake.endpoint())
            .credentials_provider(SharedCredentialsProvider::new(Credentials::new(
                "fake", "fake", None, None, "test",
            )))
            .build();
        let cluster = Arc::new(Objects { class: case.class(), aws_auth: fake.aws_auth() });
        let instance = case.launch(&fake).await;
        Self { sdk: Arc::new(SdkCloud::new(&config)), fake, faults, calls, instance, cluster }
    }

    pub fn join_failure(&self) -> Option<JoinFailure> {
        self.fake.join_failure(&self.instance)
    }

    /// Those of the claim, and those of the class.
    pub async fn facts(&self, cloud: Arc<dyn Cloud>) -> [Facts; 2] {
        let collector =
            FactCollector { cloud, kubernetes: self.cluster.clone(), cluster: "plumbline".into() };
        let claim = Claim {
            provider_id: Some(format!("aws:///us-east-1a/{}", self.instance)),
            node_class: Some("default".into()),
            ..Claim::default()
        };
        [collector.claim(&claim).await, collector.class("default").await.unwrap()]
    }
}

impl TestCase {
    fn ids(&self) -> [String; 3] {
        [("ami", self.image), ("subnet", self.subnet), ("sg", self.group)]
            .map(|(kind, number)| format!("{kind}-{number:017}"))
    }

    fn class(&self) -> Value {
        let [amis, subnets, groups] = self.ids().map(|id| json!([{"id": id}]));
        let key = Some(self.key).filter(|key| !key.is_empty());
        json!({
            "spec": {
                "amiFamily": "Custom",
                "userData": self.user_data,
                "blockDeviceMappings": [{"ebs": {"kmsKeyID": key}}],
            },
            "status": {
                "amis": amis,
                "subnets": subnets,
                "securityGroups": groups,
                "instanceProfile": self.profile,
                "conditions": [{"type": "Ready", "status": "True"}],
            },
        })
    }

    /// Returns once the instance runs, or is terminated.
    async fn launch(&self, fake: &FakeAws) -> InstanceId {
        let [image, subnet, group] = self.ids();
        let user_data = BASE64_STANDARD.encode(&self.user_data);
        let mut template = vec![
            ("LaunchTemplateName", "t"),
            ("LaunchTemplateData.ImageId", &image),
            ("LaunchTemplateData.UserData", &user_data),
            ("LaunchTemplateData.IamInstanceProfile.Name", self.profile),
            ("LaunchTemplateData.NetworkInterface.1.SecurityGroupId.1", &group),
            ("LaunchTemplateData.BlockDeviceMapping.1.DeviceName", "/dev/xvda"),
            ("LaunchTemplateData.BlockDeviceMapping.1.Ebs.KmsKeyId", self.key),
        ];
        template.retain(|(_, value)| !value.is_empty());
        let fleet = [
            ("Type", "instant"),
            ("TargetCapacitySpecification.TotalTargetCapacity", "1"),
            ("TargetCapacitySpecification.DefaultTargetCapacityType", "on-demand"),
            ("LaunchTemplateConfigs.1.LaunchTemplateSpecification.LaunchTemplateName", "t"),
            ("LaunchTemplateConfigs.1.Overrides.1.InstanceType", "c6a.large"),
            ("LaunchTemplateConfigs.1.Overrides.1.SubnetId", &subnet),
        ];
        fake.call(&Call::form("ec2", "CreateLaunchTemplate", &template)).unwrap();
        fake.call(&Call::form("ec2", "CreateFleet", &fleet)).unwrap();
        let has_booted = async || {
            let instance = fake.instances().remove(0);
            let is_done =
                matches!(instance.state, InstanceState::Running | InstanceState::Terminated);
            Ok(is_done.then(|| instance.id.clone()))
        };
        plumbline_fixtures::poll("the instance to boot", has_booted).await.unwrap()
    }
}
