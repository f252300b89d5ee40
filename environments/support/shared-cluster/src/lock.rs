//! The Lease that lets one scenario run at a time, across processes and machines.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Api, Client,
    api::{DeleteParams, ObjectMeta, PostParams, Preconditions},
};
use tokio::time::{Instant, sleep};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::connect::{status_code, with_timeout};

const NAMESPACE: &str = "default";
const NAME: &str = "plumbline-turn";
/// How long a holder may stay silent before it counts as dead.
const LEASE_DURATION: Duration = Duration::from_secs(30);
const RENEWAL: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(500);

/// Dropping it stops the renewals, so that the lock lapses.
pub struct Lock {
    holder: Holder,
    lost: CancellationToken,
    renewals: AbortOnDropHandle<()>,
}

/// What to do about a holder that is alive.
pub enum Contention<'a> {
    /// Tells the function the name of each.
    Wait(&'a (dyn Fn(&str) + Sync)),
    Skip,
}

#[derive(Clone)]
struct Holder {
    leases: Api<Lease>,
    identity: String,
}

impl Lock {
    /// Absent only under [`Contention::Skip`].
    pub async fn take(
        client: Client,
        identity: &str,
        contention: Contention<'_>,
    ) -> Result<Option<Self>> {
        let holder =
            Holder { leases: Api::namespaced(client, NAMESPACE), identity: identity.into() };
        let taken = holder.take(contention).await;
        let taken = taken.with_context(|| format!("cannot take the Lease {NAMESPACE}/{NAME}"))?;
        Ok(taken.then(|| {
            let lost = CancellationToken::new();
            let renewals = tokio::spawn(holder.clone().renew_until_lost(lost.clone()));
            Self { holder, lost, renewals: AbortOnDropHandle::new(renewals) }
        }))
    }

    /// Returns once somebody else may hold it.
    pub async fn lost(&self) {
        self.lost.cancelled().await;
    }

    pub async fn release(&self) -> Result<()> {
        self.renewals.abort();
        let released = self.holder.release().await;
        released.with_context(|| format!("cannot give up the Lease {NAMESPACE}/{NAME}"))
    }
}

impl Holder {
    /// A holder's silence is timed on this machine's clock, so clocks need not agree.
    async fn take(&self, contention: Contention<'_>) -> Result<bool> {
        let mut watched: Option<(Lease, Instant)> = None;
        loop {
            let found = with_timeout(self.leases.get_opt(NAME)).await?;
            let free = match (&found, &watched) {
                (None, _) => true,
                (Some(lease), Some((before, since))) if lease == before => {
                    since.elapsed() > duration_of(lease)
                }
                (Some(lease), before) => {
                    let before = before.as_ref().map(|(it, _)| holder_of(it));
                    match contention {
                        Contention::Skip if before.is_some() => return Ok(false),
                        Contention::Wait(tell) if before != Some(holder_of(lease)) => {
                            tell(holder_of(lease))
                        }
                        _ => {}
                    }
                    watched = Some((lease.clone(), Instant::now()));
                    false
                }
            };
            if free && self.write_over(found).await? {
                return Ok(true);
            }
            sleep(POLL).await;
        }
    }

    /// False if somebody else wrote first.
    async fn write_over(&self, found: Option<Lease>) -> Result<bool> {
        let spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(LEASE_DURATION.as_secs() as i32),
            renew_time: Some(MicroTime(Timestamp::now())),
            ..LeaseSpec::default()
        });
        let params = PostParams::default();
        let written = match &found {
            Some(lease) => {
                let lease = Lease { spec, metadata: lease.metadata.clone() };
                with_timeout(self.leases.replace(NAME, &params, &lease)).await
            }
            None => {
                let metadata = ObjectMeta { name: Some(NAME.into()), ..ObjectMeta::default() };
                with_timeout(self.leases.create(&params, &Lease { metadata, spec })).await
            }
        };
        match written {
            Ok(_) => Ok(true),
            Err(error) if status_code(&error) == Some(409) => Ok(false),
            Err(error) if status_code(&error) == Some(404) && found.is_some() => Ok(false),
            Err(error) => Err(error),
        }
    }

    async fn own_lease(&self) -> Result<Option<Lease>> {
        let found = with_timeout(self.leases.get_opt(NAME)).await?;
        Ok(found.filter(|lease| holder_of(lease) == self.identity))
    }

    async fn renew_until_lost(self, lost: CancellationToken) {
        let mut renewed = Instant::now();
        loop {
            sleep(RENEWAL).await;
            let written = match self.own_lease().await {
                Ok(None) => break,
                Ok(lease) => self.write_over(lease).await.unwrap_or(false),
                Err(_) => false,
            };
            if written {
                renewed = Instant::now();
            } else if renewed.elapsed() > LEASE_DURATION {
                break;
            }
        }
        lost.cancel();
    }

    async fn release(&self) -> Result<()> {
        while let Some(lease) = self.own_lease().await? {
            let ObjectMeta { uid, resource_version, .. } = lease.metadata;
            let params =
                DeleteParams::default().preconditions(Preconditions { uid, resource_version });
            match with_timeout(self.leases.delete(NAME, &params)).await {
                Ok(_) => break,
                // The last renewal was still on its way.
                Err(error) => ensure!(matches!(status_code(&error), Some(404 | 409)), error),
            }
        }
        Ok(())
    }
}

fn holder_of(lease: &Lease) -> &str {
    lease.spec.as_ref().and_then(|spec| spec.holder_identity.as_deref()).unwrap_or("nobody")
}

fn duration_of(lease: &Lease) -> Duration {
    let seconds = lease.spec.as_ref().and_then(|spec| spec.lease_duration_seconds);
    seconds.map_or(LEASE_DURATION, |seconds| Duration::from_secs(seconds.unsigned_abs().into()))
}
