use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value as Json, json};

use super::{Served, TOKEN};
use crate::support::{Scratch, http};

#[test]
fn only_the_token_or_the_dashboards_own_pages_get_in() {
    let bundle = Scratch::fixture("served");
    let server = Served::deployed(&bundle);
    let status = |line: &str, headers: &[(&str, &str)]| {
        let (method, path) = line.split_once(' ').unwrap();
        let request = http().request(method.parse().unwrap(), format!("{}{path}", server.url));
        headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, *value))
            .send()
            .unwrap()
            .status()
            .as_u16()
    };
    let run = format!("POST /jobs/{}/run", server.job("Daily sales"));
    for line in [
        "GET /",
        "GET /runs",
        "GET /runs/1/log",
        &run,
        "GET /api/2.2/jobs/list",
        "GET //api/2.2/jobs/list",
        "POST /api/v1/dags/sales/dagRuns",
        "GET /login?token=wrong",
    ] {
        assert_eq!(
            [status(line, &[]), status(line, &[("authorization", "Bearer wrong")])],
            [401, 401],
            "{line}"
        );
    }
    let signed_in = http()
        .get(format!("{}/login?token={TOKEN}&next=//example.com", server.url))
        .send()
        .unwrap();
    assert_eq!(signed_in.headers()["location"], "/");
    let cookie =
        ("cookie", signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap());
    assert!(!cookie.1.contains(TOKEN));
    assert_eq!(
        [
            status("GET /", &[cookie]),
            status("GET /api/2.2/jobs/list", &[cookie]),
            status("GET /", &[cookie, ("host", "example.com")])
        ],
        [200, 401, 403]
    );
    assert_eq!(
        [
            status(&run, &[cookie]),
            status(&run, &[cookie, ("origin", "http://127.0.0.1:1")]),
            status(&run, &[cookie, ("origin", "null")])
        ],
        [403; 3]
    );
    assert_eq!(status(&run, &[cookie, ("origin", &server.url)]), 303);
}

#[test]
fn uploads_stay_inside_and_bodies_have_a_limit() {
    let bundle = Scratch::fixture("served");
    let server = Served::start(&bundle);
    for path in ["/../../outside", "/Workspace/a/../../../outside", "relative", "/a\0b"] {
        assert_eq!(
            server
                .call(
                    "api/2.0/workspace/import",
                    json!({ "path": path, "format": "AUTO", "content": "" })
                )
                .0,
            400,
            "{path}"
        );
    }
    assert_eq!(
        server.call("api/2.0/workspace-files/import-file/..%2F..%2Foutside", json!({})).0,
        400
    );
    assert_eq!(
        server
            .call(
                "api/2.1/unity-catalog/schemas",
                json!({ "catalog_name": "..", "name": "outside" })
            )
            .0,
        400
    );
    assert_eq!(bundle.shell("find .. -name outside").stdout, "");
    assert_eq!(
        server.call("api/2.2/jobs/nothing", Json::Null).1["error_code"],
        "ENDPOINT_NOT_FOUND"
    );
    assert_eq!(server.call("api/2.2/jobs/create", json!([1])).1["error_code"], "MALFORMED_REQUEST");

    let mut stream =
        std::net::TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    write!(stream, "POST /api/2.2/jobs/create HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {TOKEN}\r\ncontent-length: 20000000\r\n\r\n").unwrap();
    let mut start = [0; 12];
    stream.read_exact(&mut start).unwrap();
    assert_eq!(&start, b"HTTP/1.1 413");
}

#[test]
fn tasks_do_not_inherit_the_token() {
    let bundle =
        Scratch::jobs("j: {name: j, tasks: [{task_key: t, command_task: {command: [env]}}]}")
            .file("bundle.toml", "[run]\npass_env = ['*']");
    let server = Served::deployed(&bundle);
    server.ended(&server.run_now("j"));
    assert!(!bundle.bundle("runs logs").expect(0).says("BUNDLE_CACHE_DIR").stdout.contains(TOKEN));
}

#[test]
fn a_made_up_token_is_private_and_lasts() {
    let bundle = Scratch::fixture("served");
    let links = [(); 2].map(|()| {
        let mut server = Served { process: bundle.spawn("serve --port 0"), url: String::new() };
        let link = BufReader::new(server.process.stderr.take().unwrap())
            .lines()
            .map(Result::unwrap)
            .find_map(|line| Some(line.strip_prefix("Sign in: ")?.to_string()))
            .unwrap();
        assert_eq!(http().get(&link).send().unwrap().status(), 303);
        link.split_once("token=").unwrap().1.to_string()
    });
    assert_eq!(links[0], links[1]);
    assert_eq!(
        bundle.root.join(".databricks/local/server-token").metadata().unwrap().permissions().mode()
            & 0o777,
        0o600
    );
}

#[test]
fn idle_connections_fail_no_run_even_with_few_files() {
    let bundle =
        Scratch::jobs("j: {name: j, tasks: [{task_key: t, command_task: {command: ['true']}}]}");
    let server = Served::deployed(&bundle);
    let port = server.url.rsplit(':').next().unwrap().to_string();
    drop(server);
    let mut command = bundle.program("sh");
    command.args(["-c", &format!("ulimit -n 400; exec bundle serve -q --port {port} 2>/dev/null")]);
    let process = command.env("BUNDLE_SERVER_TOKEN", super::TOKEN).spawn().unwrap();
    let server = Served { process, url: format!("http://127.0.0.1:{port}") };
    let connect = || std::net::TcpStream::connect(format!("127.0.0.1:{port}"));
    crate::support::eventually("the server", || connect().is_ok());

    // More than its 50 places. The call is answered once the first have timed out.
    let _idle: Vec<_> = (0..70).map(|_| connect().unwrap()).collect();
    assert_eq!(server.ended(&server.run_now("j"))["state"]["result_state"], "SUCCESS");
}

#[test]
fn a_large_file_goes_up_and_down_in_little_memory() {
    let bundle = Scratch::jobs("");
    let server = Served::start(&bundle);
    let url = format!("{}/api/2.0/fs/files/Volumes/c/s/v/large", server.url);
    let client = crate::support::http();
    let sent =
        client.put(&url).bearer_auth(super::TOKEN).body(vec![7_u8; 200 << 20]).send().unwrap();
    assert_eq!(sent.status(), 200);
    let fetched = client.get(&url).bearer_auth(super::TOKEN).send().unwrap().bytes().unwrap();
    assert_eq!(fetched.len(), 200 << 20);
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
    let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    assert!(peak.parse::<usize>().unwrap() < 150_000, "{peak} kB");
}

#[test]
fn no_page_or_answer_about_a_run_has_a_secret() {
    let bundle = crate::secrets::planted();
    bundle.bundle(&format!("deploy --local {}", crate::secrets::FLAG)).expect(0);
    let server = Served::start(&bundle);
    let run = server.ended(&server.run_now("j"));
    let mut paths = vec![String::new(), "api/2.2/jobs/runs/list?expand_tasks=true".into()];
    paths.extend(["j", "child"].map(|name| format!("jobs/{}", server.job(name))));
    for id in [1, 2] {
        paths.extend([format!("runs/{id}"), format!("api/2.2/jobs/runs/get?run_id={id}")]);
    }
    for task in run["tasks"].as_array().unwrap() {
        paths.push(format!("api/2.2/jobs/runs/get-output?run_id={}", task["run_id"]));
    }
    for path in paths {
        let request = crate::support::http().get(format!("{}/{path}", server.url));
        let answer = request.bearer_auth(super::TOKEN).send().unwrap();
        assert_eq!(answer.status(), 200, "{path}");
        crate::secrets::has_no_canary(&answer.text().unwrap());
    }
    let client = server.client(crate::secrets::planted());
    crate::secrets::has_no_canary(&client.json("jobs list --remote", 0).to_string());
    let rows = "python3 -c \"import sqlite3; print([it for it in sqlite3.connect('.databricks/local/state.db').iterdump() if 'INTO \\\"resources' not in it])\"";
    crate::secrets::has_no_canary(&bundle.shell(rows).expect(0).stdout);
    crate::secrets::has_no_canary(
        &bundle.shell("find .databricks -type f ! -name 'state.db*' -exec cat {} +").stdout,
    );
}
