//! Which workspace is meant, and the credentials that were configured for it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;

use crate::config::files::{Disk, Files};
use crate::syntax::Node;

type Settings = BTreeMap<String, String>;

const KEYS: [&str; 6] =
    ["host", "token", "client_id", "client_secret", "auth_type", "token_audience"];

/// It has no `Debug`, so that it cannot be printed by mistake.
pub enum Method {
    Token(String),
    MachineToMachine {
        id: String,
        secret: String,
    },
    GitHub {
        id: String,
        url: String,
        request_token: String,
        audience: Option<String>,
    },
    /// A browser login that the official CLI holds.
    OfficialCli {
        profile: Option<String>,
    },
}

pub struct Credentials {
    pub host: String,
    pub method: Method,
}

/// The scheme, name and port, with nothing after them.
fn origin(host: &str) -> Result<String> {
    let url =
        Url::parse(&if host.contains("://") { host.into() } else { format!("https://{host}") })
            .ok()
            .filter(|_| !host.contains("${"));
    Ok(url
        .with_context(|| format!("`{host}` is not the address of a workspace"))?
        .origin()
        .ascii_serialization())
}

fn variable<'a>(environment: &'a Settings, name: &str) -> Option<&'a str> {
    environment.get(name).map(String::as_str).filter(|value| !value.is_empty())
}

fn profile_name<'a>(
    tree: &'a Node,
    flag: Option<&'a str>,
    environment: &'a Settings,
) -> Option<&'a str> {
    flag.or(variable(environment, "DATABRICKS_CONFIG_PROFILE")).or(tree.str_at("workspace.profile"))
}

/// The one that is used when nothing else names a workspace.
fn default_profile(tree: &Node, environment: &Settings) -> Result<Option<String>> {
    if tree.at("workspace.host").is_some() || variable(environment, "DATABRICKS_HOST").is_some() {
        return Ok(None);
    }
    let profiles = profiles(environment)?;
    let chosen = profiles.get("__settings__").and_then(|it| it.get("default_profile"));
    let has_host = profiles.get("DEFAULT").is_some_and(|it| it.contains_key("host"));
    Ok(chosen.cloned().or(has_host.then(|| "DEFAULT".into())))
}

/// Whether the target, a profile or `DATABRICKS_HOST` names a workspace.
pub fn names_workspace(tree: &Node, profile: Option<&str>, environment: &Settings) -> Result<bool> {
    Ok(tree.at("workspace.host").is_some()
        || variable(environment, "DATABRICKS_HOST").is_some()
        || profile_name(tree, profile, environment).is_some()
        || default_profile(tree, environment)?.is_some())
}

fn profiles(environment: &Settings) -> Result<BTreeMap<String, Settings>> {
    let usual = || Some(PathBuf::from(variable(environment, "HOME")?).join(".databrickscfg"));
    let text = variable(environment, "DATABRICKS_CONFIG_FILE")
        .map(PathBuf::from)
        .or_else(usual)
        .and_then(|path| Disk.text(&path));
    // The parser takes a comment only at the very start of a line.
    let text = text.unwrap_or_default().lines().map(str::trim_start).collect::<Vec<_>>().join("\n");
    let file = ini::Ini::load_from_str_noescape(&text)
        .map_err(|error| anyhow::anyhow!("`.databrickscfg` is not valid at line {}", error.line))?;
    let section = |(name, keys): (Option<&str>, &ini::Properties)| {
        let set = keys.iter().filter(|(_, value)| !value.is_empty());
        Some((name?.into(), set.map(|(key, value)| (key.to_lowercase(), value.into())).collect()))
    };
    Ok(file.iter().filter_map(section).collect())
}

impl Credentials {
    /// A named profile stands alone. Otherwise the environment comes first, and then the one profile for the host.
    pub fn find(
        tree: &Node,
        profile_flag: Option<&str>,
        environment: &Settings,
    ) -> Result<Credentials> {
        let from_environment = KEYS.iter().filter_map(|key| {
            Some((
                key.to_string(),
                variable(environment, &format!("DATABRICKS_{}", key.to_uppercase()))?.into(),
            ))
        });
        let mut profile = match profile_name(tree, profile_flag, environment) {
            Some(name) => Some(name.into()),
            None => default_profile(tree, environment)?,
        };
        let mut settings: Settings = match &profile {
            Some(name) => profiles(environment)?
                .remove(name)
                .with_context(|| format!("`.databrickscfg` has no profile `{name}`"))?,
            None => from_environment.collect(),
        };
        let (wanted, given) = (
            tree.str_at("workspace.host").map(origin).transpose()?,
            settings.get("host").map(|it| origin(it)).transpose()?,
        );
        if let (Some(wanted), Some(given)) = (&wanted, &given) {
            ensure!(
                wanted == given,
                "the target is for {wanted}, but the credentials are for {given}"
            );
        }
        let host = wanted
            .or(given)
            .context("no workspace is named; set `workspace.host`, DATABRICKS_HOST or a profile")?;
        if profile.is_none()
            && !["token", "client_id", "auth_type"].iter().any(|key| settings.contains_key(*key))
        {
            let mut matching = profiles(environment)?;
            matching.retain(|_, keys| {
                keys.get("host").and_then(|it| origin(it).ok()).as_ref() == Some(&host)
            });
            ensure!(
                matching.len() <= 1,
                "several profiles are for {host}; choose one with `--profile`"
            );
            (profile, settings) =
                matching.pop_first().map_or((None, settings), |(name, keys)| (Some(name), keys));
        }
        let setting = |key: &str| {
            settings
                .get(key)
                .map(String::as_str)
                .or(tree.get("workspace").and_then(|it| it.str_at(key)))
                .map(String::from)
        };
        let github = variable(environment, "ACTIONS_ID_TOKEN_REQUEST_URL")
            .zip(variable(environment, "ACTIONS_ID_TOKEN_REQUEST_TOKEN"));
        let method = match (
            setting("auth_type").as_deref(),
            setting("token"),
            setting("client_id"),
            setting("client_secret"),
            github,
        ) {
            (None, Some(_), _, Some(_), _) => {
                bail!("both a token and a client secret are set; DATABRICKS_AUTH_TYPE chooses one")
            }
            (None | Some("pat"), Some(token), ..) => Method::Token(token),
            (None | Some("oauth-m2m"), _, Some(id), Some(secret), _) => {
                Method::MachineToMachine { id, secret }
            }
            (None | Some("github-oidc"), _, Some(id), _, Some((url, token))) => Method::GitHub {
                id,
                url: url.into(),
                request_token: token.into(),
                audience: setting("token_audience"),
            },
            (Some("databricks-cli"), ..) => Method::OfficialCli { profile },
            (Some(other @ ("pat" | "oauth-m2m" | "github-oidc")), ..) => {
                bail!("the credentials for `{other}` are incomplete")
            }
            (Some(other), ..) => {
                bail!(
                    "`{other}` logins are not supported; use a token, OAuth or `databricks auth login`"
                )
            }
            (None, ..) => bail!(
                "there are no credentials for {host}; set DATABRICKS_TOKEN, or a client id and secret, or use a profile (`--local` acts on the embedded engine)"
            ),
        };
        Ok(Credentials { host, method })
    }
}
