//! Makes the account look like a user's own, as far as their manifests tell of it.

use std::{collections::BTreeSet, net::Ipv4Addr, sync::Arc};

use anyhow::{Context, Result};
use jiff::Timestamp;
use md5::{Digest, Md5};
use plumbline_diagnosis::{KubeletConfig, cloud::Ipv4Net};
use plumbline_fixtures::inventory::{self, Accelerator, Inventory, RunningInstance, Term};
use plumbline_history::keys;

use super::{
    Account, InstanceRange, Launch, Tags, TemplateData, VARIANT_TAG, ZONES, Zone,
    identities::{Mapping, Profile, Role},
    images::Image,
    network::{SecurityGroup, Subnet},
};
use crate::{Architecture, REGION};

/// Far from the ranges that nodes usually have, since a Node is named after its address.
const FIRST_SUBNET: Ipv4Addr = Ipv4Addr::new(100, 96, 0, 0);
const SUBNET_PREFIX: u8 = 20;

/// Stands in for user data that starts a kubelet in a way of its own.
const PLAIN_USER_DATA: &str = "\
apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    config:
      registerWithTaints: [{key: karpenter.sh/unregistered, effect: NoExecute}]
";

pub struct Mirror {
    pub inventory: Inventory,
    zones: Vec<Zone>,
}

impl Account {
    pub fn region(&self) -> &str {
        self.mirror.as_ref().map_or(REGION, |mirror| &mirror.inventory.region)
    }

    pub fn zones(&self) -> &[Zone] {
        self.mirror.as_ref().map_or(&ZONES, |mirror| &mirror.zones)
    }

    pub fn furnish(&mut self, inventory: &Inventory) -> Result<()> {
        let settings = Arc::make_mut(&mut self.settings);
        (settings.instance_range, settings.has_obstacles) = (InstanceRange::Full, false);
        let zones: Vec<_> =
            inventory.zones.iter().map(|(name, id)| Zone::mirrored(name, id)).collect();
        for (id, name) in &inventory.subnets {
            let zone = zones.iter().find(|zone| zone.name == name);
            let zone = *zone.with_context(|| format!("{id} is in {name}, which is no zone"))?;
            let offset = u32::try_from(self.network.subnets.len())? << (32 - SUBNET_PREFIX);
            let range = Ipv4Net::new((FIRST_SUBNET.to_bits() + offset).into(), SUBNET_PREFIX)?;
            self.network.subnets.retain(|subnet| subnet.id != *id);
            let subnet =
                Subnet { id: id.clone(), zone, range, gives_public_ips: false, tags: tags() };
            self.network.subnets.push(Arc::new(subnet));
        }
        for (id, name) in &inventory.security_groups {
            self.network.groups.retain(|group| group.id != *id);
            let (id, name, inbound, outbound) = (id.clone(), name.clone(), vec![], vec![]);
            self.network.groups.push(SecurityGroup { id, name, inbound, outbound, tags: tags() });
        }
        inventory.images.iter().for_each(|(id, image)| self.add_image(id, image));
        for name in inventory.roles.iter().chain(&inventory.instance_profiles) {
            if self.identities.role(name).is_none() {
                let (name, mapping) = (name.clone(), Mapping::NodeEntry);
                self.identities.roles.push(Role { name, path: "/", mapping, policies: &[] });
            }
        }
        for name in &inventory.instance_profiles {
            let profile = Profile {
                name: name.clone(),
                path: "/".into(),
                role: Some(name.clone()),
                created: Timestamp::UNIX_EPOCH,
                tags: Tags::new(),
                built_in: true,
            };
            self.identities.profiles.insert(name.clone(), profile);
        }
        self.mirror = Some(Mirror { inventory: inventory.clone(), zones });
        Ok(())
    }

    /// It has no kubelet of its own.
    pub fn restore(&mut self, running: &RunningInstance) -> Result<()> {
        let (name, cluster) = (&running.offering.instance_type, &self.settings.cluster_name);
        let mut tags = running.tags.clone();
        tags.insert(keys::CLUSTER_TAG.into(), cluster.clone());
        tags.insert(format!("kubernetes.io/cluster/{cluster}"), "owned".into());
        let template =
            TemplateData { group_ids: running.security_groups.clone(), ..Default::default() };
        let launch = Launch {
            template: template.into(),
            image: self.images.get(&running.image).context("its image is unknown")?.clone(),
            instance_type: InstanceRange::Full
                .named(name)
                .with_context(|| format!("the fake cloud has no instance type {name}"))?,
            subnet: self.network.subnet(&running.subnet).context("its subnet is unknown")?.clone(),
            capacity_type: running.offering.capacity_type,
            tags,
        };
        let mut host = self.new_host(launch, running.launched)?;
        let instance = Arc::make_mut(&mut host.instance);
        instance.id = running.id.clone();
        instance.private_dns_name = Some(running.private_dns_name.clone());
        self.instances.add(host);
        self.enter(&running.id, plumbline_history::InstanceState::Running, None);
        Ok(())
    }

    /// The image that an SSM parameter names. One of EKS's that the inventory lacks is made up.
    pub fn mirrored_parameter(&mut self, name: &str) -> Option<String> {
        let inventory = &self.mirror.as_ref()?.inventory;
        if let Some(ids) = inventory.selections.get(&Term::Parameter(name.into())) {
            return ids.first().cloned();
        }
        let wanted = PublicImage::named(name)?;
        if let Some(id) = wanted.among(inventory) {
            return Some(id.clone());
        }
        let id = format!("ami-{:.17}", hex::encode(Md5::digest(name)));
        let image =
            inventory::Image { name: name.into(), is_arm: wanted.is_arm, ..Default::default() };
        self.add_image(&id, &image);
        Some(id)
    }

    /// What the kubelet of a mirrored instance reads.
    pub fn bootable(&self, user_data: String) -> String {
        let is_unknown = self.mirror.is_some() && KubeletConfig::read(&user_data).is_err();
        if is_unknown { PLAIN_USER_DATA.into() } else { user_data }
    }

    fn add_image(&mut self, id: &str, image: &inventory::Image) {
        let architecture = if image.is_arm { Architecture::Arm64 } else { Architecture::Amd64 };
        self.images.add(Image::foreign(id, &image.name, architecture));
    }
}

fn tags() -> Tags {
    [(VARIANT_TAG.into(), "mirrored".into())].into()
}

/// What the name of one of AWS's parameters asks for.
struct PublicImage<'a> {
    family: &'static str,
    version: &'a str,
    is_arm: bool,
    accelerator: Accelerator,
}

impl<'a> PublicImage<'a> {
    fn named(name: &'a str) -> Option<Self> {
        let families = [
            ("/aws/service/bottlerocket/", "bottlerocket"),
            ("/amazon-linux-2023/", "al2023"),
            ("/amazon-linux-2", "al2"),
        ];
        let (_, family) = families.into_iter().find(|(sign, _)| name.contains(sign))?;
        let release = name.strip_suffix("/image_id")?.rsplit(['/', '-']).next()?;
        let accelerator = match () {
            () if name.contains("nvidia") || name.contains("-gpu") => Accelerator::Nvidia,
            () if name.contains("neuron") => Accelerator::Neuron,
            () => Accelerator::None,
        };
        let version = if release == "recommended" { "latest" } else { release };
        Some(Self { family, version, is_arm: name.contains("arm64"), accelerator })
    }

    /// An image that `latest` found is also the one that its own version pins.
    fn among<'i>(&self, inventory: &'i Inventory) -> Option<&'i String> {
        let wanted = self.version.trim_start_matches('v');
        let of_family = inventory.selections.iter().filter_map(|(term, ids)| match term {
            Term::Alias { family, version } if family == self.family => Some((version, ids)),
            _ => None,
        });
        let candidates: BTreeSet<_> = of_family
            .flat_map(|(version, ids)| ids.iter().map(move |id| (version, id)))
            .filter_map(|(version, id)| {
                let image = inventory.images.get(id)?;
                let is_named = version.trim_start_matches('v') == wanted;
                let fits = image.is_arm == self.is_arm
                    && image.accelerators.contains(&self.accelerator)
                    && (is_named || image.name.contains(&format!("-v{wanted}")));
                fits.then_some((!is_named, id))
            })
            .collect();
        candidates.first().map(|(_, id)| *id)
    }
}
