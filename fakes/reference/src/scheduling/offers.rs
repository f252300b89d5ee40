use plumbline_history::{CapacityType, Offering};

use crate::model::{Class, InstanceType, Labels, all_met};

/// One way to launch a machine of a node class.
#[derive(Clone)]
pub struct Offer<'a> {
    pub instance_type: &'a InstanceType,
    pub offering: Offering,
    pub subnet: &'a str,
    pub image: &'a str,
    /// Those that its Node would have.
    pub labels: Labels,
}

/// Spot before on-demand, and each in the catalog's order. `labels` are the claim's own.
pub fn offers<'a>(
    catalog: &'a [InstanceType],
    class: &'a Class,
    labels: &Labels,
) -> Vec<Offer<'a>> {
    let mut offers = Vec::new();
    for capacity_type in [CapacityType::Spot, CapacityType::OnDemand] {
        for instance_type in catalog {
            let mut images = class.status.amis.iter();
            let Some(image) = images.find(|it| all_met(&it.requirements, &instance_type.labels))
            else {
                continue;
            };
            for zone in &instance_type.zones {
                let Some(subnet) = class.status.subnets.iter().find(|it| it.zone == *zone) else {
                    continue;
                };
                let offering = Offering {
                    instance_type: instance_type.name.clone(),
                    zone: zone.clone(),
                    capacity_type,
                };
                let mut labels = labels.clone();
                labels.extend(instance_type.labels_as(&offering));
                offers.push(Offer {
                    instance_type,
                    offering,
                    subnet: &subnet.id,
                    image: &image.id,
                    labels,
                });
            }
        }
    }
    offers
}
