use std::{collections::BTreeMap, iter::Sum, ops::Add};

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use plumbline_quantity::{thousandths, units};

pub type Quantities = BTreeMap<String, Quantity>;
/// A quantity, which a manifest may spell as a bare number.
pub type Limit = k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

/// Ordered by CPU, then memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resources {
    pub millicores: u64,
    pub memory: u64,
    pub pods: u64,
}

impl Resources {
    pub fn of(quantities: &Quantities) -> Self {
        Self::read(|name| Some(quantities.get(name)?.0.clone()), 0)
    }

    /// What is not named is unlimited.
    pub fn of_limits(limits: &BTreeMap<String, Limit>) -> Self {
        let text = |name: &str| match limits.get(name)? {
            Limit::Int(number) => Some(number.to_string()),
            Limit::String(text) => Some(text.clone()),
        };
        Self::read(text, u64::MAX)
    }

    fn read(text: impl Fn(&str) -> Option<String>, absent: u64) -> Self {
        let amount = |name, read: fn(&str) -> Option<u64>| {
            text(name).map_or(absent, |it| read(&it).unwrap_or(0))
        };
        Self {
            millicores: amount("cpu", thousandths),
            memory: amount("memory", units),
            pods: amount("pods", units),
        }
    }

    pub fn quantities(self) -> Quantities {
        let cpu = format!("{}m", self.millicores);
        [("cpu", cpu), ("memory", self.memory.to_string()), ("pods", self.pods.to_string())]
            .map(|(name, text)| (name.to_owned(), Quantity(text)))
            .into()
    }

    pub fn fits_in(self, room: Self) -> bool {
        self.at_least(room) == room
    }

    pub fn at_least(self, other: Self) -> Self {
        self.combine(other, u64::max)
    }

    pub fn less(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    fn combine(self, other: Self, each: fn(u64, u64) -> u64) -> Self {
        Self {
            millicores: each(self.millicores, other.millicores),
            memory: each(self.memory, other.memory),
            pods: each(self.pods, other.pods),
        }
    }
}

impl Add for Resources {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }
}

impl Sum for Resources {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}
