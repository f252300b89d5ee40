//! One machine's share of a search.

use std::{num::NonZeroU32, str::FromStr};

use sha2::{Digest, Sha256};

use crate::Plan;

/// Written `hash:2/8`, as for nextest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partition {
    number: NonZeroU32,
    count: NonZeroU32,
}

impl Partition {
    pub const WHOLE: Self = Self { number: NonZeroU32::MIN, count: NonZeroU32::MIN };

    /// It goes by the plan's words, since each machine may see a few more or fewer steps.
    pub(crate) fn holds(self, plan: &Plan) -> bool {
        let hash = Sha256::digest(plan.to_string());
        u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]) % self.count
            == self.number.get() - 1
    }
}

impl FromStr for Partition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (number, count) = text.strip_prefix("hash:").unwrap_or(text).split_once('/')?;
            Some(Self { number: number.parse().ok()?, count: count.parse().ok()? })
        };
        read().filter(|it| it.number <= it.count).ok_or("give hash:M/N, with M from 1 to N")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FaultKind, random};

    #[test]
    fn each_plan_is_in_one_partition_and_the_shares_are_even() {
        let partitions = ["hash:1/3", "hash:2/3", "3/3"].map(|it| it.parse::<Partition>().unwrap());
        let plans = Vec::from_iter((0..300).map(|it| random::plan(1, it, &FaultKind::ALL)));
        for plan in &plans {
            assert_eq!(partitions.iter().filter(|it| it.holds(plan)).count(), 1);
        }
        for partition in partitions {
            assert!((75..125).contains(&plans.iter().filter(|it| partition.holds(it)).count()));
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["0/3", "4/3", "1/0", "count:1/3", "2"] {
            assert!(text.parse::<Partition>().is_err(), "{text}");
        }
    }
}
