//! Turns credentials into an access token.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::Value as Json;

use super::credentials::{Credentials, Method};

/// A token is renewed this long before it expires.
const MARGIN: u64 = 40;

pub(super) struct Token {
    pub text: String,
    pub renew_at: Option<Instant>,
}

fn reply(request: RequestBuilder) -> Result<Json> {
    let response = request.send().map_err(reqwest::Error::without_url)?;
    let status = response.status();
    let body: Json = response.json().unwrap_or_default();
    ensure!(
        status.is_success(),
        "{status}: {}",
        body["error"].as_str().unwrap_or("no reason given")
    );
    Ok(body)
}

pub(super) fn fetch(http: &Client, Credentials { host, method }: &Credentials) -> Result<Token> {
    // A workspace's own endpoint, rather than one from a discovery document, so that a secret goes to no other host.
    let endpoint = format!("{host}/oidc/v1/token");
    let granted = match method {
        Method::Token(text) => return Ok(Token { text: text.trim().into(), renew_at: None }),
        Method::MachineToMachine { id, secret } => reply(
            http.post(endpoint)
                .basic_auth(id, Some(secret))
                .form(&[("grant_type", "client_credentials"), ("scope", "all-apis")]),
        )?,
        Method::GitHub { id, url, request_token, audience } => {
            let asked = http
                .get(url)
                .query(&[("audience", audience.as_ref().unwrap_or(&endpoint))])
                .bearer_auth(request_token);
            let identity = reply(asked)
                .context("GitHub gave no identity token; the workflow needs `id-token: write`")?;
            reply(http.post(endpoint).form(&[
                ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
                ("subject_token", identity["value"].as_str().unwrap_or_default()),
                ("subject_token_type", "urn:ietf:params:oauth:token-type:jwt"),
                ("client_id", id),
                ("scope", "all-apis"),
            ]))?
        }
        Method::OfficialCli { profile } => {
            let chosen = profile.as_ref().map_or(["--host", host], |name| ["--profile", name]);
            let output = Command::new("databricks")
                .args(["auth", "token"])
                .args(chosen)
                .output()
                .context("cannot run `databricks`")?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
            serde_json::from_slice(&output.stdout)
                .ok()
                .context("`databricks auth token` printed no token")?
        }
    };
    let lifetime = Duration::from_secs(
        granted["expires_in"].as_u64().unwrap_or(300).saturating_sub(MARGIN).min(86_400),
    );
    Ok(Token {
        text: granted["access_token"].as_str().context("the reply holds no token")?.into(),
        renew_at: Some(Instant::now() + lifetime),
    })
}
