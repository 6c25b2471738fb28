//! The environment that tasks get. It holds no credentials, so that a local run cannot reach production by accident.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

const ALLOWED: &str = "PATH HOME USER LOGNAME SHELL TMPDIR TERM TZ LANG LANGUAGE LC_* NO_COLOR JAVA_HOME VIRTUAL_ENV \
    CONDA_PREFIX PYENV_* LD_LIBRARY_PATH DYLD_LIBRARY_PATH SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE \
    HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy";

/// Tools find their credentials under `HOME` unless these point elsewhere. Each goes with the start of the variables
/// that, once passed on, show that the user wants that tool to work.
const EMPTY_FILES: [(&str, &str); 5] = [
    ("DATABRICKS_CONFIG_FILE", "DATABRICKS_"),
    ("AWS_CONFIG_FILE", "AWS_"),
    ("AWS_SHARED_CREDENTIALS_FILE", "AWS_"),
    ("BOTO_CONFIG", "AWS_"),
    ("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_"),
];
const EMPTY_FOLDERS: [(&str, &str); 2] =
    [("AZURE_CONFIG_DIR", "AZURE_"), ("CLOUDSDK_CONFIG", "GOOGLE_")];
const FIXED: [(&str, &str); 9] = [
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("NO_GCE_CHECK", "true"),
    ("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential"),
    ("DO_NOT_TRACK", "1"),
    ("DBT_SEND_ANONYMOUS_USAGE_STATS", "false"),
    ("MLFLOW_DISABLE_TELEMETRY", "true"),
    ("SPARK_LOCAL_IP", "127.0.0.1"),
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONUTF8", "1"),
];

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

pub(super) fn for_tasks(
    environment: &BTreeMap<String, String>,
    passed: &[String],
    empty_folder: &Path,
) -> BTreeMap<String, OsString> {
    // Only a wildcard for the whole family opens a tool's own files; one named variable does not.
    let is_guarded = |(name, family): &&(&str, &str)| {
        !passed.iter().any(|it| matches(it, name) || matches(it, family))
    };
    let files =
        EMPTY_FILES.iter().filter(is_guarded).map(|(name, _)| (*name, OsString::from("/dev/null")));
    let folders =
        EMPTY_FOLDERS.iter().filter(is_guarded).map(|(name, _)| (*name, empty_folder.into()));
    let fixed = FIXED.iter().filter(|(name, _)| {
        !passed.iter().any(|it| name.starts_with("AZURE_") && matches(it, name))
    });
    let guards = files.chain(folders).chain(fixed.map(|(name, value)| (*name, value.into())));
    let patterns = || ALLOWED.split_whitespace().chain(passed.iter().map(String::as_str));
    let allowed = environment.iter().filter(|(name, _)| {
        !name.starts_with("BUNDLE_SECRET_") && patterns().any(|it| matches(it, name))
    });
    guards
        .chain(allowed.map(|(name, value)| (name.as_str(), value.into())))
        .map(|(name, value)| (name.into(), value))
        .collect()
}
