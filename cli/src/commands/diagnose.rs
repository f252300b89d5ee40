use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::builder::NonEmptyStringValueParser;
use plumbline_diagnosis::{
    Cloud, Confidence, Connection, Diagnosis, FactCollector, Gap, Kubernetes, cluster_at, rank,
};
use plumbline_evidence::snapshot;
use plumbline_history::{Claim, Conditions, Event, Kind};
use plumbline_invariants::Verdict;
use serde_json::json;

use crate::{
    exit::Exit,
    output::{TextOrJson, print},
};

const CLAIMS: &str = "/apis/karpenter.sh/v1/nodeclaims";
const FORMAT_VERSION: u32 = 1;
const EXAMPLES: &str = "Examples:
  plumbline diagnose                        every NodeClaim that launched and has not joined
  plumbline diagnose default-x7k2p          one NodeClaim
  plumbline diagnose --node-class default   a node class, before it launches anything";

/// Says why a node did not join, or why one would not. It changes nothing.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The NodeClaims to diagnose [default: all that launched and have not joined]
    #[arg(value_name = "NODECLAIM")]
    claims: Vec<String>,
    /// An EC2NodeClass to diagnose. Repeat the flag for more
    #[arg(long = "node-class", value_name = "NAME")]
    classes: Vec<String>,
    /// The kubeconfig context [default: the current one]
    #[arg(long, env = "PLUMBLINE_CONTEXT", value_name = "NAME")]
    context: Option<String>,
    /// The cluster's name in EKS [default: the one with the context's endpoint]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    cluster: Option<String>,
    /// [default: that of the context's endpoint, or else of the AWS credential chain]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    region: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
}

pub async fn run(args: Args) -> Result<Exit> {
    let examiner = examiner(&args).await?;
    let mut diagnoses = Vec::new();
    for name in &args.classes {
        diagnoses.push(rank(&examiner.class(short(name)).await?));
    }
    if args.classes.is_empty() || !args.claims.is_empty() {
        for claim in chosen_claims(&*examiner.kubernetes, &args.claims).await? {
            diagnoses.push(rank(&examiner.claim(&claim).await));
        }
    }
    let verdict = diagnoses.iter().map(verdict).max().unwrap_or(Verdict::Held);
    print(&match args.format {
        TextOrJson::Json => format!(
            "{:#}\n",
            json!({"version": FORMAT_VERSION, "verdict": verdict, "diagnoses": diagnoses})
        ),
        TextOrJson::Text if diagnoses.is_empty() => {
            "No launched NodeClaim is waiting to join.\n".into()
        }
        TextOrJson::Text => {
            diagnoses.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
        }
    })?;
    Ok(verdict.into())
}

fn verdict(diagnosis: &Diagnosis) -> Verdict {
    match diagnosis.findings.first().map(|finding| finding.confidence) {
        Some(Confidence::Confirmed | Confidence::Likely) => Verdict::Violated,
        None if diagnosis.is_clean() => Verdict::Held,
        _ => Verdict::Inconclusive,
    }
}

async fn examiner(args: &Args) -> Result<FactCollector> {
    if cfg!(not(feature = "aws")) {
        bail!(plumbline_eks_settings::NEEDS_THE_SDK);
    }
    let connection = Connection::open(args.context.clone()).await?;
    let cloud = cloud(args.region.clone().or(connection.region())).await?;
    let cluster = match &args.cluster {
        Some(name) => name.clone(),
        None => cluster_at(&*cloud, &connection.url).await.context(
            "cannot tell which EKS cluster the context is; check the AWS credentials, or give \
             --cluster and --region",
        )?,
    };
    // A lacking permission leaves much to check, where wrong credentials leave nothing.
    if let Err(gap @ (Gap::Absent(_) | Gap::Failed(_))) = cloud.cluster(&cluster).await {
        bail!("{gap}; check the AWS credentials, --cluster and --region");
    }
    Ok(FactCollector { cloud, kubernetes: Arc::new(connection.client), cluster })
}

#[cfg(feature = "aws")]
async fn cloud(region: Option<String>) -> Result<Arc<dyn Cloud>> {
    let config = plumbline_eks::sdk_config(region.as_deref()).await?;
    Ok(Arc::new(plumbline_diagnosis_sdk::SdkCloud::new(&config)))
}

#[cfg(not(feature = "aws"))]
async fn cloud(_: Option<String>) -> Result<Arc<dyn Cloud>> {
    bail!(plumbline_eks_settings::NEEDS_THE_SDK)
}

async fn chosen_claims(cluster: &dyn Kubernetes, names: &[String]) -> Result<Vec<Arc<Claim>>> {
    let list = cluster.get(CLAIMS).await.context("cannot list the NodeClaims of Karpenter v1")?;
    let mut claims = Vec::new();
    for manifest in list["items"].as_array().into_iter().flatten() {
        if let Event::Claim(change) = snapshot(Kind::Claim, manifest, false)? {
            claims.push(change.object().clone());
        }
    }
    if names.is_empty() {
        claims
            .retain(|it| it.instance().is_some() && !it.conditions.is_true(Conditions::REGISTERED));
        return Ok(claims);
    }
    let find = |name: &String| {
        claims.iter().find(|claim| claim.meta.name == short(name)).cloned().with_context(|| {
            format!(
                "there is no NodeClaim {name}; Karpenter removes one that has not joined in 15 \
                 minutes, so name none, or give --node-class"
            )
        })
    };
    names.iter().map(find).collect()
}

/// `kubectl get -o name` puts the kind in front.
fn short(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}
