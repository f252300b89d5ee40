//! IP addresses and the ids of AWS resources, which are known by their shapes.

use std::{
    collections::HashMap,
    net::{Ipv4Addr, Ipv6Addr},
    ops::Range,
};

use regex::{Captures, Regex};

use super::pattern;

/// No network has these, so an alias cannot be taken for a real address.
const RESERVED: Ipv4Addr = Ipv4Addr::new(240, 0, 0, 0);

/// The number of each that has been seen.
#[derive(Default)]
pub struct Addresses(HashMap<String, u32>);

fn shapes() -> &'static Regex {
    pattern!(
        r"(?-u:\b)(?:(?<kind>i|ami|subnet|sg|vpc|lt|vol|eni|snap|cr|fs|pg)-[0-9a-f]{8,17}",
        r"|(?<host>ip-)?(?<v4>[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[0-9]{1,3}(?:-[0-9]{1,3}){3})",
        r"|(?<v6>[0-9a-f]{4}(?::[0-9a-f]{0,4}){2,6}:[0-9a-f]{1,4}))(?-u:\b)",
    )
}

pub fn within(token: &str) -> Vec<Range<usize>> {
    shapes().find_iter(token).map(|found| found.range()).collect()
}

impl Addresses {
    pub fn rename(&mut self, text: &str) -> String {
        let alias = |found: &Captures| self.alias(found).unwrap_or_else(|| found[0].to_owned());
        shapes().replace_all(text, alias).into_owned()
    }

    fn alias(&mut self, found: &Captures) -> Option<String> {
        if let Some(kind) = found.name("kind") {
            return Some(format!("{}-0a{:015x}", kind.as_str(), self.number(&found[0])));
        }
        if let Some(address) = found.name("v6") {
            let number = self.number(&address.as_str().parse::<Ipv6Addr>().ok()?.to_string());
            return Some(format!("2001:db8::{:x}:{:x}", number >> 16, number & 0xffff));
        }
        let (host, written) = (found.name("host").map_or("", |it| it.as_str()), &found["v4"]);
        let address = written.replace('-', ".").parse::<Ipv4Addr>().ok()?;
        if address.is_loopback() || address.is_unspecified() || address.is_link_local() {
            return None;
        }
        let alias = Ipv4Addr::from_bits(RESERVED.to_bits() + self.number(&address.to_string()));
        let joint = if written.contains('-') { "-" } else { "." };
        Some(format!("{host}{}", alias.to_string().replace('.', joint)))
    }

    fn number(&mut self, original: &str) -> u32 {
        let next = self.0.len() as u32 + 1;
        *self.0.entry(original.into()).or_insert(next)
    }
}
