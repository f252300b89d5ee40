use std::collections::BTreeSet;

use plumbline_fake_aws::{InstanceRange, Settings};
use plumbline_history::Action;
use serde_json::{Value, json};

use crate::{
    client::{Aws, settings},
    launch::{AL2, AL2023, BOTTLEROCKET, LaunchSpec, usual, variant},
};

const AL2023_FOLDER: &str = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard";

async fn parameter(aws: &Aws, name: &str) -> Value {
    let reply = aws.json("ssm", "GetParameter", json!({"Name": name})).await;
    reply.get("__type").unwrap_or(&reply["Parameter"]["Value"]).clone()
}

#[tokio::test]
async fn pages_hold_every_instance_type_once() {
    let aws = Aws::start().await;
    let (mut names, mut token) = (Vec::new(), String::new());
    for _ in 0..9 {
        let query = format!("MaxResults=5&NextToken={token}");
        let page = aws.ec2("DescribeInstanceTypes", &query).await;
        names.extend(page.all("instanceType"));
        token = page.all("nextToken").concat();
    }
    assert_eq!((names.len(), BTreeSet::from_iter(&names).len(), token.as_str()), (42, 42, ""));
}

#[tokio::test]
async fn only_the_full_range_sells_old_and_burstable_types() {
    let full = Aws::with(Settings { instance_range: InstanceRange::Full, ..settings() }).await;
    assert_eq!(full.ec2("DescribeInstanceTypes", "").await.all("instanceType").len(), 1322);
    let old = full.ec2("DescribeInstanceTypes", "InstanceType.1=m4.large").await;
    assert_eq!([old.one("hypervisor"), old.one("sizeInMiB")], ["xen", "8192"]);

    let launch = LaunchSpec { types: &["m4.large", "t3a.nano", "m5.large"], ..usual() };
    for (aws, cheapest) in [(full, "t3a.nano"), (Aws::start().await, "m5.large")] {
        launch.launch(&aws).await;
        assert_eq!(aws.fake.instances()[0].offering.instance_type, cheapest);
    }
}

#[tokio::test]
async fn every_type_is_cheaper_as_spot_in_every_zone() {
    let aws = Aws::start().await;
    let shared = json!([{"Type": "TERM_MATCH", "Field": "tenancy", "Value": "Shared"}]);
    let input = json!({"ServiceCode": "AmazonEC2", "Filters": shared});
    let products = aws.json("pricing", "GetProducts", input).await["PriceList"].take();
    assert_eq!(products.as_array().unwrap().len(), 42);
    for product in products.as_array().unwrap() {
        let product: Value = serde_json::from_str(product.as_str().unwrap()).unwrap();
        let name = product["product"]["attributes"]["instanceType"].as_str().unwrap();
        let price = product.pointer("/terms/OnDemand/term/priceDimensions/hourly/pricePerUnit/USD");
        let price: f64 = price.unwrap().as_str().unwrap().parse().unwrap();
        let filter = format!("Filter.1.Name=instance-type&Filter.1.Value.1={name}");
        let spot = aws.ec2("DescribeSpotPriceHistory", &filter).await.all("spotPrice");
        assert_eq!(spot.iter().filter(|spot| spot.parse::<f64>().unwrap() < price).count(), 3);
    }
}

#[tokio::test]
async fn filters_all_apply_and_any_of_their_values_will_do() {
    let aws = Aws::start().await;
    let filters = format!(
        "{}&Filter.1.Value.2=sp?re&Filter.2.Name=availability-zone&Filter.2.Value.1=*b",
        variant("standard")
    );
    let found = aws.ec2("DescribeSubnets", &filters).await.all("cidrBlock");
    assert_eq!(found, ["10.0.32.0/19", "10.0.112.0/20"]);
}

#[tokio::test]
async fn aliases_name_the_newest_image_or_a_pinned_one() {
    let aws = Aws::start().await;
    let pinned = "amazon-eks-node-al2023-x86_64-standard-1.34-v20250601";
    for (name, expected) in [
        (&*format!("{AL2023_FOLDER}/recommended/image_id"), AL2023),
        (&format!("{AL2023_FOLDER}/{pinned}/image_id"), "ami-00000000000000201"),
        ("/aws/service/eks/optimized-ami/1.34/amazon-linux-2/recommended/image_id", AL2),
        ("/aws/service/bottlerocket/aws-k8s-1.34/x86_64/latest/image_id", BOTTLEROCKET),
        ("/aws/service/bottlerocket/aws-k8s-1.34/x86_64/0.1.0/image_id", "ParameterNotFound"),
        ("/aws/service/ami-windows-latest/any/image_id", "NotImplementedByFake"),
    ] {
        assert_eq!(parameter(&aws, name).await, expected, "{name}");
    }
}

#[tokio::test]
async fn each_published_image_is_recommended_and_has_its_own_name() {
    let aws = Aws::start().await;
    aws.perform(Action::PublishImage);
    aws.perform(Action::PublishImage);
    let newest = parameter(&aws, &format!("{AL2023_FOLDER}/recommended/image_id")).await;
    assert_eq!(newest, "ami-00000000000000501");
    let named = "Filter.1.Name=name&Filter.1.Value.1=amazon-eks-node-al2023-x86_64-standard-*";
    let names = aws.ec2("DescribeImages", named).await.all("name");
    assert_eq!(BTreeSet::from_iter(names).len(), 4);
}

#[tokio::test]
async fn images_are_chosen_by_owner_and_deprecated_ones_only_on_request() {
    let aws = Aws::start().await;
    for (more, expected) in [("", 1), ("IncludeDeprecated=true", 2), ("Owner.1=self", 0)] {
        let query = format!("{}&{more}", variant("newest-deprecated"));
        assert_eq!(aws.ec2("DescribeImages", &query).await.all("imageId").len(), expected);
    }
}

#[tokio::test]
async fn a_zonal_shift_is_reported_by_zone_id_until_it_ends() {
    let aws = Aws::start().await;
    let cluster = aws.get("eks", "/clusters/plumbline").await;
    let arn = cluster["cluster"]["arn"].as_str().unwrap().replace(':', "%3A").replace('/', "%2F");
    let path = format!("/managedresources/{arn}");
    aws.perform(Action::ShiftAwayFrom(Some("us-east-1b".into())));
    assert_eq!(aws.get("arc-zonal-shift", &path).await["zonalShifts"][0]["awayFrom"], "use1-az2");
    aws.perform(Action::ShiftAwayFrom(None));
    assert_eq!(aws.get("arc-zonal-shift", &path).await["zonalShifts"], json!([]));
}
