//! The bearer tokens that EKS accepts: presigned calls to STS that name the cluster.

use std::{
    fs,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use aws_credential_types::{
    Credentials,
    provider::{ProvideCredentials, SharedCredentialsProvider},
};
use aws_sigv4::{
    http_request::{SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign},
    sign::v4::SigningParams,
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use tokio_util::task::AbortOnDropHandle;

/// A token lasts 15 minutes, or until the credentials that signed it expire. Clients read the file
/// again every minute, so none holds a token for much over two.
pub(crate) const REFRESH: Duration = Duration::from_secs(60);
const CREDENTIALS_MARGIN: Duration = Duration::from_secs(5 * 60);

/// Keeps a valid token in a file.
pub(crate) struct TokenFile {
    pub path: PathBuf,
    pub provider: SharedCredentialsProvider,
    pub region: String,
    pub cluster: String,
}

impl TokenFile {
    /// Writes the first token, and then fresh ones until the handle is dropped.
    pub async fn keep_fresh(self, every: Duration) -> Result<AbortOnDropHandle<()>> {
        let mut credentials = self.write(None).await?;
        Ok(AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                tokio::time::sleep(every).await;
                // After a failure the old token serves until the next try.
                if let Ok(used) = self.write(Some(&credentials)).await {
                    credentials = used;
                }
            }
        })))
    }

    async fn write(&self, last: Option<&Credentials>) -> Result<Credentials> {
        let now = SystemTime::now();
        let lasts =
            |it: &&Credentials| it.expiry().is_none_or(|end| end > now + CREDENTIALS_MARGIN);
        let credentials = match last.filter(lasts) {
            Some(credentials) => credentials.clone(),
            None => self.provider.provide_credentials().await?,
        };
        let draft = self.path.with_extension("draft");
        fs::write(&draft, token(&credentials, &self.region, &self.cluster, now)?)
            .and_then(|()| fs::rename(&draft, &self.path))
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(credentials)
    }
}

fn token(
    credentials: &Credentials,
    region: &str,
    cluster: &str,
    now: SystemTime,
) -> Result<String> {
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    let url = format!("https://sts.{region}.{domain}/?Action=GetCallerIdentity&Version=2011-06-15");
    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(Duration::from_secs(60));
    let identity = credentials.clone().into();
    let signer = SigningParams::builder().identity(&identity).region(region).name("sts");
    let signer = signer.time(now).settings(settings).build()?.into();
    let headers = [("x-k8s-aws-id", cluster)].into_iter();
    let signable = SignableRequest::new("GET", &url, headers, SignableBody::empty())?;
    let (instructions, _) = sign(signable, &signer)?.into_parts();
    let mut request = http::Request::get(&url).body(())?;
    instructions.apply_to_request_http1x(&mut request);
    Ok(format!("k8s-aws-v1.{}", URL_SAFE_NO_PAD.encode(request.uri().to_string())))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use aws_credential_types::credential_fn::provide_credentials_fn;

    use super::*;

    fn url(token: &str) -> String {
        let encoded = token.strip_prefix("k8s-aws-v1.").unwrap();
        String::from_utf8(URL_SAFE_NO_PAD.decode(encoded).unwrap()).unwrap()
    }

    #[test]
    fn the_signature_is_the_one_that_botocore_computes() {
        let credentials = Credentials::new("key", "secret", Some("a/b+c=".into()), None, "test");
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_767_225_600);
        let url = url(&token(&credentials, "eu-west-1", "demo", time).unwrap());
        assert!(url.starts_with("https://sts.eu-west-1.amazonaws.com/?Action=GetCallerIdentity&"));
        let signature = "de34b94b20124c80c7c2259a6299d3724e83bb7e7959534a71e9a2bc938a65f6";
        assert!(url.contains(&format!("X-Amz-Signature={signature}")), "{url}");
    }

    #[tokio::test]
    async fn the_file_follows_credentials_that_are_about_to_expire() {
        static ISSUED: AtomicU32 = AtomicU32::new(0);
        let provider = provide_credentials_fn(|| async {
            let key = format!("key{}", ISSUED.fetch_add(1, Ordering::SeqCst));
            Ok(Credentials::new(key, "secret", None, Some(SystemTime::now() + REFRESH), "test"))
        });
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("token");
        let file = TokenFile {
            path: path.clone(),
            provider: SharedCredentialsProvider::new(provider),
            region: "us-east-1".into(),
            cluster: "demo".into(),
        };
        let _refreshing = file.keep_fresh(Duration::from_millis(1)).await.unwrap();
        let has_first_key = || url(&fs::read_to_string(&path).unwrap()).contains("Credential=key0");
        assert!(has_first_key());
        plumbline_fixtures::poll_until("a new key", async || Ok(!has_first_key())).await.unwrap();
    }
}
