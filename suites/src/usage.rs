//! What each scenario takes on a real cloud, as measured on `local-eks`, and partitions by that.

use std::{collections::BTreeMap, num::NonZeroUsize, str::FromStr, sync::LazyLock, time::Duration};

use plumbline_world::{Profile, Scenario, Usage};

const DATA: &str = include_str!("../usage.csv");

/// In the file's order. A test shows that no row is lost.
static MEASURED: LazyLock<Vec<(&str, Usage)>> = LazyLock::new(|| rows().filter_map(read).collect());

fn rows() -> impl Iterator<Item = &'static str> {
    DATA.lines().filter(|line| !line.starts_with('#')).skip(1)
}

fn read(row: &str) -> Option<(&str, Usage)> {
    let [name, seconds, on_demand, spot, dollars] =
        Vec::from_iter(row.split(',')).try_into().ok()?;
    let usage = Usage {
        time: Duration::from_secs(seconds.parse().ok()?),
        on_demand_vcpus: on_demand.parse().ok()?,
        spot_vcpus: spot.parse().ok()?,
        dollars: dollars.parse().ok()?,
    };
    Some((name, usage))
}

/// One that has not been measured counts as the one in the middle of the table.
pub fn usage(scenario: &Scenario) -> Usage {
    let own = MEASURED.iter().find(|(name, _)| *name == scenario.name());
    own.or(MEASURED.get(MEASURED.len() / 2)).map(|(_, usage)| *usage).unwrap_or_default()
}

/// One of several shares of about equal time, written `2/4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partition {
    number: NonZeroUsize,
    count: NonZeroUsize,
}

impl Partition {
    /// Smoke scenarios are in every share, so that each can be gated by itself. The gate misses a
    /// scenario that has moved, so neither a new one nor a new last row of the table moves any other.
    pub fn of(self, mut chosen: Vec<Scenario>) -> Vec<Scenario> {
        let is_smoke = |it: &Scenario| it.profiles().any(|profile| profile == Profile::Smoke);
        let is_shared_out = |name| chosen.iter().any(|it| it.name() == name && !is_smoke(it));
        let mut times = vec![Duration::ZERO; self.count.get().min(MEASURED.len())];
        let mut shares = BTreeMap::new();
        for (name, usage) in MEASURED.iter().filter(|(name, _)| is_shared_out(*name)) {
            if let Some((share, time)) = times.iter_mut().enumerate().min_by_key(|(_, time)| **time)
            {
                *time += usage.time;
                shares.insert(*name, share);
            }
        }
        let by_name = |name: &str| name.bytes().map(usize::from).sum::<usize>() % self.count;
        let share = |name| shares.get(name).copied().unwrap_or_else(|| by_name(name));
        chosen.retain(|it| is_smoke(it) || share(it.name()) == self.number.get() - 1);
        chosen
    }
}

impl FromStr for Partition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (number, count) = text.split_once('/')?;
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        read().filter(|it| it.number <= it.count).ok_or("give M/N, with M from 1 to N")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue;

    #[test]
    fn every_row_is_read_and_names_a_scenario() {
        let names = Vec::from_iter(catalogue().iter().map(Scenario::name));
        for row in rows() {
            assert!(read(row).is_some_and(|(name, _)| names.contains(&name)), "{row}");
        }
    }

    #[test]
    fn a_smoke_scenario_is_in_every_partition_and_any_other_in_one() {
        let shares =
            ["1/3", "2/3", "3/3"].map(|it| it.parse::<Partition>().unwrap().of(catalogue()));
        for scenario in catalogue() {
            let places = shares.iter().flatten().filter(|it| it.name() == scenario.name()).count();
            let is_smoke = scenario.profiles().any(|profile| profile == Profile::Smoke);
            assert_eq!(places, if is_smoke { 3 } else { 1 }, "{}", scenario.name());
        }
        for text in ["0/3", "4/3", "1/0", "2"] {
            assert!(text.parse::<Partition>().is_err(), "{text}");
        }
    }
}
