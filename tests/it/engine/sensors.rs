use super::{after, job, shell};
use crate::support::servers::Server;
use crate::support::{Output, Scratch, eventually, results, task};

fn sensor(settings: &str) -> String {
    format!("{{task_key: wait, sensor_task: {{poke_interval: 0.05, {settings}}}}}")
}

/// Makes one check, and returns `SUCCESS`, `TIMEDOUT` or `FAILED`.
fn check(bundle: &Scratch, probe: &str) -> String {
    bundle.write(
        "databricks.yml",
        crate::support::memory::bundle_of(&job(
            "j",
            "",
            &[sensor(&format!("timeout: 0, {probe}"))],
        )),
    );
    let output = bundle.bundle("run j --date 2026-05-01 -o json");
    let run = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{}", output.stderr));
    task(&run, "wait")["state"]["result_state"].as_str().unwrap().into()
}

/// The same files and patterns for every kind of storage.
const FILES: [&str; 4] = [
    "in/2026-05-01/deep/a.csv",
    "in/2026-05-01/.hidden.json",
    "t/day=2026-05-01/r=S%C3%A3o/p.parquet",
    "t/day=2026-05-02/_SUCCESS",
];

fn check_patterns(bundle: &Scratch, base: &str) {
    let cases = [
        ("file: {path: 'B/in/{{ds}}/deep/a.csv'}", "SUCCESS"),
        ("file: {path: 'B/in/{{ds}}'}", "SUCCESS"),
        ("file: {path: 'B/in/*/*/[a-c].csv'}", "SUCCESS"),
        ("file: {path: 'B/in/**/*.csv'}", "TIMEDOUT"),
        ("file: {path: 'B/in/**/*.csv', recursive: true}", "SUCCESS"),
        ("file: {path: 'B/in/*/*.json'}", "TIMEDOUT"),
        ("file: {path: 'B/in/2026'}", "TIMEDOUT"),
        ("file: {path: 'B/empty'}", "TIMEDOUT"),
        ("partition: {path: 'B/t', values: {r: São, day: '{{ds}}'}}", "SUCCESS"),
        ("partition: {path: 'B/t', values: {day: '2026-05-02'}}", "TIMEDOUT"),
    ];
    for (probe, expected) in cases {
        assert_eq!(check(bundle, &probe.replace('B', base)), expected, "{probe} in {base}");
    }
}

#[test]
fn files_on_this_machine_and_in_volumes() {
    for (base, folder) in
        [("data", "data"), ("/Volumes/c/s/v", ".databricks/local/data/default/Volumes/c/s/v")]
    {
        let bundle = FILES
            .iter()
            .fold(Scratch::empty(), |bundle, path| bundle.file(&format!("{folder}/{path}"), ""));
        bundle.shell(&format!("mkdir -p {folder}/empty/inside")).expect(0);
        check_patterns(&bundle, base);
    }
}

#[test]
fn files_on_a_real_s3_server() {
    let server = Server::s3();
    let settings = [
        ("AWS_ACCESS_KEY_ID", "test"),
        ("AWS_SECRET_ACCESS_KEY", "test"),
        ("AWS_REGION", "us-east-1"),
        ("AWS_ALLOW_HTTP", "true"),
    ];
    let bundle =
        settings.iter().fold(Scratch::empty(), |bundle, (name, value)| bundle.env(name, value));
    let bundle = bundle
        .env("AWS_ENDPOINT_URL", &format!("http://127.0.0.1:{}", server.port))
        .file("bundle.toml", "[run]\npass_env = ['AWS_*']");
    let fill = format!(
        "import boto3\ns3 = boto3.client('s3')\ns3.create_bucket(Bucket='landing')\nfor key in {FILES:?} + ['empty/inside/']: s3.put_object(Bucket='landing', Key=key)"
    );
    let bundle = bundle.file("fill.py", fill);
    bundle.shell("python fill.py").expect(0);
    check_patterns(&bundle, "s3://landing");
    assert_eq!(check(&bundle, "file: {path: 's3://no-such-bucket/*.csv'}"), "FAILED");
}

#[test]
fn a_file_that_never_comes_times_out_in_each_mode() {
    for (mode, soft_fail, expected) in [
        ("poke", false, "FAILED b=UPSTREAM_FAILED other=SUCCESS wait=TIMEDOUT"),
        ("reschedule", false, "FAILED b=UPSTREAM_FAILED other=SUCCESS wait=TIMEDOUT"),
        ("poke", true, "SUCCESS b=EXCLUDED other=SUCCESS wait=EXCLUDED"),
        ("reschedule", true, "SUCCESS b=EXCLUDED other=SUCCESS wait=EXCLUDED"),
    ] {
        let wait = sensor(&format!(
            "file: {{path: never.csv}}, mode: {mode}, soft_fail: {soft_fail}, timeout: 0.3"
        ));
        let tasks = [
            wait,
            shell("other", "true", ""),
            shell("b", "true", "depends_on: [{task_key: wait}, {task_key: other}]"),
        ];
        let output = Scratch::jobs(&job("j", "", &tasks))
            .bundle("run j --workers 1 -o json")
            .says("waiting for a file at `never.csv`; next check in");
        assert_eq!(results(&serde_json::from_str(&output.stdout).unwrap()), expected);
    }
}

#[test]
fn a_python_function_and_a_time() {
    let bundle = Scratch::empty().file(
        "checks.py",
        "def ready(n, ds):\n    return 1 / n and ds == '2026-05-01' and n > 0\n",
    );
    let probe = |n: i32, more: &str| {
        format!(
            "python: {{python_file: checks.py, function: ready, parameters: {{n: {n}}}}}, {more}"
        )
    };
    assert_eq!(
        [1, -1, 0].map(|n| check(&bundle, &probe(n, ""))),
        ["SUCCESS", "TIMEDOUT", "FAILED"]
    );
    assert_eq!(
        [-1, 0].map(|n| check(&bundle, &probe(n, "soft_fail: true"))),
        ["EXCLUDED", "FAILED"]
    );
    assert_eq!(
        ["time: {at: '07:30', timezone_id: Asia/Tokyo}", "time: {after: 9e9}"]
            .map(|probe| check(&bundle, probe)),
        ["SUCCESS", "TIMEDOUT"]
    );
}

#[test]
fn a_hung_check_ends_at_the_deadline() {
    let wait = sensor("python: {python_file: checks.py, function: hang}, timeout: 0.1");
    let bundle = Scratch::jobs(&job("j", "", &[wait]))
        .file("checks.py", "import time\ndef hang(): time.sleep(600)");
    bundle.bundle("run j").expect(1).says("the check had not ended");
}

fn check_queries(bundle: &Scratch) {
    let cases = [
        ("SELECT count(*) FROM t WHERE d = :day", "", "SUCCESS"),
        ("SELECT count(*) >= :least FROM t", "", "SUCCESS"),
        ("SELECT count(*) FROM t WHERE name = :hostile", "", "TIMEDOUT"),
        ("SELECT sum(n) - 1.5 FROM t", "", "TIMEDOUT"),
        ("SELECT name FROM t WHERE d > :day", "", "TIMEDOUT"),
        ("SELECT name FROM t WHERE d > :day", "fail_on_empty: true", "FAILED"),
        ("SELECT 1 FROM missing", "", "FAILED"),
        ("DELETE FROM t RETURNING 1", "", "FAILED"),
    ];
    for (query, more, expected) in cases {
        let parameters = r#"{day: '{{ds}}', least: 1, hostile: "x' OR '1'='1"}"#;
        assert_eq!(
            check(
                bundle,
                &format!(
                    "sql: {{connection: db, query: '{query}', parameters: {parameters}, {more}}}"
                )
            ),
            expected,
            "{query}"
        );
    }
}

const TABLE: &str =
    "CREATE TABLE t (d date, name text, n numeric); INSERT INTO t VALUES ('2026-05-01', 'a', 1.5)";

#[test]
fn queries_on_sqlite() {
    let bundle = Scratch::empty().file("bundle.toml", "[connections]\ndb = 'sqlite:///crm.db'");
    rusqlite::Connection::open(bundle.root.join("crm.db")).unwrap().execute_batch(TABLE).unwrap();
    check_queries(&bundle);
}

#[test]
fn queries_on_a_real_postgresql() {
    let (server, mut client) = Server::postgresql();
    client.batch_execute(TABLE).unwrap();
    let url =
        format!("postgresql://test:{{{{secrets/db/password}}}}@127.0.0.1:{}/postgres", server.port);
    check_queries(
        &Scratch::empty()
            .file("bundle.toml", format!("[connections]\ndb = '{url}'"))
            .env("BUNDLE_SECRET_DB_PASSWORD", "hunter2"),
    );
}

#[test]
fn yesterdays_success_does_not_satisfy_an_external_task() {
    let jobs = job("upstream", "", &[shell("load", "test ! -e broken", "")])
        + &job(
            "today",
            "",
            &[
                sensor("external_task: {job: upstream, task_key: load}"),
                shell("b", "true", &after("wait")),
            ],
        )
        + &job(
            "lagging",
            "",
            &[sensor("external_task: {job: upstream, execution_delta: 86400}, timeout: 0")],
        );
    let bundle = Scratch::jobs(&jobs);
    bundle.bundle("run upstream --date 2026-04-30").expect(0);
    bundle.bundle("run lagging --date 2026-05-01").expect(0);
    let process = bundle.spawn("run today --date 2026-05-01T06:00:00Z");
    eventually("the sensor to wait", || {
        bundle
            .bundle("runs show 3")
            .stdout
            .contains("waiting for a run of job `upstream` for 2026-05-01")
    });
    bundle.bundle("run upstream --date 2026-05-01").expect(0);
    Output::of(process).expect(0);
    bundle.write("broken", "");
    bundle.bundle("run upstream --date 2026-05-02").expect(1);
    bundle
        .bundle("run today --date 2026-05-02")
        .expect(1)
        .says("task `load` in run 5 of job `upstream` has the state `failed`");
}

#[test]
fn only_a_true_result_satisfies_a_sensor() {
    let bundle = Scratch::empty()
        .file("checks.py", "async def later(): return False\ndef leaves(): exit(0)");
    let probes = [
        "python: {python_file: checks.py, function: later}",
        "python: {python_file: checks.py, function: leaves}",
        "file: {path: ' '}",
    ];
    assert_eq!(probes.map(|probe| check(&bundle, probe)), ["TIMEDOUT", "FAILED", "FAILED"]);
}
