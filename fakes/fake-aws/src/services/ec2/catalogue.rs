use plumbline_history::CapacityType;

use super::{Listing, Outcome, one};
use crate::{
    account::{Account, InstanceType, ZONES, Zone},
    wire::{ApiError, Params, Xml},
};

const SPOT_PRODUCT: &str = "Linux/UNIX";

type Pool = (&'static InstanceType, Zone);

pub fn describe_types(_: &mut Account, params: &Params) -> Outcome {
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
    listing.answer(params, InstanceType::all(), type_xml)
}

fn type_xml(it: &InstanceType) -> Xml {
    let processor = Xml::new()
        .items("supportedArchitectures", [Xml::value(it.architecture.ec2_name())])
        .text("manufacturer", it.manufacturer)
        .text("sustainedClockSpeedInGhz", 2.5);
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
        .text("enaSupport", "required");
    let ebs = Xml::new()
        .text("ebsOptimizedSupport", "default")
        .child("ebsOptimizedInfo", Xml::new().text("maximumBandwidthInMbps", 4750));
    Xml::new()
        .text("instanceType", &it.name)
        .text("currentGeneration", true)
        .text("bareMetal", false)
        .text("burstablePerformanceSupported", it.name.starts_with('t'))
        .text("hypervisor", "nitro")
        .items("supportedUsageClasses", ["on-demand", "spot"].map(Xml::value))
        .items("supportedVirtualizationTypes", [Xml::value("hvm")])
        .child("processorInfo", processor)
        .child("vCpuInfo", Xml::new().text("defaultVCpus", it.vcpus))
        .child("memoryInfo", Xml::new().text("sizeInMiB", it.memory_mib))
        .child("networkInfo", network)
        .child("ebsInfo", ebs)
        .optional_child("gpuInfo", (it.gpus > 0).then(|| gpu_xml(it.gpus)))
}

fn gpu_xml(count: u32) -> Xml {
    let gpu = Xml::new()
        .text("name", "T4")
        .text("manufacturer", "NVIDIA")
        .text("count", count)
        .child("memoryInfo", Xml::new().text("sizeInMiB", 16384));
    Xml::new().items("gpus", [gpu])
}

pub fn describe_offerings(_: &mut Account, params: &Params) -> Outcome {
    const BY_ZONE: &str = "availability-zone";
    if params.text("LocationType") != Some(BY_ZONE) {
        return Err(ApiError::unimplemented("offerings by anything but availability zone"));
    }
    pool_listing("instanceTypeOfferingSet").answer(params, &pools(), |(instance_type, zone)| {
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
    pool_listing("spotPriceHistorySet").answer(params, &pools(), |(instance_type, zone)| {
        Xml::new()
            .text("instanceType", &instance_type.name)
            .text("availabilityZone", zone.name)
            .text("productDescription", SPOT_PRODUCT)
            .text("spotPrice", format!("{:.6}", instance_type.price(CapacityType::Spot, *zone)))
            .time("timestamp", account.now())
    })
}

fn pools() -> Vec<Pool> {
    InstanceType::all().iter().flat_map(|it| ZONES.map(|zone| (it, zone))).collect()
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
