//! One HTTP call: its token, its time limit, its errors, and its retries where they are safe.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde_json::Value as Json;

use super::credentials::Credentials;
use super::tokens::{self, Token};
use crate::workspace::Uncertain;

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// A rate limit is waited out for this long. Other faults get a few tries.
const PATIENCE: Duration = Duration::from_secs(300);
const TRIES: u32 = 5;

/// What a workspace answered, when it refused.
#[derive(Debug)]
pub(super) struct Refusal {
    status: u16,
    code: String,
    message: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:.500} ({})", self.message, format!("{} {}", self.status, self.code).trim())
    }
}

impl std::error::Error for Refusal {}

pub(super) fn is_missing(error: &anyhow::Error) -> bool {
    // The Jobs API answers 400 for an unknown job.
    let says_so = |it: &Refusal| {
        it.code == "INVALID_PARAMETER_VALUE"
            && it.message.trim_end_matches('.').ends_with("does not exist")
    };
    error.downcast_ref::<Refusal>().is_some_and(|it| {
        (it.status == 404 && it.code != "ENDPOINT_NOT_FOUND")
            || it.code.ends_with("DOES_NOT_EXIST")
            || says_so(it)
    })
}

pub(super) fn is_taken(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<Refusal>()
        .is_some_and(|it| it.status == 409 || it.code.ends_with("ALREADY_EXISTS"))
}

pub(super) fn is_not_empty(error: &anyhow::Error) -> bool {
    error.downcast_ref::<Refusal>().is_some_and(|it| it.code == "DIRECTORY_NOT_EMPTY")
}

pub(super) fn unless_missing<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| if is_missing(&error) { Ok(None) } else { Err(error) })
}

/// Whether a call may be sent again when it is not known to have failed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeat {
    Safe,
    Unsafe,
}

pub(super) struct Client {
    pub credentials: Credentials,
    http: reqwest::blocking::Client,
    token: Mutex<Option<Token>>,
}

impl Client {
    pub fn new(credentials: Credentials) -> Result<Client> {
        // A redirect could take a token, or a body that holds a secret, to another host.
        let http = reqwest::blocking::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(TIME_LIMIT);
        Ok(Client {
            credentials,
            http: http.user_agent(concat!("bundlec/", env!("CARGO_PKG_VERSION"))).build()?,
            token: Mutex::default(),
        })
    }

    fn token(&self) -> Result<String> {
        let mut known = crate::lock(&self.token);
        known.take_if(|token| token.renew_at.is_some_and(|time| time <= Instant::now()));
        match &*known {
            Some(token) => Ok(token.text.clone()),
            None => {
                let token = tokens::fetch(&self.http, &self.credentials)
                    .with_context(|| format!("cannot log in to {}", self.credentials.host))?;
                Ok(known.insert(token).text.clone())
            }
        }
    }

    /// `path` follows `/api/`.
    pub fn call(
        &self,
        method: Method,
        path: &str,
        repeat: Repeat,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Vec<u8>> {
        let (start, mut tries) = (Instant::now(), 0);
        loop {
            tries += 1;
            let request = fill(
                self.http
                    .request(method.clone(), format!("{}/api/{path}", self.credentials.host))
                    .bearer_auth(self.token()?),
            );
            let answer = request.send().and_then(|response| {
                let wait = response
                    .headers()
                    .get("retry-after")
                    .and_then(|it| it.to_str().ok()?.parse().ok());
                Ok((response.status().as_u16(), wait, response.bytes()?))
            });
            let (error, may_have_acted) = match answer {
                Ok((200..300, _, body)) => return Ok(body.into()),
                Ok((status, wait, body)) => {
                    let wait = Duration::from_secs(wait.unwrap_or(1));
                    if (status == 429 || (status == 503 && repeat == Repeat::Safe))
                        && start.elapsed().saturating_add(wait) < PATIENCE
                    {
                        std::thread::sleep(
                            wait + Duration::from_millis(20 * u64::from(tries.min(50))),
                        );
                        continue;
                    }
                    let error = anyhow::Error::from(refusal(status, &body));
                    if status < 500 {
                        return Err(error);
                    }
                    (error, true)
                }
                Err(error) => {
                    let may_have_acted = !error.is_connect();
                    (
                        anyhow::Error::from(error.without_url())
                            .context(format!("no answer from {}", self.credentials.host)),
                        may_have_acted,
                    )
                }
            };
            if may_have_acted && repeat == Repeat::Unsafe {
                return Err(error.context(Uncertain));
            }
            if tries >= TRIES {
                return Err(error);
            }
            std::thread::sleep(Duration::from_millis(50 << tries));
        }
    }

    pub fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Json> {
        parse(&self.call(Method::GET, path, Repeat::Safe, |request| request.query(query))?)
    }

    pub fn send(&self, method: Method, path: &str, repeat: Repeat, body: &Json) -> Result<Json> {
        parse(&self.call(method, path, repeat, |request| request.json(body))?)
    }

    /// Every page of an answer as one, with the lists of each page, and of its `settings`, joined.
    pub fn get_all(&self, path: &str, query: &[(&str, &str)]) -> Result<Json> {
        let mut whole = self.get(path, query)?;
        let mut token = whole["next_page_token"].clone();
        while let Some(asked) = token.as_str().filter(|token| !token.is_empty()) {
            let page = self.get(path, &[query, &[("page_token", asked)]].concat())?;
            anyhow::ensure!(
                page["next_page_token"] != token,
                "the workspace sends the same page again and again"
            );
            token = page["next_page_token"].clone();
            append(&mut whole, page);
        }
        Ok(whole)
    }
}

fn append(whole: &mut Json, page: Json) {
    for (name, value) in page.as_object().into_iter().flatten() {
        match (&mut whole[name], value) {
            (Json::Array(items), Json::Array(more)) => items.extend(more.iter().cloned()),
            (settings @ Json::Object(_), Json::Object(_)) if name == "settings" => {
                append(settings, value.clone())
            }
            (absent @ Json::Null, _) => *absent = value.clone(),
            _ => {}
        }
    }
}

fn parse(body: &[u8]) -> Result<Json> {
    let json = if body.is_empty() {
        serde_json::json!({})
    } else {
        serde_json::from_slice(body).unwrap_or_default()
    };
    Some(json)
        .filter(Json::is_object)
        .context("the answer is not a JSON object; is the host a workspace?")
}

fn refusal(status: u16, body: &[u8]) -> Refusal {
    let json: Json = serde_json::from_slice(body).unwrap_or_default();
    let message = ["message", "detail", "error_description"]
        .iter()
        .find_map(|field| json[field].as_str())
        .unwrap_or("the workspace refused");
    Refusal {
        status,
        code: json["error_code"].as_str().unwrap_or_default().into(),
        message: message.into(),
    }
}
