use super::*;

const AL2023_IMAGE: &str = "amazon-eks-node-al2023-x86_64-standard-1.34-v20250101";
const AL2_IMAGE: &str = "amazon-eks-node-1.31-v20250101";
const BOTTLEROCKET_IMAGE: &str = "bottlerocket-aws-k8s-1.34-x86_64-v1.50.0";

const NODEADM: &str = "MIME-Version: 1.0\r
Content-Type: multipart/mixed; boundary=\"//\"\r
\r
--//\r
Content-Type: text/x-shellscript; charset=\"us-ascii\"\r
\r
echo: [not yaml
--//
Content-Type: application/node.eks.aws

kind: NodeConfig
spec: {kubelet: {config: {maxPods: 5, kubeReserved: {cpu: 200m}}, flags: [--node-labels=team=a]}}
--//
Content-Type: application/node.eks.aws

kind: NodeConfig
spec:
  kubelet:
    config:
      maxPods: 20
      evictionHard: {memory.available: 5%}
      registerWithTaints:
      - {effect: NoSchedule, key: dedicated, value: web}
      - {effect: NoExecute, key: karpenter.sh/unregistered}
    flags:
    - --node-labels=\"karpenter.sh/nodepool=p\"
--//--
";

const SCRIPT: &str = r#"#!/bin/bash -xe
/etc/eks/bootstrap.sh 'c' --apiserver-endpoint 'https://127.0.0.1' \
--use-max-pods false \
--kubelet-extra-args '--node-labels="karpenter.sh/nodepool=p,team=a" --register-with-taints="dedicated=web:NoSchedule,karpenter.sh/unregistered:NoExecute" --max-pods 20 --kube-reserved="cpu=200m" --eviction-hard="memory.available<5%"' \
--local-disks raid0
"#;

const TOML: &str = r#"[settings.kubernetes]
max-pods = 20
node-labels = { "karpenter.sh/nodepool" = "p", team = "a" }
node-taints = { dedicated = ["web:NoSchedule"], "karpenter.sh/unregistered" = [":NoExecute"] }
kube-reserved = { cpu = "200m" }
eviction-hard = { "memory.available" = "5%" }
"#;

#[test]
fn all_three_families_give_the_same_settings() {
    let pairs =
        |all: &[(&str, &str)]| all.iter().map(|(k, v)| ((*k).into(), (*v).into())).collect();
    let taint = |key: &str, value: Option<&str>, effect: &str| Taint {
        key: key.into(),
        value: value.map(Into::into),
        effect: effect.into(),
        time_added: None,
    };
    for (text, image, family) in [
        (NODEADM, AL2023_IMAGE, Family::Al2023),
        (SCRIPT, AL2_IMAGE, Family::Al2),
        (TOML, BOTTLEROCKET_IMAGE, Family::Bottlerocket),
        (SCRIPT, "a-custom-image", Family::Al2),
    ] {
        let expected = KubeletConfig {
            family,
            labels: pairs(&[("karpenter.sh/nodepool", "p"), ("team", "a")]),
            taints: vec![
                taint("dedicated", Some("web"), "NoSchedule"),
                taint("karpenter.sh/unregistered", None, "NoExecute"),
            ],
            max_pods: Some(20),
            kube_reserved: pairs(&[("cpu", "200m")]),
            eviction_hard: pairs(&[("memory.available", "5%")]),
            ..KubeletConfig::default()
        };
        assert_eq!(read(text, image).unwrap(), expected);
    }
}

#[test]
fn user_data_that_an_image_cannot_use_starts_no_kubelet_and_says_why() {
    for (text, image, why) in [
        (SCRIPT, AL2023_IMAGE, "bootstrap.sh has been removed"),
        (NODEADM, AL2_IMAGE, "Unhandled unknown content-type"),
        (NODEADM, BOTTLEROCKET_IMAGE, "not valid settings"),
        ("", AL2023_IMAGE, "does not start a kubelet"),
        (&SCRIPT.replace("pods 20", "pods many"), AL2_IMAGE, "--max-pods: invalid digit"),
        (&NODEADM.replace("maxPods: 20", "maxPods: ["), AL2023_IMAGE, "bad NodeConfig"),
    ] {
        let error = format!("{:#}", read(text, image).unwrap_err());
        assert!(error.contains(why), "{error}");
    }
}
