use super::Workspace;
use crate::support::Scratch;
use crate::support::servers::Server;

#[test]
fn each_way_of_logging_in() {
    let workspace = Workspace::start();
    let host = workspace.host();
    let bundle = || Scratch::fixture("deployed").env("DATABRICKS_CONFIG_FILE", "profiles");
    let robot = || bundle().env("DATABRICKS_HOST", &host).env("DATABRICKS_CLIENT_ID", "robot");
    robot().env("DATABRICKS_CLIENT_SECRET", "good-secret").bundle("plan").expect(0);
    let refused = robot()
        .env("DATABRICKS_CLIENT_SECRET", "bad-secret")
        .bundle("plan")
        .expect(1)
        .says("invalid_client");
    assert!(!refused.stderr.contains("bad-secret"));
    let in_github = robot().env("ACTIONS_ID_TOKEN_REQUEST_URL", &format!("{host}/github?v=2"));
    in_github.env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "runner").bundle("plan").expect(0);

    let profiles = format!(
        "\u{feff}; mine\r\n[work]\r\nHost = {host}/?o=1 # dev\r\n  ; note\r\ntoken = good-token ; until May\r\nclient_secret =\r\n"
    );
    bundle().file("profiles", &profiles).bundle("plan -p work").expect(0).says(&host);
    bundle().file("profiles", &profiles).env("DATABRICKS_HOST", &host).bundle("plan").expect(0);
    bundle().file("profiles", &profiles).bundle("plan -p play").expect(1).says("no profile `play`");

    let browser =
        bundle().file("profiles", format!("[me]\nhost = {host}\nauth_type = databricks-cli"));
    browser.write(
        "bin/databricks",
        "#!/bin/sh\n[ \"$*\" = 'auth token --profile me' ] && echo '{\"access_token\": \"good-token\"}'",
    );
    browser.shell("chmod +x bin/databricks; PATH=\"$PWD/bin:$PATH\" bundle plan -p me").expect(0);
}

#[test]
fn credentials_go_only_to_their_own_host() {
    let (own, other) = (Workspace::start(), Workspace::start());
    let bundle = own.checkout().env("DATABRICKS_CONFIG_FILE", "none");
    bundle.replace(
        "databricks.yml",
        "root_path:",
        &format!("host: {}\n      root_path:", other.host()),
    );
    bundle.bundle("deploy").expect(1).says("but the credentials are for");
    bundle
        .env("DATABRICKS_HOST", "")
        .env("DATABRICKS_TOKEN", "")
        .bundle("deploy")
        .expect(1)
        .says("there are no credentials");
    assert_eq!(other.control(serde_json::json!({}))["log"], serde_json::json!([]));
}

#[test]
fn https_needs_a_certificate_that_the_system_trusts() {
    let bundle = Scratch::fixture("deployed").env("DATABRICKS_TOKEN", "good-token");
    let server = Server::with_tls("workspace.py", &bundle);
    let bundle = bundle.env("DATABRICKS_HOST", &format!("https://127.0.0.1:{}", server.port));
    bundle.bundle("plan").expect(1).says("certificate");
    super::deploys_to_an_empty_plan(&bundle.env("SSL_CERT_FILE", "authority.pem"), "");
}

#[test]
fn the_default_profile_names_the_workspace() {
    let workspace = Workspace::start();
    let profiles = format!("[DEFAULT]\nhost = {}\ntoken = good-token", workspace.host());
    let bundle = Scratch::fixture("deployed").env("DATABRICKS_CONFIG_FILE", "../profiles");
    bundle.file("../profiles", profiles).bundle("deploy").expect(0).says(&workspace.host());
    assert!(!workspace.jobs().is_empty());
}
