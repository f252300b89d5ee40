//! Machine images, and the SSM parameters that name them.

use std::{collections::BTreeMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use plumbline_diagnosis::Format;

use super::{InstanceType, Tags, VARIANT_TAG, fixed_id};
use crate::Architecture::{self, Amd64, Arm64};

/// A parameter of the account's own, which names the recommended AL2023 image for x86_64.
const OWN_PARAMETER: &str = "/plumbline/image";
/// The first of January, June and September 2025.
const FIRST_RELEASES: [i64; 3] = [1_735_689_600, 1_748_736_000, 1_756_684_800];
const DAY: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Os {
    Al2023,
    Al2,
    Bottlerocket,
    /// AL2023 with no kubelet.
    PlainLinux,
}

impl Os {
    /// The user data that it reads.
    pub fn format(self) -> Option<Format> {
        match self {
            Self::Al2023 => Some(Format::NodeConfig),
            Self::Al2 => Some(Format::BootstrapScript),
            Self::Bottlerocket => Some(Format::Toml),
            Self::PlainLinux => None,
        }
    }
}

#[derive(Debug)]
pub struct Image {
    pub id: String,
    pub name: String,
    pub os: Os,
    pub architecture: Architecture,
    pub created: Timestamp,
    pub deprecated: Option<Timestamp>,
    pub tags: Tags,
    is_outdated: bool,
}

impl Image {
    /// One of a user's, of which nothing more is known.
    pub fn foreign(id: &str, name: &str, architecture: Architecture) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            os: Os::Al2023,
            architecture,
            created: Timestamp::constant(FIRST_RELEASES[0], 0),
            deprecated: None,
            tags: Tags::new(),
            is_outdated: false,
        }
    }

    /// An outdated image's table of pod limits ends with the fifth generation.
    pub fn knows(&self, instance_type: &InstanceType) -> bool {
        !self.is_outdated || instance_type.name.chars().find(char::is_ascii_digit) <= Some('5')
    }
}

/// Images for x86_64 outside the releases: number, variant, name, system, and whether deprecated.
/// A higher number is newer.
const EXTRA_IMAGES: [(usize, &str, &str, Os, bool); 5] = [
    (11, "newest-deprecated", "golden-al2023-1", Os::Al2023, false),
    (12, "newest-deprecated", "golden-al2023-2", Os::Al2023, true),
    (13, "only-deprecated", "retired-al2023", Os::Al2023, true),
    (21, "not-eks", "al2023-ami-2023.6.20250101.0-kernel-6.1-x86_64", Os::PlainLinux, false),
    (22, OUTDATED, "amazon-eks-node-1.21-v20210722", Os::Al2, false),
];
const OUTDATED: &str = "outdated";

/// One line of images, which gains an image with each release.
struct ImageVariant {
    os: Os,
    architecture: Architecture,
    accelerator: Option<&'static str>,
}

const VARIANTS: [ImageVariant; 12] = [
    ImageVariant::new(Os::Al2023, Amd64, None),
    ImageVariant::new(Os::Al2023, Arm64, None),
    ImageVariant::new(Os::Al2023, Amd64, Some("nvidia")),
    ImageVariant::new(Os::Al2023, Arm64, Some("nvidia")),
    ImageVariant::new(Os::Al2023, Amd64, Some("neuron")),
    ImageVariant::new(Os::Al2, Amd64, None),
    ImageVariant::new(Os::Al2, Arm64, None),
    ImageVariant::new(Os::Al2, Amd64, Some("gpu")),
    ImageVariant::new(Os::Bottlerocket, Amd64, None),
    ImageVariant::new(Os::Bottlerocket, Arm64, None),
    ImageVariant::new(Os::Bottlerocket, Amd64, Some("nvidia")),
    ImageVariant::new(Os::Bottlerocket, Arm64, Some("nvidia")),
];

/// What one release of a variant is called.
struct Names {
    image: String,
    /// The parameter that follows the newest release.
    latest: String,
    pinned: String,
}

impl ImageVariant {
    const fn new(os: Os, architecture: Architecture, gpu: Option<&'static str>) -> Self {
        Self { os, architecture, accelerator: gpu }
    }

    fn accelerator_suffix(&self) -> String {
        self.accelerator.map(|name| format!("-{name}")).unwrap_or_default()
    }

    fn tag(&self) -> String {
        format!("{:?}{}", self.os, self.accelerator_suffix()).to_lowercase()
    }

    fn names(&self, kubernetes: &str, release: usize, created: Timestamp) -> Names {
        let (arch, day) = (self.architecture.ec2_name(), created.strftime("v%Y%m%d"));
        let eks = |folder: String, image: String| {
            let folder = format!("/aws/service/eks/optimized-ami/{kubernetes}/{folder}");
            let parameter = |name: &str| format!("{folder}/{name}/image_id");
            Names { latest: parameter("recommended"), pinned: parameter(&image), image }
        };
        let suffix = self.accelerator_suffix();
        match self.os {
            Os::Al2023 | Os::PlainLinux => {
                let kind = self.accelerator.unwrap_or("standard");
                let image = format!("amazon-eks-node-al2023-{arch}-{kind}-{kubernetes}-{day}");
                eks(format!("amazon-linux-2023/{arch}/{kind}"), image)
            }
            Os::Al2 => {
                let kind = if self.architecture == Arm64 { "-arm64" } else { &suffix };
                let image = format!("amazon-eks{kind}-node-{kubernetes}-{day}");
                eks(format!("amazon-linux-2{kind}"), image)
            }
            Os::Bottlerocket => {
                let line = format!("aws-k8s-{kubernetes}{suffix}");
                let version = format!("1.{}.0", 40 + release);
                let cpu = if self.architecture == Arm64 { "aarch64" } else { arch };
                let folder = format!("/aws/service/bottlerocket/{line}/{arch}");
                Names {
                    image: format!("bottlerocket-{line}-{cpu}-v{version}-{release:08x}"),
                    latest: format!("{folder}/latest/image_id"),
                    pinned: format!("{folder}/{version}/image_id"),
                }
            }
        }
    }
}

pub struct Images {
    kubernetes: String,
    releases: Vec<Timestamp>,
    by_id: BTreeMap<String, Arc<Image>>,
    /// Image ids by parameter name.
    parameters: BTreeMap<String, String>,
}

impl Images {
    pub fn new(kubernetes: String) -> Self {
        let (by_id, parameters) = Default::default();
        let mut images = Self { kubernetes, releases: Vec::new(), by_id, parameters };
        for second in FIRST_RELEASES {
            images.publish(Timestamp::constant(second, 0));
        }
        for (number, variant, name, os, is_deprecated) in EXTRA_IMAGES {
            let created = Timestamp::constant(FIRST_RELEASES[0], 0) + DAY * number as i32;
            images.add(Image {
                id: fixed_id("ami", number),
                name: name.into(),
                os,
                architecture: Amd64,
                created,
                deprecated: is_deprecated.then(|| created + DAY),
                tags: [(VARIANT_TAG.into(), variant.into())].into(),
                is_outdated: variant == OUTDATED,
            });
        }
        images
    }

    /// Releases every variant and recommends the result. The first release is deprecated.
    pub fn publish(&mut self, now: Timestamp) {
        // A release is named after its day, so no two may share one.
        let created = self.releases.last().map_or(now, |last| now.max(*last + DAY));
        self.releases.push(created);
        let release = self.releases.len();
        for (index, variant) in VARIANTS.iter().enumerate() {
            let id = fixed_id("ami", release * 100 + index + 1);
            let names = variant.names(&self.kubernetes, release, created);
            self.parameters.extend([(names.latest, id.clone()), (names.pinned, id.clone())]);
            if index == 0 {
                self.parameters.insert(OWN_PARAMETER.into(), id.clone());
            }
            self.add(Image {
                id,
                name: names.image,
                os: variant.os,
                architecture: variant.architecture,
                created,
                deprecated: (release == 1).then(|| created + DAY * 180),
                tags: [(VARIANT_TAG.into(), variant.tag())].into(),
                is_outdated: false,
            });
        }
    }

    pub fn add(&mut self, image: Image) {
        self.by_id.insert(image.id.clone(), image.into());
    }

    pub fn iter(&self) -> impl Iterator<Item = &Image> {
        self.by_id.values().map(Arc::as_ref)
    }

    pub fn get(&self, id: &str) -> Option<&Arc<Image>> {
        self.by_id.get(id)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    pub fn default_image(&self) -> Option<&Arc<Image>> {
        self.get(self.parameter(OWN_PARAMETER)?)
    }
}
