//! Looks for files in S3, Azure or Google Cloud Storage.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::TryStreamExt;
use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};

use super::listing::{Listing, MOST_FILES, is_hidden};
use super::local_files::{OPTIONS, dialect};
use crate::config::glob::has_wildcard;

/// Uses only the settings that tasks get. With no credential among them, requests go unsigned, so that the client never
/// asks a metadata service for this machine's identity.
fn connect(
    bucket_url: &str,
    variables: &BTreeMap<String, OsString>,
) -> Result<Box<dyn ObjectStore>> {
    let settings = |family: &'static str| {
        let given = variables
            .iter()
            .filter(move |(name, value)| name.starts_with(family) && *value != "/dev/null");
        given.filter_map(|(name, value)| Some((name.to_lowercase(), value.to_str()?)))
    };
    let lacks = |family, words: &[&str]| {
        !settings(family).any(|(name, _)| words.iter().any(|word| name.contains(word)))
    };
    // The sensor checks again by itself.
    let retry = RetryConfig {
        max_retries: 2,
        retry_timeout: Duration::from_secs(30),
        ..RetryConfig::default()
    };
    macro_rules! build {
        ($builder:ty, $family:literal, $credentials:expr) => {{
            let known =
                settings($family).filter_map(|(name, value)| Some((name.parse().ok()?, value)));
            let builder = <$builder>::new()
                .with_url(bucket_url)
                .with_retry(retry)
                .with_skip_signature(lacks($family, &$credentials));
            Box::new(
                known
                    .fold(builder, |builder, (key, value)| builder.with_config(key, value))
                    .build()?,
            )
        }};
    }
    Ok(match bucket_url.split(':').next().unwrap_or_default() {
        "s3" | "s3a" => {
            build!(AmazonS3Builder, "AWS_", ["access_key", "web_identity", "container_credentials"])
        }
        "abfs" | "abfss" | "az" => {
            build!(
                MicrosoftAzureBuilder,
                "AZURE_",
                ["_key", "secret", "sas", "storage_token", "federated", "use_"]
            )
        }
        "gs" => build!(GoogleCloudStorageBuilder, "GOOGLE_", ["service_account", "credentials"]),
        other => bail!("`{other}://` is not a kind of storage that a sensor can watch"),
    })
}

pub(super) fn find(
    url: &str,
    variables: &BTreeMap<String, OsString>,
    recursive: bool,
    accept: &dyn Fn(&str) -> bool,
) -> Result<Option<String>> {
    let (bucket_url, pattern) = split(url);
    let fixed: Vec<&str> = pattern.split('/').take_while(|name| !has_wildcard(name)).collect();
    let (prefix, matcher) =
        (Path::parse(fixed.join("/"))?, glob::Pattern::new(&dialect(pattern, recursive))?);
    let is_match = |key: &str| {
        pattern.is_empty()
            || std::path::Path::new(key)
                .ancestors()
                .any(|it| matcher.matches_path_with(it, OPTIONS))
    };
    let search = async {
        let store = connect(bucket_url, variables)?;
        if !has_wildcard(pattern) && !pattern.is_empty() && !url.ends_with('/') && accept(pattern) {
            match store.head(&prefix).await {
                Ok(_) => return Ok(Some(pattern.into())),
                Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        let mut listing = store.list(Some(&prefix));
        while let Some(object) = listing.try_next().await? {
            let key = object.location.as_ref();
            if is_match(key) && accept(key) && is_file(&*store, &object).await {
                return Ok(Some(key.into()));
            }
        }
        anyhow::Ok(None)
    };
    wait_for(url, search)
}

pub(super) fn list(url: &str, variables: &BTreeMap<String, OsString>) -> Result<Listing> {
    let (bucket_url, folder) = split(url);
    wait_for(url, async {
        let (store, mut listing) = (connect(bucket_url, variables)?, Listing::new());
        let mut objects = store.list(Some(&Path::parse(folder)?));
        while let Some(object) = objects.try_next().await?.filter(|_| listing.len() <= MOST_FILES) {
            let name = object
                .location
                .as_ref()
                .strip_prefix(folder)
                .unwrap_or_default()
                .trim_start_matches('/');
            if !is_hidden(name) && is_file(&*store, &object).await {
                listing.insert(
                    name.into(),
                    (object.size as i64, object.last_modified.timestamp_millis()),
                );
            }
        }
        Ok(listing)
    })
}

/// Consoles mark a folder with an empty object whose name ends in a slash, which the client drops.
async fn is_file(store: &dyn ObjectStore, object: &object_store::ObjectMeta) -> bool {
    object.size > 0 || store.head(&object.location).await.is_ok()
}

/// The bucket's URL, and the path in it.
fn split(url: &str) -> (&str, &str) {
    let after_scheme = url.find("://").map_or(0, |at| at + 3);
    let (bucket_url, path) =
        url.split_at(url[after_scheme..].find('/').map_or(url.len(), |at| after_scheme + at));
    (bucket_url, path.trim_matches('/'))
}

fn wait_for<T>(url: &str, listing: impl Future<Output = Result<T>>) -> Result<T> {
    let listed =
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(listing);
    listed.map_err(|error| anyhow::anyhow!("{error}")).with_context(|| {
        format!("cannot list `{url}` (credentials come from `run.pass_env` in `bundle.toml`)")
    })
}
