use plumbline_history::CapacityType;

use super::{Listing, Outcome, one};
use crate::{
    account::{Accelerator, Account, InstanceType, Zone},
    wire::{ApiError, Params, Xml},
};

const SPOT_PRODUCT: &str = "Linux/UNIX";

type Pool = (&'static InstanceType, Zone);

pub fn describe_types(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<InstanceType> {
        set: "instanceTypeSet",
        id: |it| it.name.clone(),
        by_id: Some(("InstanceType", "InvalidInstanceType")),
        tags: None,
        fields: &[
            ("instance-type", |it| one(&it.name)),
            ("supported-virtualization-type", |_| one("hvm")),
            ("processor-info.supported-architecture", |it| one(it.architecture.ec2_name())),
        ],
    };
    listing.answer(params, account.settings.instance_range.types(), type_xml)
}

fn type_xml(it: &InstanceType) -> Xml {
    let processor = Xml::new()
        .items("supportedArchitectures", [Xml::value(it.architecture.ec2_name())])
        .text("manufacturer", it.manufacturer)
        .optional("sustainedClockSpeedInGhz", it.gigahertz);
    let card =
        Xml::new().text("networkCardIndex", 0).text("maximumNetworkInterfaces", it.interfaces);
    let network = Xml::new()
        .text("maximumNetworkInterfaces", it.interfaces)
        .text("maximumNetworkCards", 1)
        .text("defaultNetworkCardIndex", 0)
        .items("networkCards", [card])
        .text("ipv4AddressesPerInterface", it.addresses_per_interface)
        .text("ipv6AddressesPerInterface", it.addresses_per_interface)
        .text("ipv6Supported", true)
        .text("encryptionInTransitSupported", it.encrypts_in_transit)
        .text("enaSupport", "required");
    let ebs = it.ebs_mbps.map(|mbps| {
        Xml::new()
            .text("ebsOptimizedSupport", "default")
            .child("ebsOptimizedInfo", Xml::new().text("maximumBandwidthInMbps", mbps))
    });
    let storage = it
        .nvme_gb
        .map(|size| Xml::new().text("nvmeSupport", "required").text("totalSizeInGB", size));
    let usage = ["on-demand"].into_iter().chain(it.has_spot.then_some("spot"));
    let xml = Xml::new()
        .text("instanceType", &it.name)
        .text("bareMetal", it.is_bare_metal())
        .optional("hypervisor", it.hypervisor)
        .items("supportedUsageClasses", usage.map(Xml::value))
        .items("supportedVirtualizationTypes", [Xml::value("hvm")])
        .child("processorInfo", processor)
        .child("vCpuInfo", Xml::new().text("defaultVCpus", it.vcpus))
        .child("memoryInfo", Xml::new().text("sizeInMiB", it.memory_mib))
        .child("networkInfo", network)
        .optional_child("ebsInfo", ebs)
        .optional_child("instanceStorageInfo", storage);
    it.accelerator.into_iter().fold(xml, with_accelerator)
}

fn with_accelerator(xml: Xml, accelerator: Accelerator) -> Xml {
    let device = |name, count| Xml::new().text("name", name).text("count", count);
    match accelerator {
        Accelerator::Gpu { count, memory_mib, name } => {
            let gpu = device(name, count)
                .text("manufacturer", "NVIDIA")
                .child("memoryInfo", Xml::new().text("sizeInMiB", memory_mib));
            xml.child("gpuInfo", Xml::new().items("gpus", [gpu]))
        }
        Accelerator::Neuron { count, cores, name } => {
            let device = device(name, count).child("coreInfo", Xml::new().text("count", cores));
            xml.child("neuronInfo", Xml::new().items("neuronDevices", [device]))
        }
    }
}

pub fn describe_offerings(account: &mut Account, params: &Params) -> Outcome {
    const BY_ZONE: &str = "availability-zone";
    if params.text("LocationType") != Some(BY_ZONE) {
        return Err(ApiError::unimplemented("offerings by anything but availability zone"));
    }
    let pools = pools(account, CapacityType::OnDemand);
    pool_listing("instanceTypeOfferingSet").answer(params, &pools, |(instance_type, zone)| {
        Xml::new()
            .text("instanceType", &instance_type.name)
            .text("locationType", BY_ZONE)
            .text("location", zone.name)
    })
}

/// Prices never change, so the history from any start is one row for each pool.
pub fn describe_spot_prices(account: &mut Account, params: &Params) -> Outcome {
    let products = params.texts("ProductDescription");
    if !products.is_empty() && !products.contains(&SPOT_PRODUCT) {
        return Err(ApiError::unimplemented(format_args!("spot prices of {products:?}")));
    }
    let pools = pools(account, CapacityType::Spot);
    pool_listing("spotPriceHistorySet").answer(params, &pools, |(instance_type, zone)| {
        Xml::new()
            .text("instanceType", &instance_type.name)
            .text("availabilityZone", zone.name)
            .text("productDescription", SPOT_PRODUCT)
            .text("spotPrice", format!("{:.6}", instance_type.price(CapacityType::Spot, *zone)))
            .time("timestamp", account.now())
    })
}

fn pools(account: &Account, capacity_type: CapacityType) -> Vec<Pool> {
    let types = account.settings.instance_range.types();
    let pools = types.flat_map(|it| account.zones().iter().map(move |zone| (it, *zone)));
    pools.filter(|(it, zone)| it.is_sold(capacity_type, *zone)).collect()
}

fn pool_listing(set: &str) -> Listing<'_, Pool> {
    Listing {
        set,
        id: |(instance_type, zone)| format!("{} {}", instance_type.name, zone.name),
        by_id: None,
        tags: None,
        fields: &[("instance-type", |(instance_type, _)| one(&instance_type.name))],
    }
}
