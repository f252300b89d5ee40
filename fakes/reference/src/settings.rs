use anyhow::{Context, Result};

use crate::defect::{DEFECT_VARIABLE, DEFECTS, Defect};

#[derive(Debug)]
pub struct Settings {
    pub cluster_name: String,
    pub interruption_queue: Option<String>,
    pub aws_endpoint: String,
    pub region: String,
    pub defect: Option<Defect>,
}

impl Settings {
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let optional = |name| variable(name).filter(|value| !value.is_empty());
        let required = |name, what| optional(name).with_context(|| format!("set {name} to {what}"));
        // Without it the client would fall back on the user's own cluster.
        required("KUBECONFIG", "the kubeconfig of a test cluster")?;
        Ok(Self {
            cluster_name: required("CLUSTER_NAME", "the name of the cluster")?,
            interruption_queue: optional("INTERRUPTION_QUEUE"),
            aws_endpoint: required(
                "AWS_ENDPOINT_URL",
                "a fake AWS: reference cannot use the real one",
            )?,
            region: optional("AWS_REGION").unwrap_or_else(|| "us-east-1".into()),
            defect: optional(DEFECT_VARIABLE).as_deref().map(defect_named).transpose()?,
        })
    }
}

fn defect_named(name: &str) -> Result<Defect> {
    DEFECTS.iter().copied().find(|defect| defect.name == name).with_context(|| {
        let known: Vec<_> = DEFECTS.iter().map(|defect| defect.name).collect();
        format!("{DEFECT_VARIABLE} is {name:?}; choose one of {}", known.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_does_not_start_without_a_named_cluster_and_a_fake_cloud() {
        for missing in ["KUBECONFIG", "AWS_ENDPOINT_URL", "CLUSTER_NAME"] {
            let read = Settings::read(|name| (name != missing).then(|| "early-delete".into()));
            assert!(read.unwrap_err().to_string().starts_with(&format!("set {missing} to")));
        }
    }

    #[test]
    fn an_unknown_defect_is_answered_with_the_known_ones() {
        let error = Settings::read(|_| Some("typo".into())).unwrap_err().to_string();
        assert!(error.contains("\"typo\"; choose one of early-delete, "), "{error}");
    }
}
