//! Who may call. The server runs uploaded code, so every route but health, sign-in and the signed webhook needs the token.

use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use axum::extract::Request;
use axum::http::Method;
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use subtle::ConstantTimeEq;

use super::exchange::{header, refuse};

pub struct Access {
    token: String,
    pub(super) webhook_secret: Option<String>,
    address: SocketAddr,
    /// The address for links, with no slash at its end.
    pub url: String,
}

/// The token that is kept in the state folder, made on first use.
pub fn stored_token(state: &Path) -> Result<String> {
    let path = state.join("server-token");
    if let Some(known) = std::fs::read_to_string(&path).ok().filter(|it| !it.trim().is_empty()) {
        return Ok(known.trim().into());
    }
    let token = [(); 2].map(|()| uuid::Uuid::new_v4().simple().to_string()).concat();
    let file =
        std::fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(&path);
    file.and_then(|mut file| file.write_all(token.as_bytes()))
        .with_context(|| format!("cannot write `{}`", path.display()))?;
    Ok(token)
}

pub(super) fn signature(key: &str, message: &[u8]) -> String {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes())
        .map(|mac| mac.chain_update(message).finalize().into_bytes());
    mac.into_iter().flatten().map(|byte| format!("{byte:02x}")).collect()
}

pub(super) fn is_same(given: &str, known: &str) -> bool {
    given.as_bytes().ct_eq(known.as_bytes()).into()
}

fn host_name(authority: &str) -> Option<String> {
    Some(reqwest::Url::parse(authority).ok()?.host_str()?.trim_matches(['[', ']']).into())
}

impl Access {
    pub fn new(
        token: String,
        webhook_secret: Option<String>,
        address: SocketAddr,
        url: Option<&str>,
    ) -> Result<Access> {
        let own = if address.ip().is_unspecified() {
            format!("http://localhost:{}", address.port())
        } else {
            format!("http://{address}")
        };
        let url = url.map_or(own, |it| it.trim_end_matches('/').into());
        ensure!(
            url.starts_with("http") && host_name(&url).is_some(),
            "`serve.url` must be an address such as `https://jobs.example.com`"
        );
        Ok(Access { token, webhook_secret, address, url })
    }

    pub(super) fn is_token(&self, given: &str) -> bool {
        is_same(given.trim(), &self.token)
    }

    /// Every port of a host gets the same cookies, so this one is not the token, and opens only the dashboard.
    fn session(&self) -> String {
        format!("bundle-{}={}", self.address.port(), signature(&self.token, b"dashboard"))
    }

    pub(super) fn cookie(&self) -> String {
        format!(
            "{}; Path=/; Max-Age=2592000; HttpOnly; SameSite=Lax{}",
            self.session(),
            if self.url.starts_with("https") { "; Secure" } else { "" }
        )
    }

    /// A name that is not ours may have been pointed at this machine by a hostile page.
    fn is_own_host(&self, host: &str) -> bool {
        host_name(&format!("http://{host}")).is_some_and(|name| {
            name == "localhost"
                || name.parse::<IpAddr>().is_ok()
                || Some(name) == host_name(&self.url)
        })
    }

    pub(super) fn admit(&self, request: &Request) -> Result<()> {
        let (path, get) = (request.uri().path(), |name| header(request.headers(), name));
        let password = |encoded: &str| {
            Some(
                String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?)
                    .ok()?
                    .split_once(':')?
                    .1
                    .to_string(),
            )
        };
        let has_token = get("authorization").split_once(' ').is_some_and(|(scheme, rest)| {
            match scheme.to_lowercase().as_str() {
                "bearer" => self.is_token(rest),
                "basic" => password(rest).is_some_and(|it| self.is_token(&it)),
                _ => false,
            }
        });
        let is_open = matches!(path, "/health" | "/webhooks/git" | "/auth/token")
            || path.starts_with("/.well-known/");
        // A server on a network is called by names that it cannot know.
        let needs_own_host = self.address.ip().is_loopback() || !(has_token || is_open);
        ensure!(
            !needs_own_host || self.is_own_host(get("host")),
            refuse(
                403,
                "PERMISSION_DENIED",
                "This is not the server's name; `serve.url` in `bundle.toml` gives it one."
            )
        );
        let origin = get("origin");
        let is_same_site = origin.split_once("://").is_some_and(|(_, host)| host == get("host"))
            || origin == self.url;
        let may_act = matches!(*request.method(), Method::GET | Method::HEAD)
            || is_same_site
            || (origin.is_empty() && (has_token || is_open || path == "/login"));
        let has_session = !path.trim_start_matches('/').starts_with("api/")
            && get("cookie").split(';').any(|it| is_same(it.trim(), &self.session()));
        let is_known =
            has_token || has_session || is_open || path == "/login" || path.starts_with("/assets/");
        ensure!(
            is_known,
            refuse(401, "UNAUTHENTICATED", "The server's token is missing or wrong.")
        );
        ensure!(may_act, refuse(403, "PERMISSION_DENIED", "The request comes from another site."));
        Ok(())
    }
}
