//! Requests to one repository of a registry: its login, and its limit on pulls.
//!
//! `oci_client` drops a refusal's headers, and with them the time that the registry asks us to wait.

use std::{env, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use backon::{BackoffBuilder, ExponentialBuilder};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use oci_client::Reference;
use reqwest::{
    Client, RequestBuilder, Response, StatusCode, Url,
    header::{ACCEPT, RETRY_AFTER, WWW_AUTHENTICATE},
};
use serde::Deserialize;
use tokio::sync::Mutex;

pub const USERNAME_VARIABLE: &str = "PLUMBLINE_MIRROR_USERNAME";
pub const PASSWORD_VARIABLE: &str = "PLUMBLINE_MIRROR_PASSWORD";
const SILENCE_LIMIT: Duration = Duration::from_secs(60);
const RETRIES: usize = 7;
const LONGEST_PAUSE: Duration = Duration::from_mins(5);

pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

#[derive(Clone)]
pub struct Login {
    username: String,
    password: String,
}

impl Login {
    pub fn of_mirror() -> Option<Self> {
        let username = env::var(USERNAME_VARIABLE).ok()?;
        Some(Self { username, password: env::var(PASSWORD_VARIABLE).ok()? })
    }
}

enum Credential {
    None,
    Login,
    Token(String),
}

/// Registries use either name, or both.
#[derive(Deserialize)]
struct Grant {
    token: Option<String>,
    access_token: Option<String>,
}

pub struct Session<'a> {
    client: Client,
    base: String,
    scope: String,
    login: Option<Login>,
    credential: Mutex<Credential>,
    progress: Progress<'a>,
}

impl<'a> Session<'a> {
    pub fn new(
        reference: &Reference,
        has_tls: bool,
        login: Option<Login>,
        progress: Progress<'a>,
    ) -> Result<Self> {
        let client = Client::builder().user_agent("plumbline").connect_timeout(SILENCE_LIMIT);
        let scheme = if has_tls { "https" } else { "http" };
        let (host, repository) = (reference.resolve_registry(), reference.repository());
        Ok(Self {
            client: client.read_timeout(SILENCE_LIMIT).build()?,
            base: format!("{scheme}://{host}/v2/{repository}"),
            scope: format!("repository:{repository}:pull"),
            login,
            credential: Mutex::new(Credential::None),
            progress,
        })
    }

    /// `path` is such as `manifests/1.14.0`.
    pub async fn get(&self, path: &str, accept: &str) -> Result<Response> {
        let request = |credential: &Credential| {
            let request = self.client.get(format!("{}/{path}", self.base)).header(ACCEPT, accept);
            match credential {
                Credential::None => request,
                Credential::Login => self.with_login(request),
                Credential::Token(token) => request.bearer_auth(token),
            }
        };
        let mut credential = self.credential.lock().await;
        let mut response = self.send(request(&credential)).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            *credential = self.answer_challenge(&response).await?;
            response = self.send(request(&credential)).await?;
        }
        accepted(response)
    }

    fn with_login(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.login {
            Some(Login { username, password }) => request.basic_auth(username, Some(password)),
            None => request,
        }
    }

    async fn answer_challenge(&self, refusal: &Response) -> Result<Credential> {
        let Some(mut url) = token_url(refusal) else { return Ok(Credential::Login) };
        url.query_pairs_mut().append_pair("scope", &self.scope);
        let response = accepted(self.send(self.with_login(self.client.get(url))).await?)?;
        let grant = response.json().await.ok();
        let token = grant.and_then(|Grant { token, access_token }| token.or(access_token));
        token.map(Credential::Token).context("the registry's login gave no token")
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let mut pauses = ExponentialBuilder::new().with_jitter().with_max_times(RETRIES).build();
        loop {
            let attempt = request.try_clone().context("the registry's address is not valid")?;
            let response = attempt.send().await.map_err(unreachable)?;
            let status = response.status();
            let is_passing = matches!(status.as_u16(), 429 | 502..=504);
            let Some(usual) = pauses.next().filter(|_| is_passing) else { return Ok(response) };
            let pause = retry_after(&response).unwrap_or(usual);
            let seconds = pause.as_secs_f64().ceil();
            if pause > LONGEST_PAUSE {
                bail!(
                    "the registry answers {status}, and asks to wait {seconds} s; come back then, \
                     or name another with --mirror"
                );
            }
            (self.progress)(&format!("The registry answers {status}; trying again in {seconds} s"));
            tokio::time::sleep(pause).await;
        }
    }
}

/// Absent if the registry takes the login itself.
fn token_url(refusal: &Response) -> Option<Url> {
    let headers = refusal.headers().get_all(WWW_AUTHENTICATE).iter();
    let challenges = headers.filter_map(|it| http_auth::parse_challenges(it.to_str().ok()?).ok());
    let bearer = challenges.flatten().find(|it| it.scheme.eq_ignore_ascii_case("Bearer"))?;
    let parameter = |name| {
        let (_, value) = bearer.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value.to_unescaped())
    };
    Url::parse_with_params(&parameter("realm")?, parameter("service").map(|it| ("service", it)))
        .ok()
}

/// The header holds seconds or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let time = DateTimeParser::new().parse_timestamp(text).ok()?;
        time.duration_since(Timestamp::now()).try_into().ok()
    })
}

fn accepted(response: Response) -> Result<Response> {
    match response.status() {
        StatusCode::OK => Ok(response),
        StatusCode::NOT_FOUND => bail!("the registry has no such release; check the version"),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => bail!(
            "the registry refused the login; for a mirror, set {USERNAME_VARIABLE} and \
             {PASSWORD_VARIABLE}"
        ),
        status => bail!("the registry answers {status}; try later, or name another with --mirror"),
    }
}

/// The address of a blob can be a signed one, so it is left out.
pub fn unreachable(error: reqwest::Error) -> anyhow::Error {
    anyhow!(error.without_url()).context(
        "the registry cannot be reached; --mirror names another, and --karpenter DIR needs none",
    )
}
