//! Measures what a scenario would take on EKS, as a row of `suites/usage.csv`.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::{Context, Result};
use jiff::Timestamp;
use plumbline_fake_aws::InstanceRange;
use plumbline_history::{
    CapacityType, Event, Instance, InstanceId, InstanceState, Recorder, Resources,
};
use plumbline_world::Usage;

/// EC2 bills by the second, but at least this many.
const LEAST_SECONDS: f64 = 60.0;

pub struct Meter {
    recorder: Recorder,
    started: Timestamp,
    folder: PathBuf,
    tally: Arc<Mutex<Tally>>,
}

impl Meter {
    /// `cloud` is where the fake cloud records.
    pub fn start(cloud: &Recorder, folder: &Path) -> Self {
        let tally = Arc::<Mutex<Tally>>::default();
        let listener = tally.clone();
        cloud.listen(move |record| {
            if let Event::Instance(instance) = &record.event {
                listener.lock().unwrap_or_else(PoisonError::into_inner).add(instance, record.at);
            }
        });
        Self { recorder: cloud.clone(), started: cloud.now(), folder: folder.to_owned(), tally }
    }

    /// Call it once every instance has ended.
    pub fn write(&self) -> Result<()> {
        let seconds = self.recorder.now().duration_since(self.started).as_secs();
        let Usage { on_demand_vcpus, spot_vcpus, dollars, .. } =
            self.tally.lock().unwrap_or_else(PoisonError::into_inner).usage;
        let scenario =
            self.folder.file_name().unwrap_or_default().to_string_lossy().replace('.', "::");
        let row = format!("{scenario},{seconds},{on_demand_vcpus},{spot_vcpus},{dollars:.3}\n");
        let path = self.folder.join("usage.csv");
        fs::write(&path, row).with_context(|| format!("cannot write {}", path.display()))
    }
}

#[derive(Default)]
struct Tally {
    live: BTreeMap<InstanceId, Bought>,
    usage: Usage,
}

struct Bought {
    since: Timestamp,
    capacity_type: CapacityType,
    vcpus: u32,
    dollars_an_hour: f64,
}

impl Tally {
    fn add(&mut self, instance: &Instance, at: Timestamp) {
        if instance.state == InstanceState::Terminated {
            if let Some(bought) = self.live.remove(&instance.id) {
                let seconds = at.duration_since(bought.since).as_secs_f64().max(LEAST_SECONDS);
                self.usage.dollars += bought.dollars_an_hour * seconds / 3600.0;
            }
        } else if !self.live.contains_key(&instance.id) {
            self.live.extend(Bought::of(instance, at).map(|it| (instance.id.clone(), it)));
            let vcpus = |wanted| {
                self.live.values().filter(|it| it.capacity_type == wanted).map(|it| it.vcpus).sum()
            };
            let (on_demand, spot) = (vcpus(CapacityType::OnDemand), vcpus(CapacityType::Spot));
            self.usage.on_demand_vcpus = self.usage.on_demand_vcpus.max(on_demand);
            self.usage.spot_vcpus = self.usage.spot_vcpus.max(spot);
        }
    }
}

impl Bought {
    fn of(instance: &Instance, since: Timestamp) -> Option<Self> {
        let offered = InstanceRange::Full.offered_type(&instance.offering.instance_type)?;
        Some(Self {
            since,
            capacity_type: instance.offering.capacity_type,
            vcpus: (offered.capacity.amount(Resources::CPU) / 1000).try_into().ok()?,
            dollars_an_hour: offered.on_demand_price as f64 / 1e6,
        })
    }
}

#[cfg(test)]
mod tests {
    use plumbline_history::Offering;

    use super::{CapacityType::*, InstanceState::*, *};

    #[test]
    fn the_peak_is_of_instances_that_overlap_and_a_short_life_costs_a_minute() {
        let mut tally = Tally::default();
        for (second, id, capacity_type, state) in [
            (0, "a", OnDemand, Pending),
            (5, "a", OnDemand, Running),
            (10, "b", OnDemand, Pending),
            (20, "b", OnDemand, Terminated),
            (30, "c", OnDemand, Pending),
            (40, "d", Spot, Pending),
            (3540, "a", OnDemand, Terminated),
        ] {
            let offering =
                Offering { instance_type: "m5.large".into(), capacity_type, ..Offering::default() };
            let instance =
                Instance { id: InstanceId(id.into()), state, offering, ..Instance::default() };
            tally.add(&instance, Timestamp::constant(second, 0));
        }
        let Usage { on_demand_vcpus, spot_vcpus, dollars, .. } = tally.usage;
        assert_eq!(format!("{on_demand_vcpus} {spot_vcpus} {dollars:.4}"), "4 2 0.0960");
    }
}
