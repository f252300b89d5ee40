use serde::Deserialize;
use serde_json::{Value, json};

use super::{json_input, unknown_action};
use crate::{
    InstanceRange,
    account::{Account, InstanceType},
    wire::{Answer, ApiError, Call},
};

/// Karpenter discards all prices unless a bare metal type has one, and the small range sells none.
const BARE_METAL: &str = "m5.metal";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GetProducts {
    service_code: String,
    #[serde(default)]
    filters: Vec<Filter>,
    max_results: Option<usize>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Filter {
    r#type: String,
    field: String,
    value: String,
}

struct Product {
    instance_type: &'static str,
    family: &'static str,
    tenancy: &'static str,
    price: f64,
}

pub fn answer(account: &Account, call: &Call) -> Answer {
    if call.action != "GetProducts" {
        return Err(unknown_action(call));
    }
    let known = ["ServiceCode", "Filters", "FormatVersion", "MaxResults", "NextToken"];
    let input: GetProducts = json_input(call, &known)?;
    if input.service_code != "AmazonEC2" {
        return Err(ApiError::unimplemented(format_args!("prices of {}", input.service_code)));
    }
    let mut found = Vec::new();
    for product in products(account.settings.instance_range) {
        let verdicts = input.filters.iter().map(|filter| product.matches(filter, account.region()));
        if !verdicts.collect::<Result<Vec<_>, _>>()?.contains(&false) {
            found.push(product);
        }
    }
    let start = input.next_token.map_or(Ok(0), |token| token.parse::<usize>());
    let start = start.map_err(|error| ApiError::new("InvalidNextTokenException", error))?;
    let size = input.max_results.unwrap_or(100).max(1);
    let page: Vec<_> =
        found.iter().skip(start).take(size).map(|it| it.document().to_string()).collect();
    let mut reply = json!({"FormatVersion": "aws_v1", "PriceList": page});
    if start + page.len() < found.len() {
        reply["NextToken"] = (start + page.len()).to_string().into();
    }
    Ok(reply.into())
}

fn products(range: InstanceRange) -> impl Iterator<Item = Product> {
    let unsold = InstanceRange::Full.named(BARE_METAL).filter(|_| range == InstanceRange::Small);
    range.types().chain(unsold).map(|it: &'static InstanceType| {
        let (family, tenancy) = match it.is_bare_metal() {
            true => ("Compute Instance (bare metal)", "Dedicated"),
            false => ("Compute Instance", "Shared"),
        };
        Product { instance_type: &it.name, family, tenancy, price: it.on_demand_price }
    })
}

impl Product {
    fn matches(&self, filter: &Filter, region: &str) -> Result<bool, ApiError> {
        let Filter { r#type, field, value } = filter;
        let own = match (r#type.as_str(), field.to_lowercase().as_str()) {
            ("TERM_MATCH", "instancetype") => self.instance_type,
            ("TERM_MATCH", "productfamily") => self.family,
            ("TERM_MATCH", "tenancy") => self.tenancy,
            ("TERM_MATCH", "regioncode") => region,
            ("TERM_MATCH", "servicecode") => "AmazonEC2",
            ("TERM_MATCH", "preinstalledsw") => "NA",
            ("TERM_MATCH", "operatingsystem") => "Linux",
            ("TERM_MATCH", "capacitystatus") => "Used",
            ("TERM_MATCH", "marketoption") => "OnDemand",
            (kind, _) => {
                return Err(ApiError::unimplemented(format_args!("a {kind} filter on {field}")));
            }
        };
        Ok(own.eq_ignore_ascii_case(value))
    }

    fn document(&self) -> Value {
        let hourly = json!({"unit": "Hrs", "pricePerUnit": {"USD": format!("{:.10}", self.price)}});
        json!({
            "serviceCode": "AmazonEC2",
            "product": {
                "productFamily": self.family,
                "attributes": {"instanceType": self.instance_type, "tenancy": self.tenancy},
            },
            "terms": {"OnDemand": {"term": {"priceDimensions": {"hourly": hourly}}}},
        })
    }
}
