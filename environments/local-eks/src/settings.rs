use std::num::NonZeroU32;

use plumbline_control_plane::KubernetesVersion;
use plumbline_fake_aws::InstanceRange;
use plumbline_settings::Duration;
use serde::Deserialize;

const LONGEST: Duration = Duration::from_secs(60 * 60);

/// The `local-eks:` section of an environment file.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub(crate) kubernetes: Option<KubernetesVersion>,
    /// From a launch to a Ready Node.
    boot: Between,
    shutdown: Between,
    pub(crate) cpu_limit: NonZeroU32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Bounds")]
struct Between(Bounds);

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Bounds {
    min: Duration,
    max: Duration,
}

impl TryFrom<Bounds> for Between {
    type Error = String;

    fn try_from(bounds: Bounds) -> Result<Self, String> {
        let is_valid = bounds.min <= bounds.max && bounds.max <= LONGEST;
        is_valid.then_some(Self(bounds)).ok_or(format!("`max` is between `min` and {LONGEST}"))
    }
}

impl Default for Settings {
    fn default() -> Self {
        let seconds = |min, max| {
            Between(Bounds { min: Duration::from_secs(min), max: Duration::from_secs(max) })
        };
        let cpu_limit = plumbline_eks_settings::Settings::default().cpu_limit;
        Self {
            kubernetes: None,
            boot: seconds(35, 75),
            shutdown: seconds(30, 90),
            cpu_limit: NonZeroU32::new(cpu_limit).unwrap_or(NonZeroU32::MIN),
        }
    }
}

impl Settings {
    pub(crate) fn cloud(&self) -> plumbline_fake_aws::Settings {
        let (Between(boot), Between(shutdown)) = (self.boot, self.shutdown);
        plumbline_fake_aws::Settings {
            boot_time: boot.min.0 / 5,
            ready_time: boot.min.0..=boot.max.0,
            stop_time: shutdown.min.0,
            stop_jitter: shutdown.max.0 - shutdown.min.0,
            instance_range: InstanceRange::Full,
            ..Default::default()
        }
    }
}
