use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use jiff::Timestamp;
use plumbline_history::Offering;

use crate::{
    aws::{Aws, EksCluster, Launched},
    cluster::Cluster,
    defect::Defect,
    log::Log,
    model::InstanceType,
    mutex::lock,
    settings::Settings,
};

const START_ATTEMPTS: u32 = 20;
const START_PAUSE: Duration = Duration::from_millis(500);

/// What all controllers share.
pub struct Autoscaler {
    pub settings: Settings,
    pub cluster: Cluster,
    pub aws: Aws,
    pub eks: EksCluster,
    /// Smallest first.
    pub catalog: Vec<InstanceType>,
    pub started: Timestamp,
    /// By claim UID, until the claim's status names the instance.
    unrecorded_launches: Mutex<HashMap<String, Launched>>,
    avoided_until: Mutex<BTreeMap<Offering, Instant>>,
}

impl Autoscaler {
    pub async fn connect(settings: Settings) -> Result<Arc<Self>> {
        let aws = Aws::new(&settings)?;
        let (eks, catalog) = discover(&aws, &settings.cluster_name).await?;
        let cluster = Cluster::connect().await?;
        Log::of("operator").info("started the reference autoscaler");
        Ok(Arc::new(Self {
            settings,
            cluster,
            aws,
            eks,
            catalog,
            started: Timestamp::now(),
            unrecorded_launches: Mutex::default(),
            avoided_until: Mutex::default(),
        }))
    }

    pub fn has(&self, defect: Defect) -> bool {
        self.settings.defect == Some(defect)
    }

    pub fn unrecorded_launches(&self) -> MutexGuard<'_, HashMap<String, Launched>> {
        lock(&self.unrecorded_launches)
    }

    pub fn avoid(&self, offering: Offering, time: Duration) {
        let until = Instant::now() + time;
        lock(&self.avoided_until)
            .entry(offering)
            .and_modify(|it| *it = until.max(*it))
            .or_insert(until);
    }

    pub fn avoids(&self, offering: &Offering) -> bool {
        lock(&self.avoided_until).get(offering).is_some_and(|until| Instant::now() < *until)
    }
}

/// A restart may fall into an outage of the cloud, so one failure is not final.
async fn discover(aws: &Aws, cluster_name: &str) -> Result<(EksCluster, Vec<InstanceType>)> {
    let ask = || async { tokio::try_join!(aws.cluster(cluster_name), aws.catalog()) };
    for _ in 1..START_ATTEMPTS {
        match ask().await {
            Ok(found) => return Ok(found),
            Err(_) => tokio::time::sleep(START_PAUSE).await,
        }
    }
    ask().await.context("asking AWS_ENDPOINT_URL for the cluster and the instance types")
}
