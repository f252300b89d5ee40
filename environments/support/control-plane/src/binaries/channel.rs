//! Where conda-forge is for this user, and how to download from it.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use backon::{ExponentialBuilder, Retryable};
use rattler_conda_types::ChannelConfig;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;
use url::Url;

use super::{Progress, path_in};

pub(super) const MIRROR_VARIABLE: &str = "PLUMBLINE_CONDA_MIRROR";
const NAME: &str = "conda-forge";

pub(super) struct Channel {
    url: Url,
    http: reqwest::Client,
}

/// The part of a `.condarc` that says where conda-forge is and whom to trust.
#[derive(Default, Deserialize)]
struct CondaSettings {
    channel_alias: Option<String>,
    custom_channels: Option<BTreeMap<String, String>>,
    mirrored_channels: Option<BTreeMap<String, Vec<String>>>,
    proxy_servers: Option<BTreeMap<String, Option<String>>>,
    /// A bundle's path, or a switch, which is ignored: certificates are always verified.
    ssl_verify: Option<serde_json::Value>,
}

impl Channel {
    /// `HTTPS_PROXY`, `NO_PROXY`, `SSL_CERT_FILE` and `SSL_CERT_DIR` are read by the HTTP client.
    pub fn from_settings() -> Result<Self> {
        let settings = conda_settings()?;
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let url = variable(MIRROR_VARIABLE)
            .or_else(|| variable("CONDA_CHANNEL_ALIAS").map(|alias| under(&alias)))
            .or_else(|| settings.iter().find_map(CondaSettings::channel_url))
            .unwrap_or_else(default_url);
        let mut http = reqwest::Client::builder();
        if let Some(proxy) = settings.iter().find_map(CondaSettings::https_proxy) {
            let proxy = reqwest::Proxy::https(proxy).context("bad proxy_servers in .condarc")?;
            http = http.proxy(proxy.no_proxy(reqwest::NoProxy::from_env()));
        }
        let bundles = ["CONDA_SSL_VERIFY", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"].map(path_in);
        let bundles = bundles.into_iter().chain(settings.iter().map(CondaSettings::ca_bundle));
        if let Some(bundle) = bundles.flatten().find(|path| path.is_file()) {
            let trusted = certificates(&bundle);
            let trusted = trusted.with_context(|| format!("cannot read {}", bundle.display()))?;
            http = http.tls_certs_merge(trusted);
        }
        Self::at(&url, http)
    }

    pub fn at(url: &str, http: reqwest::ClientBuilder) -> Result<Self> {
        let url = Url::parse(&format!("{}/", url.trim_end_matches('/')));
        let url = url.context("the mirror is not a URL like https://HOST/conda-forge")?;
        let timeout = Duration::from_secs(60);
        let http = http.connect_timeout(timeout).read_timeout(timeout).user_agent("plumbline");
        Ok(Self { url, http: http.build()? })
    }

    /// Saves the channel's file `path`, and gives its SHA-256. A broken connection is tried again.
    pub async fn download(&self, path: &str, to: &Path, progress: Progress<'_>) -> Result<String> {
        // A mirror's URL may hold a token, so errors name only its host.
        let host = self.url.host_str().unwrap_or("the mirror");
        let saved = (|| self.save(path, to, progress))
            .retry(ExponentialBuilder::default().with_max_times(2))
            .when(|error| error.is::<reqwest::Error>())
            .await;
        saved.with_context(|| format!("cannot download {path} from {host}"))
    }

    async fn save(&self, path: &str, to: &Path, progress: Progress<'_>) -> Result<String> {
        let request = self.http.get(self.url.join(path)?);
        let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
        ensure!(response.status().is_success(), "it answered {}", response.status());
        let total = response.content_length().map(|bytes| format!(" of {}", bytes >> 20));
        let mut file = tokio::fs::File::create(to).await?;
        let (mut digest, mut received, mut next_report) = (Sha256::new(), 0, 0);
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            if received >= next_report {
                let total = total.as_deref().unwrap_or_default();
                progress(&format!("downloading {path}: {}{total} MiB", received >> 20));
                next_report += 10 << 20;
            }
            received += chunk.len();
            digest.update(&chunk);
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        Ok(hex::encode(digest.finalize()))
    }
}

impl CondaSettings {
    fn channel_url(&self) -> Option<String> {
        let mirrored = || self.mirrored_channels.as_ref()?.get(NAME)?.first().cloned();
        let custom = || self.custom_channels.as_ref()?.get(NAME).map(|base| under(base));
        mirrored().or_else(custom).or_else(|| self.channel_alias.as_deref().map(under))
    }

    fn https_proxy(&self) -> Option<&str> {
        self.proxy_servers.as_ref()?.get("https")?.as_deref()
    }

    fn ca_bundle(&self) -> Option<PathBuf> {
        self.ssl_verify.as_ref()?.as_str().map(PathBuf::from)
    }
}

/// The weightiest first.
fn conda_settings() -> Result<Vec<CondaSettings>> {
    let at_home = [".mambarc", ".condarc", ".conda/.condarc", ".config/conda/.condarc"]
        .map(|file| env::home_dir().map(|home| home.join(file)));
    let named = ["MAMBARC", "CONDARC"].map(path_in);
    let files = named.into_iter().chain(at_home).flatten().chain(["/etc/conda/.condarc".into()]);
    let mut settings = Vec::new();
    for file in files {
        let Ok(text) = fs::read_to_string(&file) else { continue };
        // The parser's message would quote the file, which may hold a password.
        let parsed = serde_saphyr::from_str::<Option<CondaSettings>>(&text).ok();
        settings.extend(parsed.with_context(|| {
            format!("{} is not valid; check it with `conda config --show`", file.display())
        })?);
    }
    Ok(settings)
}

fn default_url() -> String {
    under(ChannelConfig::default_with_root_dir(PathBuf::new()).channel_alias.as_str())
}

fn under(base: &str) -> String {
    format!("{}/{NAME}", base.trim_end_matches('/'))
}

fn certificates(bundle: &Path) -> Result<Vec<reqwest::Certificate>> {
    Ok(reqwest::Certificate::from_pem_bundle(&fs::read(bundle)?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_name_a_mirror_leads_to_the_channel() {
        for text in [
            "channel_alias: https://mirror.test/conda/",
            "custom_channels: {conda-forge: https://mirror.test/conda}\nchannel_alias: https://other.test",
            "mirrored_channels: {conda-forge: [https://mirror.test/conda/conda-forge]}\nssl_verify: false",
        ] {
            let settings: CondaSettings = serde_saphyr::from_str(text).unwrap();
            assert_eq!(settings.channel_url().unwrap(), "https://mirror.test/conda/conda-forge");
        }
    }
}
