use plumbline_history::{Autoscaler, EnvironmentInfo, Header};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::folder::Plan;

pub(super) const CONFLICT: &str = "one run cannot hold scenarios of both";

/// What was tested, and where. A value is absent when the run could not tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Setup {
    /// Such as `Karpenter v1.14.0`.
    pub autoscaler: Option<String>,
    /// The controller's image, where it ran as a pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The autoscaler was the built-in `reference`, so the run says nothing about Karpenter.
    pub self_test: bool,
    pub environment: Option<String>,
    /// The cloud and the kubelets were fake.
    pub simulated: bool,
    pub kubernetes: Option<String>,
    pub host: Option<Host>,
}

/// The machine that ran the scenarios.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Host {
    pub os: String,
    pub architecture: String,
    pub cpus: usize,
}

impl Host {
    pub(crate) fn current() -> Self {
        Self {
            os: std::env::consts::OS.into(),
            architecture: std::env::consts::ARCH.into(),
            cpus: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }
}

impl std::fmt::Display for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}, {}", self.os, self.architecture, crate::text::count(self.cpus, "CPU"))
    }
}

impl Setup {
    pub(crate) fn planned(Plan { planned, host, .. }: &Plan) -> Self {
        Self {
            host: Some(host.clone()),
            ..Self::of(&planned.autoscaler, Some(&planned.environment))
        }
    }

    pub(crate) fn recorded(header: &Header) -> Self {
        Self::of(&header.autoscaler, header.environment.as_ref())
    }

    fn of(autoscaler: &Autoscaler, environment: Option<&EnvironmentInfo>) -> Self {
        let is_known = *autoscaler != Autoscaler::Karpenter { version: None };
        Self {
            autoscaler: is_known.then(|| autoscaler.to_string()),
            image: environment.and_then(|info| info.image.clone()),
            self_test: matches!(autoscaler, Autoscaler::Reference { .. }),
            environment: environment.map(|info| info.name.clone()),
            simulated: environment.is_some_and(|info| info.simulated),
            kubernetes: environment.and_then(|info| info.kubernetes.clone()),
            host: None,
        }
    }

    /// Fills in what only `other` knows.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            autoscaler: self.autoscaler.or(other.autoscaler),
            image: self.image.or(other.image),
            self_test: self.self_test || other.self_test,
            environment: self.environment.or(other.environment),
            simulated: self.simulated || other.simulated,
            kubernetes: self.kubernetes.or(other.kubernetes),
            host: self.host.or(other.host),
        }
    }

    /// Why scenarios with these two setups cannot be one run.
    pub(crate) fn conflict(&self, other: &Self) -> Option<String> {
        let (one, another) = differing(self.autoscaler.as_ref(), other.autoscaler.as_ref())
            .or_else(|| differing(self.image.as_ref(), other.image.as_ref()))
            .or_else(|| differing(self.environment.as_ref(), other.environment.as_ref()))?;
        Some(format!("{CONFLICT} {one} and {another}"))
    }

    /// Why the timings of `other` say nothing about those of this setup.
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        let traits = |setup: &Self| {
            [
                Some(if setup.self_test { "`reference`" } else { "Karpenter" }.to_owned()),
                Some(if setup.simulated { "a fake cloud" } else { "a real cloud" }.to_owned()),
                setup.environment.as_ref().map(|name| format!("the environment {name}")),
                setup.kubernetes.as_deref().map(|version| format!("Kubernetes {}", minor(version))),
                // Only then does the controller itself run on this machine.
                setup.host.as_ref().filter(|_| setup.simulated).map(Host::to_string),
            ]
        };
        let mut pairs = traits(self).into_iter().zip(traits(other));
        let (mine, theirs) = pairs.find_map(|(mine, theirs)| differing(mine, theirs))?;
        Some(format!("it used {theirs}, not {mine}"))
    }

    /// Such as `Karpenter v1.14.0 on local`.
    pub(crate) fn title(&self) -> String {
        let autoscaler = self.autoscaler.as_deref().unwrap_or("Karpenter");
        match &self.environment {
            Some(environment) => format!("{autoscaler} on {environment}"),
            None => autoscaler.into(),
        }
    }
}

fn differing<T: PartialEq>(one: Option<T>, another: Option<T>) -> Option<(T, T)> {
    one.zip(another).filter(|(one, another)| one != another)
}

fn minor(version: &str) -> String {
    let numbers = version.trim_start_matches('v').split(|c: char| !c.is_ascii_digit());
    numbers.take(2).collect::<Vec<_>>().join(".")
}
