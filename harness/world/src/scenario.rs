use std::str::FromStr;

use futures::future::BoxFuture;
use jiff::SignedDuration;
use plumbline_history::{Autoscaler, Limits, ScenarioInfo, Source, Version};

use crate::{Capability, ControllerSettings, Deadlines, Description, Result, World};

type Body = for<'w> fn(&'w World) -> BoxFuture<'w, Result>;

/// Declares the scenario of this module, whose body is the module's `run`.
#[macro_export]
macro_rules! scenario {
    ($profile:ident, $summary:literal) => {
        $crate::Scenario::new(module_path!(), $crate::Profile::$profile, $summary, |world| {
            Box::pin(run(world))
        })
    };
}

#[derive(Clone, Copy, Debug)]
pub struct Scenario {
    module: &'static str,
    pub summary: &'static str,
    pub body: Body,
    pub settings: ControllerSettings,
    /// The first release that has what it uses.
    pub since: Option<Version>,
    profile: Profile,
    is_smoke: bool,
    runs_on_reference: bool,
    uses_instances: bool,
    uses_three_zones: bool,
    needs: &'static [Capability],
    why_fake: Option<&'static str>,
    stretch: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Profile {
    Smoke,
    Core,
    Aws,
    Faults,
    Slow,
    Scale,
    /// Each is red on some release, for a bug that was still open in it.
    KnownIssues,
}

impl Scenario {
    pub const fn new(
        module: &'static str,
        profile: Profile,
        summary: &'static str,
        body: Body,
    ) -> Self {
        Self {
            module,
            summary,
            body,
            settings: ControllerSettings::DEFAULT,
            since: None,
            profile,
            is_smoke: false,
            runs_on_reference: false,
            uses_instances: false,
            uses_three_zones: false,
            needs: &[],
            why_fake: None,
            stretch: 1,
        }
    }

    pub const fn needs(self, needs: &'static [Capability]) -> Self {
        Self { needs, ..self }
    }

    /// Why a real cloud cannot serve it, where the usual reason for the fake that it needs is not it.
    pub const fn because(self, why: &'static str) -> Self {
        Self { why_fake: Some(why), ..self }
    }

    pub const fn uses_three_zones(self) -> Self {
        Self { uses_three_zones: true, ..self }
    }

    pub const fn since(self, major: u16, minor: u16) -> Self {
        Self { since: Some(Version::new(major, minor, 0)), ..self }
    }

    pub const fn smoke(self) -> Self {
        Self { is_smoke: true, ..self }
    }

    /// It uses only what the built-in autoscaler can do.
    pub const fn also_on_reference(self) -> Self {
        Self { runs_on_reference: true, ..self }
    }

    /// It looks at instances or acts on them, which takes access to EC2.
    pub const fn uses_instances(self) -> Self {
        Self { uses_instances: true, ..self }
    }

    pub const fn feature_gates(self, feature_gates: &'static [&'static str]) -> Self {
        self.controller(ControllerSettings { feature_gates, ..self.settings })
    }

    pub const fn controller(self, settings: ControllerSettings) -> Self {
        Self { settings, ..self }
    }

    /// Multiplies every deadline, for a scenario whose size makes each step slower.
    pub const fn stretch_deadlines(self, stretch: u16) -> Self {
        Self { stretch, ..self }
    }

    pub fn deadlines(&self, environment: &Description) -> Deadlines {
        let Deadlines { wait, limits } = environment.deadlines;
        let stretch = |limit: SignedDuration| limit.saturating_mul(self.stretch.into());
        let limits = Limits {
            reaction: stretch(limits.reaction),
            join: stretch(limits.join),
            initialize: stretch(limits.initialize),
            deletion: stretch(limits.deletion),
        };
        Deadlines { wait: wait.saturating_mul(self.stretch.into()), limits }
    }

    /// `suite::name`
    pub fn name(&self) -> &'static str {
        self.module.split_once("::").map_or(self.module, |(_, name)| name)
    }

    pub fn profiles(&self) -> impl Iterator<Item = Profile> {
        self.is_smoke.then_some(Profile::Smoke).into_iter().chain([self.profile])
    }

    pub fn capabilities(&self) -> impl Iterator<Item = Capability> {
        let implied = [
            (self.profile == Profile::Aws, Capability::Aws),
            (self.settings != ControllerSettings::DEFAULT, Capability::OwnController),
            (!self.runs_on_reference, Capability::FullKarpenter),
        ];
        let implied = implied.into_iter().filter_map(|(applies, need)| applies.then_some(need));
        self.needs.iter().copied().chain(implied)
    }

    pub fn info(&self) -> ScenarioInfo {
        ScenarioInfo {
            name: self.name().to_owned(),
            summary: self.summary.to_owned(),
            profiles: self.profiles().map(|profile| profile.to_string()).collect(),
        }
    }

    /// Why it cannot run there, if it cannot.
    pub fn skip_reason(&self, environment: &Description) -> Option<String> {
        if let Some(missing) = self.capabilities().find(|it| !environment.capabilities.contains(it))
        {
            let why = why_only_a_fake(missing).map(|usual| self.why_fake.unwrap_or(usual));
            let why = why.map(|why| format!(", since {why}")).unwrap_or_default();
            return Some(format!("needs {}{why}", need_in_words(missing)));
        }
        if self.uses_three_zones && environment.info.zones.is_none_or(|zones| zones < 3) {
            return Some("needs three zones of Plumbline's choosing".to_owned());
        }
        if self.uses_instances && !environment.coverage.contains(&Source::Instances) {
            return Some("needs access to EC2".to_owned());
        }
        match (&environment.autoscaler, self.since) {
            (Autoscaler::Karpenter { version: Some(version) }, Some(since)) if *version < since => {
                Some(format!("needs Karpenter {since} or later"))
            }
            _ => None,
        }
    }
}

fn need_in_words(capability: Capability) -> &'static str {
    match capability {
        Capability::Aws => "the AWS provider",
        Capability::InterruptionQueue => "an interruption queue",
        Capability::FailedBoots => "instances that can be kept from joining",
        Capability::FakeKubelets => "the fake kubelets",
        Capability::NoVolumeDriver => "nodes with no real volume driver",
        Capability::FakeCloud => "the fake cloud",
        Capability::ApiProxy => "a proxy in front of the API server",
        Capability::OwnController => "a controller that Plumbline starts and stops",
        Capability::Upgrade => "an older release, given with --upgrade-from",
        Capability::RealNodes => "real instances",
        Capability::WholeCluster => "a cluster of its own",
        Capability::FullKarpenter => "a real Karpenter, given with --karpenter",
    }
}

fn why_only_a_fake(capability: Capability) -> Option<&'static str> {
    Some(match capability {
        Capability::FakeKubelets => "a real kubelet cannot be told when to join or what to report",
        Capability::NoVolumeDriver => "a real driver decides by itself when a volume detaches",
        Capability::FakeCloud => "a real one cannot be told when and how to fail",
        Capability::ApiProxy => "a pod's requests go straight there and cannot be disturbed",
        _ => return None,
    })
}

impl Profile {
    pub const ALL: [Self; 7] = [
        Self::Smoke,
        Self::Core,
        Self::Aws,
        Self::Faults,
        Self::Slow,
        Self::Scale,
        Self::KnownIssues,
    ];

    /// It runs only when asked for by name.
    pub fn is_opt_in(self) -> bool {
        matches!(self, Self::Slow | Self::Scale | Self::KnownIssues)
    }
}

impl FromStr for Profile {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Self, String> {
        let found =
            Self::ALL.into_iter().find(|it| it.to_string().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| {
            format!("the profiles are {}", Self::ALL.map(|it| it.to_string()).join(", "))
        })
    }
}
