use super::*;

const NODEADM: &str = "MIME-Version: 1.0\r
Content-Type: multipart/mixed; boundary=\"//\"\r
\r
--//\r
Content-Type: text/x-shellscript; charset=\"us-ascii\"\r
\r
echo: [not yaml
--//
Content-Type: application/node.eks.aws

apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec: {kubelet: {config: {maxPods: 5, kubeReserved: {cpu: 200m}}, flags: [--node-labels=team=a]}}
--//
Content-Type: application/node.eks.aws

apiVersion: node.eks.aws/v1alpha1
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
    for text in [NODEADM, SCRIPT, TOML] {
        let expected = KubeletConfig {
            reserves_for_max_pods: text == TOML,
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
        assert_eq!(KubeletConfig::read(text).unwrap(), expected);
    }
}

#[test]
fn bad_user_data_starts_no_kubelet_and_says_why() {
    for (text, why) in [
        ("", "does not start a kubelet"),
        ("[settings.kubernetes", "not valid settings"),
        (&SCRIPT.replace("pods 20", "pods many"), "--max-pods: invalid digit"),
        (&NODEADM.replace("maxPods: 20", "maxPods: ["), "bad NodeConfig"),
    ] {
        let error = format!("{:#}", KubeletConfig::read(text).unwrap_err());
        assert!(error.contains(why), "{error}");
    }
}
