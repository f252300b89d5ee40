//! Capacity and allocatable, worked out as the EKS images do and as Karpenter expects.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use plumbline_diagnosis::KubeletConfig;
use plumbline_fake_aws::{Architecture, Machine};
use plumbline_quantity::{thousandths, units};

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
/// Karpenter's default `VM_MEMORY_OVERHEAD_PERCENT`.
const MEMORY_OVERHEAD_PER_MILLE: u64 = 75;
const GRAVITON_FIRMWARE_MIB: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resources {
    millicores: u64,
    memory: u64,
    storage: u64,
    pods: u32,
    gpus: u32,
}

impl Resources {
    pub fn capacity(machine: &Machine, config: &KubeletConfig) -> Self {
        let mib = match machine.architecture {
            Architecture::Amd64 => machine.memory_mib,
            Architecture::Arm64 => machine.memory_mib.saturating_sub(GRAVITON_FIRMWARE_MIB),
        };
        let per_core = config.pods_per_core.filter(|pods| *pods > 0);
        let by_cores = per_core.map_or(u32::MAX, |pods| pods.saturating_mul(machine.vcpus));
        Self {
            millicores: u64::from(machine.vcpus) * 1000,
            memory: (mib - (mib * MEMORY_OVERHEAD_PER_MILLE).div_ceil(1000)) * MIB,
            storage: machine.disk_gib * GIB,
            pods: config.max_pods.unwrap_or(machine.max_pods).min(by_cores),
            gpus: machine.gpus,
        }
    }

    /// What is left of this capacity for pods.
    pub fn allocatable(self, machine: &Machine, config: &KubeletConfig) -> Result<Self> {
        let reserved = |name, default, read: Reader| -> Result<u64> {
            let kube = amount(config.kube_reserved.get(name), read)?.unwrap_or(default);
            Ok(kube.saturating_add(amount(config.system_reserved.get(name), read)?.unwrap_or(0)))
        };
        let left = |whole: u64, name, default, signal, threshold| -> Result<u64> {
            let margin = margin(config.eviction_hard.get(signal), whole)?.unwrap_or(threshold);
            Ok(whole.saturating_sub(reserved(name, default, units)?).saturating_sub(margin))
        };
        let pods = if config.reserves_for_max_pods { self.pods } else { machine.max_pods };
        let for_pods = (11 * u64::from(pods) + 255) * MIB;
        let cpu = reserved("cpu", reserved_millicores(self.millicores), thousandths)?;
        let tenth = self.storage.div_ceil(10);
        Ok(Self {
            millicores: self.millicores.saturating_sub(cpu),
            memory: left(self.memory, "memory", for_pods, "memory.available", 100 * MIB)?,
            storage: left(self.storage, "ephemeral-storage", GIB, "nodefs.available", tenth)?,
            ..self
        })
    }

    pub fn to_list(self) -> BTreeMap<String, Quantity> {
        let gpus = (self.gpus > 0).then(|| ("nvidia.com/gpu", self.gpus.to_string()));
        let always = [
            ("cpu", format!("{}m", self.millicores)),
            ("memory", format!("{}Ki", self.memory / 1024)),
            ("ephemeral-storage", self.storage.to_string()),
            ("pods", self.pods.to_string()),
        ];
        always.into_iter().chain(gpus).map(|(name, text)| (name.into(), Quantity(text))).collect()
    }
}

/// 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
fn reserved_millicores(millicores: u64) -> u64 {
    [(0, 1000, 600), (1000, 2000, 100), (2000, 4000, 50), (4000, u64::MAX, 25)]
        .iter()
        .map(|(from, to, share)| millicores.min(*to).saturating_sub(*from) * share / 10_000)
        .sum()
}

type Reader = fn(&str) -> Option<u64>;

fn amount(text: Option<&String>, read: Reader) -> Result<Option<u64>> {
    let read = |text: &String| read(text).with_context(|| format!("{text:?} is not a quantity"));
    text.map(read).transpose()
}

/// An eviction threshold, which is a quantity or a percentage. `100%` switches it off.
fn margin(text: Option<&String>, whole: u64) -> Result<Option<u64>> {
    let Some(percent) = text.and_then(|text| text.strip_suffix('%')) else {
        return amount(text, units);
    };
    let percent: f64 = percent.parse().with_context(|| format!("{percent}% is no percentage"))?;
    Ok(Some((whole as f64 * (percent % 100.0) / 100.0).ceil() as u64))
}

#[cfg(test)]
mod tests {
    use plumbline_history::{InstanceId, InstanceState, Offering};

    use super::*;

    fn c5_large() -> Machine {
        Machine {
            id: InstanceId::default(),
            provider_id: String::new(),
            private_dns_name: String::new(),
            private_ip: [10, 0, 0, 1].into(),
            offering: Offering::default(),
            zone_id: String::new(),
            region: String::new(),
            architecture: Architecture::Amd64,
            vcpus: 2,
            memory_mib: 4096,
            max_pods: 29,
            gpus: 0,
            disk_gib: 20,
            image_name: String::new(),
            user_data: String::new(),
            boot: None,
            state: tokio::sync::watch::channel(InstanceState::Running).1,
        }
    }

    fn allocatable(config: &KubeletConfig) -> Result<Resources> {
        Resources::capacity(&c5_large(), config).allocatable(&c5_large(), config)
    }

    fn one(key: &str, value: &str) -> BTreeMap<String, String> {
        [(key.into(), value.into())].into()
    }

    #[test]
    fn a_c5_large_has_the_allocatable_that_karpenter_estimates() {
        let expected = Resources {
            millicores: 1930,
            memory: 3114 * MIB,
            storage: 17 * GIB,
            pods: 29,
            gpus: 0,
        };
        assert_eq!(allocatable(&KubeletConfig::default()).unwrap(), expected);
    }

    #[test]
    fn settings_replace_the_defaults_and_system_reservations_add_to_them() {
        let config = KubeletConfig {
            max_pods: Some(110),
            pods_per_core: Some(5),
            kube_reserved: one("memory", "1Gi"),
            system_reserved: one("cpu", "0.1"),
            eviction_hard: one("memory.available", "25%"),
            ..KubeletConfig::default()
        };
        let left = allocatable(&config).unwrap();
        assert_eq!((left.millicores, left.memory / MIB, left.pods), (1830, 3788 - 1024 - 947, 10));
    }

    #[test]
    fn a_reservation_that_is_no_quantity_is_named() {
        let config = KubeletConfig { kube_reserved: one("cpu", "lots"), ..Default::default() };
        assert!(allocatable(&config).unwrap_err().to_string().contains("\"lots\""));
    }
}
