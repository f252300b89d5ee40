//! Kubelets on a real control plane, for machines whose state a test sets by hand.

use std::net::Ipv4Addr;

use anyhow::Result;
use futures::{StreamExt, channel::mpsc};
use jiff::SignedDuration;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{Api, api::PostParams};
use plumbline_control_plane::{Binaries, ControlPlane};
use plumbline_fake_aws::{Architecture, FakeAws, Machine, Settings};
use plumbline_fake_kubelet::Kubelets;
use plumbline_fault_board::FaultBoard;
use plumbline_fixtures::{WorkloadKind, WorkloadSpec, poll, poll_until};
use plumbline_history::{
    Action, Boot, Fault, FaultId, Injection, InstanceId, InstanceState, Offering, Recorder,
};
use tokio::sync::watch;

const USER_DATA: &str = "/etc/eks/bootstrap.sh c --kubelet-extra-args \
    '--node-labels=team=a --register-with-taints=karpenter.sh/unregistered:NoSchedule'";

pub struct TestCluster {
    pub plane: ControlPlane,
    pub kubelets: Kubelets,
    pub nodes: Api<Node>,
    pub pods: Api<Pod>,
    aws: FakeAws,
    faults: FaultBoard,
    launches: mpsc::UnboundedSender<Machine>,
    launched: u32,
}

pub struct Instance {
    pub node: String,
    pub state: watch::Sender<InstanceState>,
    id: InstanceId,
    fault: FaultId,
}

impl TestCluster {
    pub async fn open() -> Result<Self> {
        let plane = ControlPlane::start(&Binaries::ensure(&|_| {}).await?).await?;
        let faults = FaultBoard::new(Recorder::unsaved());
        let aws = FakeAws::start(Settings::default(), Recorder::unsaved(), faults.clone()).await?;
        let (launches, machines) = mpsc::unbounded();
        let kubelets = Kubelets::start_for(plane.client(), aws.clone(), machines.boxed());
        let (nodes, pods) = (Api::all(plane.client()), Api::namespaced(plane.client(), "default"));
        Ok(Self { plane, kubelets, nodes, pods, aws, faults, launches, launched: 0 })
    }

    pub fn launch(&mut self, boot: Option<Boot>) -> Result<Instance> {
        self.launched += 1;
        let (node, fault) = (format!("node-{}", self.launched), FaultId(self.launched));
        let id = self.instance_with_a_console()?;
        let boot = boot.and_then(|boot| {
            self.faults
                .inject(fault, Injection { fault: Fault::Boot(boot), skip: 0, times: Some(1) });
            self.faults.trigger(&node, |_| Some(boot))
        });
        let state = watch::Sender::new(InstanceState::Running);
        self.launches.unbounded_send(Machine {
            provider_id: format!("aws:///us-east-1a/{id}"),
            id: id.clone(),
            private_dns_name: node.clone(),
            private_ip: Ipv4Addr::from_bits((10 << 24) + self.launched),
            offering: Offering {
                instance_type: "g5g.xlarge".into(),
                zone: "us-east-1a".into(),
                ..Offering::default()
            },
            zone_id: "use1-az1".into(),
            region: "us-east-1".into(),
            architecture: Architecture::Arm64,
            vcpus: 4,
            memory_mib: 8192,
            max_pods: 58,
            gpus: 1,
            disk_gib: 20,
            image_name: "image".into(),
            user_data: USER_DATA.into(),
            boot,
            state: state.subscribe(),
        })?;
        Ok(Instance { node, state, id, fault })
    }

    fn instance_with_a_console(&self) -> Result<InstanceId> {
        let (pool, node_class) = ("pool".into(), "class".into());
        self.aws.perform(&Action::LaunchStray { pool, node_class, age: SignedDuration::ZERO })?;
        Ok(self.aws.instances().pop().expect("the stray").id.clone())
    }

    pub fn heal(&self, instance: &Instance) {
        self.faults.heal(instance.fault);
    }

    pub fn console(&self, instance: &Instance) -> String {
        self.aws.console_output(&instance.id).unwrap_or_default()
    }

    pub async fn bind(&self, name: &str, spec: WorkloadSpec, node: &str) -> Result<()> {
        let mut manifest = spec.kind(WorkloadKind::Pod).manifest();
        manifest["metadata"]["name"] = name.into();
        manifest["spec"]["nodeName"] = node.into();
        self.pods.create(&PostParams::default(), &serde_json::from_value(manifest)?).await?;
        Ok(())
    }

    /// Waits until the Node's `Ready` has this status.
    pub async fn wait_for_ready(&self, name: &str, status: &str) -> Result<Node> {
        poll(&format!("{name} to say Ready={status}"), async || {
            Ok(self.nodes.get_opt(name).await?.filter(|node| readiness(node) == Some(status)))
        })
        .await
    }

    pub async fn pod_runs(&self, name: &str) -> Result<Pod> {
        poll(&format!("{name} to run"), async || {
            Ok(Some(self.pods.get(name).await?).filter(|pod| phase(pod) == Some("Running")))
        })
        .await
    }

    pub async fn pod_is_gone(&self, name: &str) -> Result<()> {
        let is_gone = async || Ok(self.pods.get_opt(name).await?.is_none());
        poll_until(&format!("{name} to go"), is_gone).await
    }
}

pub fn readiness(node: &Node) -> Option<&str> {
    let mut conditions = node.status.as_ref()?.conditions.iter().flatten();
    Some(&conditions.find(|it| it.type_ == "Ready")?.status)
}

pub fn phase(pod: &Pod) -> Option<&str> {
    pod.status.as_ref()?.phase.as_deref()
}
