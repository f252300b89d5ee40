//! The four programs and their flags. Paths are relative to the control plane's private folder.

use crate::{KubernetesVersion, Setup};

pub(crate) const SERVER_CERTIFICATE: &str = "server.crt";
pub(crate) const SERVER_KEY: &str = "server.key";
pub(crate) const SERVICE_ACCOUNT_KEY: &str = "service-account.key";
pub(crate) const SERVICE_ACCOUNT_PUBLIC_KEY: &str = "service-account.pub";
pub(crate) const TOKENS: &str = "tokens.csv";
pub(crate) const KUBECONFIG: &str = "kubeconfig";
/// A Unix socket, so etcd needs neither a port nor credentials. etcd wants the form `host:port`.
pub(crate) const ETCD_SOCKET: &str = "etcd:0";

const CONTROLLERS: &[&str] = &[
    "daemonset-controller",
    "deployment-controller",
    "disruption-controller",
    "ephemeral-volume-controller",
    "garbage-collector-controller",
    "job-controller",
    "namespace-controller",
    "node-lifecycle-controller",
    "persistentvolume-attach-detach-controller",
    "persistentvolume-binder-controller",
    "persistentvolume-protection-controller",
    "persistentvolumeclaim-protection-controller",
    "pod-garbage-collector-controller",
    "replicaset-controller",
    "statefulset-controller",
    "taint-eviction-controller",
];

/// Each API costs a watch cache and a connection to etcd.
const UNUSED_APIS: &[&str] = &[
    "admissionregistration.k8s.io/v1",
    "autoscaling/v1",
    "autoscaling/v2",
    "certificates.k8s.io/v1",
];
const RBAC_API: &str = "rbac.authorization.k8s.io/v1";

const UNUSED_ADMISSION: &[&str] = &[
    "CertificateApproval",
    "CertificateSigning",
    "CertificateSubjectRestriction",
    "ClusterTrustBundleAttest",
    "DefaultIngressClass",
    "MutatingAdmissionWebhook",
    "PodSecurity",
    "ResourceQuota",
    "ServiceAccount",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionWebhook",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Component {
    Etcd,
    KubeApiserver,
    KubeScheduler,
    KubeControllerManager,
}

impl Component {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn log_name(self) -> String {
        format!("{}.log", self.name())
    }

    pub fn flags(
        self,
        api_port: u16,
        setup: &Setup,
        version: Option<KubernetesVersion>,
    ) -> Vec<String> {
        let flags = match self {
            Self::Etcd => etcd(),
            Self::KubeApiserver => api_server(api_port, setup.rbac, version),
            Self::KubeScheduler => api_client(),
            Self::KubeControllerManager => api_client() + &controller_manager(),
        };
        let extra = if self == Self::KubeApiserver { &setup.api_server_flags[..] } else { &[] };
        flags.split_whitespace().map(str::to_owned).chain(extra.iter().cloned()).collect()
    }

    pub fn variables(self) -> Vec<(&'static str, &'static str)> {
        // Starting up makes much garbage, and collecting less often trades memory for CPU.
        let mut variables = vec![("GOGC", "200")];
        if self == Self::Etcd && cfg!(target_arch = "aarch64") {
            variables.push(("ETCD_UNSUPPORTED_ARCH", "arm64"));
        }
        variables
    }
}

fn etcd() -> String {
    format!(
        "--data-dir=etcd-data
         --listen-client-urls=unix://{ETCD_SOCKET}
         --advertise-client-urls=unix://{ETCD_SOCKET}
         --listen-peer-urls=unix://peer:0
         --initial-advertise-peer-urls=unix://peer:0
         --initial-cluster=default=unix://peer:0
         --enable-grpc-gateway=false
         --unsafe-no-fsync
         --logger=zap
         --log-level=warn"
    )
}

fn api_server(port: u16, rbac: bool, version: Option<KubernetesVersion>) -> String {
    let (mut unused_apis, mut unused_admission) = (UNUSED_APIS.to_vec(), UNUSED_ADMISSION.to_vec());
    // An older API server may not know this plugin, and may wait for the API of flow control.
    if version.is_none_or(|it| it == KubernetesVersion::default()) {
        unused_admission.push("MutatingAdmissionPolicy");
        unused_apis.push("flowcontrol.apiserver.k8s.io/v1");
    }
    let authorization = if rbac { "RBAC" } else { "AlwaysAllow" };
    let apis: Vec<_> = unused_apis.iter().map(|api| format!("{api}=false")).collect();
    format!(
        "--etcd-servers=unix://{ETCD_SOCKET}
         --bind-address=127.0.0.1
         --advertise-address=127.0.0.1
         --secure-port={port}
         --tls-cert-file={SERVER_CERTIFICATE}
         --tls-private-key-file={SERVER_KEY}
         --token-auth-file={TOKENS}
         --anonymous-auth=false
         --authorization-mode={authorization}
         --service-account-issuer=https://kubernetes.default.svc
         --service-account-key-file={SERVICE_ACCOUNT_PUBLIC_KEY}
         --service-account-signing-key-file={SERVICE_ACCOUNT_KEY}
         --service-cluster-ip-range=10.100.0.0/16
         --endpoint-reconciler-type=none
         --enable-priority-and-fairness=false
         --profiling=false
         --runtime-config={},{RBAC_API}={rbac}
         --disable-admission-plugins={}",
        apis.join(","),
        unused_admission.join(","),
    )
}

fn api_client() -> String {
    format!(
        "--kubeconfig={KUBECONFIG}
         --secure-port=0
         --leader-elect=false
         --kube-api-qps=200
         --kube-api-burst=400 "
    )
}

fn controller_manager() -> String {
    format!(
        "--controllers={}
         --node-monitor-period=1s
         --node-monitor-grace-period=20s
         --flex-volume-plugin-dir=volume-plugins",
        CONTROLLERS.join(","),
    )
}
