use bundlec::engine::triggers::rule::{Kind, rules};
use bundlec::engine::triggers::watch::Pending;
use bundlec::store::{Outcome, Phase, Run, Store};
use bundlec::tasks::Listing;
use serde_json::{Value as Json, json};

use super::Served;
use crate::support::servers::Server;
use crate::support::{Scratch, eventually, exit_value, http};

fn job(name: &str, trigger: &str) -> String {
    format!(
        "{name}: {{name: {name}, {trigger}, tasks: [{{task_key: t, command_task: {{command: ['true']}}}}]}}\n"
    )
}

fn kind(settings: Json) -> Kind {
    rules(&settings).remove(0).kind
}

fn at(time: &str) -> i64 {
    time.parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

/// What is there at a watch's first listing does not count, so a test waits for what they store.
fn wait_for_listings(bundle: &Scratch, field: &str, count: i64) {
    let database =
        rusqlite::Connection::open(bundle.root.join(".databricks/local/state.db")).unwrap();
    let query = "SELECT count(*) FROM marks WHERE key LIKE 'trigger/%' AND value ->> ? IS NOT NULL";
    eventually("the first listings", || {
        database.query_row(query, [field], |row| row.get(0)) == Ok(count)
    });
}

#[test]
fn timetables() {
    let cron = |text: &str| json!({ "schedule": { "quartz_cron_expression": text, "timezone_id": "America/New_York" } });
    let Kind::Timed(nightly) = kind(cron("0 30 2 * * ?")) else { panic!() };
    assert_eq!(
        nightly.next(at("2026-03-07T07:30Z"), true),
        Some(at("2026-03-09T06:30Z")),
        "02:30 does not exist on the 8th"
    );
    assert_eq!(
        nightly.latest(at("2026-01-01T07:30Z"), at("2026-06-10T06:29Z")),
        at("2026-06-09T06:30Z")
    );
    let Kind::Timed(constant) = kind(cron("* * * * * ?")) else { panic!() };
    let noon = at("2025-01-01T12:00Z");
    assert_eq!(
        (constant.next(noon, false), constant.next(noon, true)),
        (Some(noon + 1_000), Some(noon + 10_000))
    );
    assert_eq!(constant.latest(noon, at("2026-01-01T00:00:00.5Z")), at("2026-01-01T00:00Z"));
    let Kind::Timed(periodic) =
        kind(json!({ "trigger": { "periodic": { "interval": 2, "unit": "HOURS" } } }))
    else {
        panic!()
    };
    assert_eq!(
        (periodic.next(5, false), periodic.latest(5, 18_000_000)),
        (Some(7_200_005), 14_400_005)
    );
}

#[test]
fn a_watch_waits_for_quiet_and_for_its_cool_down() {
    let settings = json!({ "url": "x", "wait_after_last_change_seconds": 60, "min_time_between_triggers_seconds": 600 });
    let Kind::Watch(watch) = kind(json!({ "trigger": { "file_arrival": settings } })) else {
        panic!()
    };
    let identity = |wait: i64| {
        rules(&json!({ "trigger": { "file_arrival": { "url": "x", "wait_after_last_change_seconds": wait } } }))
            .remove(0)
            .identity
    };
    assert_eq!(identity(60), identity(90), "a new wait keeps the files that are pending");
    let listing = |files: &[(&str, i64)]| {
        files.iter().map(|(name, size)| (name.to_string(), (*size, 0))).collect::<Listing>()
    };
    let first_firing = |last: Option<i64>, files_at: &dyn Fn(i64) -> Listing| {
        let mut pending = Pending::default();
        (0..1000).find(|second| {
            pending
                .observe(&watch, &listing(&[("old", 1)]), &files_at(*second), last, second * 1000)
                .is_some()
        })
    };
    assert_eq!(
        first_firing(None, &|second| listing(&[("old", second)])),
        None,
        "overwriting is no arrival"
    );
    assert_eq!(first_firing(None, &|second| listing(&[("growing", second.min(100))])), Some(160));
    assert_eq!(first_firing(Some(0), &|_| listing(&[("new", 1)])), Some(600));

    let Kind::Watch(both) = kind(
        json!({ "trigger": { "table_update": { "table_names": ["a", "b"], "condition": "ALL_UPDATED" } } }),
    ) else {
        panic!()
    };
    let (mut pending, seen) = (Pending::default(), listing(&[("a", 1), ("b", 1)]));
    let fired = [(2, 1), (2, 1), (2, 2), (2, 2)].map(|(a, b)| {
        pending.observe(&both, &seen, &listing(&[("a", a), ("b", b)]), None, 0).is_some()
    });
    assert_eq!(fired, [false, false, false, true]);

    let Kind::Watch(eager) = kind(json!({ "trigger": { "file_arrival": { "url": "x" } } })) else {
        panic!()
    };
    let mut pending = Pending::default();
    let fired = (0..100).find_map(|second| {
        let files = listing(&[("done", 1), ("growing", second)]);
        Some((second, pending.observe(&eager, &Listing::new(), &files, None, second * 1000)?))
    });
    assert_eq!(
        fired,
        Some((10, listing(&[("done", 1)]))),
        "a file that grows holds no other back for ever"
    );
}

#[test]
fn a_continuous_job_backs_off() {
    let after = |outcomes: &[Outcome]| {
        let runs = outcomes.iter().map(|it| Run {
            phase: Phase::Ended(*it),
            end_time: Some(0),
            ..Run::default()
        });
        bundlec::engine::triggers::restart_time(&runs.collect::<Vec<_>>()).unwrap() / 1000
    };
    assert_eq!(
        [0, 1, 2, 3, 5, 12].map(|count| after(&vec![Outcome::Failed; count])),
        [0, 1, 1, 2, 8, 1024]
    );
    assert_eq!(after(&[Outcome::Success, Outcome::Failed, Outcome::Failed, Outcome::Failed]), 1);
}

#[test]
fn schedules_completions_and_continuous_jobs_are_seen_without_a_restart() {
    let every_second = "schedule: {quartz_cron_expression: '* * * * * ?', timezone_id: UTC";
    let after = |status: &str| {
        format!(
            "trigger: {{job_completion: {{jobs: [{{job_id: '${{resources.jobs.timed.id}}'}}], if_status: {status}}}}}"
        )
    };
    let jobs = [
        job("timed", &format!("{every_second}}}")),
        job("paused", &format!("{every_second}, pause_status: PAUSED}}")),
        job("follower", &after("SUCCESS")),
        job("rescuer", &after("FAILED")),
        job(
            "patient",
            &after("SUCCESS").replace("}]", "}, {job_id: '${resources.jobs.paused.id}'}]"),
        ),
        job("always", "continuous: {}"),
    ];
    let bundle = Scratch::jobs(&jobs.concat());
    let server = Served::start(&bundle);
    bundle.bundle("deploy --local").expect(0);
    let (timed, follower) = (server.nth_run("timed", 1), server.nth_run("follower", 1));
    assert_eq!(
        (&timed["trigger"], &follower["trigger"]),
        (&json!("PERIODIC"), &json!("JOB_COMPLETION"))
    );
    assert_eq!(follower["trigger_reason"], format!("run {} ended as SUCCESS", timed["run_id"]));
    assert_eq!(server.nth_run("always", 2)["trigger"], "CONTINUOUS");
    assert_eq!(["paused", "rescuer", "patient"].map(|name| server.runs(name).len()), [0; 3]);
    let last = server.run_now("paused");
    assert_eq!(
        server.nth_run("patient", 1)["trigger_reason"],
        format!("run {last} ended as SUCCESS")
    );
}

#[test]
fn of_the_times_missed_while_it_was_down_the_latest_runs() {
    let bundle = Scratch::jobs(&job(
        "yearly",
        "schedule: {quartz_cron_expression: '0 0 0 1 1 ?', timezone_id: UTC}",
    ));
    let server = Served::deployed(&bundle);
    server.call("", Json::Null);
    drop(server);
    let database =
        rusqlite::Connection::open(bundle.root.join(".databricks/local/state.db")).unwrap();
    assert_eq!(
        database.execute(
            "UPDATE marks SET value = json_set(value, '$.last', 0) WHERE key LIKE 'trigger/%'",
            []
        ),
        Ok(1)
    );
    for _ in 0..2 {
        let server = Served::start(&bundle);
        assert_eq!(
            server.nth_run("yearly", 1)["logical_time"],
            jiff::Timestamp::now().strftime("%Y-01-01T00:00:00Z").to_string()
        );
        server.call("", Json::Null);
        assert_eq!(server.runs("yearly").len(), 1);
    }
}

#[test]
fn a_file_in_a_folder_a_volume_or_s3_starts_exactly_one_run() {
    let s3 = Server::s3();
    let places =
        [("folder", "landing/"), ("volume", "/Volumes/c/s/v/"), ("bucket", "s3://landing/in/")];
    let jobs = places
        .map(|(name, url)| job(name, &format!("trigger: {{file_arrival: {{url: '{url}'}}}}")));
    let settings = [
        ("ACCESS_KEY_ID", "test"),
        ("SECRET_ACCESS_KEY", "test"),
        ("REGION", "us-east-1"),
        ("ALLOW_HTTP", "true"),
        ("ENDPOINT_URL", &format!("http://127.0.0.1:{}", s3.port)),
    ];
    let bundle = settings.iter().fold(Scratch::jobs(&jobs.concat()), |bundle, (name, value)| {
        bundle.env(&format!("AWS_{name}"), value)
    });
    let bundle = bundle.file("bundle.toml", "[run]\npass_env = ['AWS_*']");
    let drop_file = |name: &str| {
        ["landing", ".databricks/local/data/default/Volumes/c/s/v"]
            .iter()
            .for_each(|folder| bundle.write(&format!("{folder}/{name}"), "rows"));
        let put = format!(
            "import boto3; s3 = boto3.client('s3'); s3.create_bucket(Bucket='landing'); s3.put_object(Bucket='landing', Key='in/{name}', Body='rows')"
        );
        bundle.shell(&format!("python -c \"{put}\"")).expect(0);
    };
    drop_file("old.csv");
    let server = Served::deployed(&bundle);
    wait_for_listings(&bundle, "seen", 3);
    drop_file("first.csv");
    places.iter().for_each(|(name, _)| {
        assert_eq!(server.nth_run(name, 1)["trigger_reason"], "`first.csv` arrived")
    });
    bundle.shell("mv landing unmounted").expect(0);
    wait_for_listings(&bundle, "$.gone.\"old.csv\"", 1);
    bundle.shell("mv unmounted landing").expect(0);
    drop(server);
    drop_file("day/second.csv");
    let server = Served::start(&bundle);
    places.iter().for_each(|(name, _)| {
        assert_eq!(server.nth_run(name, 2)["trigger_reason"], "`day/second.csv` arrived")
    });
    assert_eq!(
        Store::open(&bundle.root.join(".databricks/local")).unwrap().last_ending().unwrap(),
        6
    );
}

#[test]
fn a_table_update_gives_the_run_its_table_and_version() {
    let jobs = "write: {name: write, tasks: [{task_key: t, notebook_task: {notebook_path: write.py}}]}
read: {name: read, trigger: {table_update: {table_names: [c.s.orders]}}, tasks: [{task_key: t, notebook_task: {notebook_path: read.py,
  base_parameters: {news: '{{job.trigger.type}} {{job.trigger.table_update.updated_tables}} {{job.trigger.table_update.version}}'}}}]}";
    let bundle =
        Scratch::jobs(jobs).notebook("write.py", "spark.range(3).write.saveAsTable('c.s.orders')");
    let bundle = bundle.notebook("read.py", "dbutils.notebook.exit(dbutils.widgets.get('news'))");
    let server = Served::deployed(&bundle);
    wait_for_listings(&bundle, "seen", 1);
    bundle.bundle("run write").expect(0);
    assert_eq!(
        exit_value(
            &bundle.json(&format!("runs show {}", server.nth_run("read", 1)["run_id"]), 0),
            "t"
        ),
        r#"table ["c.s.orders"] 0"#
    );
}

#[test]
fn a_signed_push_starts_its_job_once() {
    let bundle = Scratch::jobs(&job("build", "trigger: {git_push: {branch: main}}"))
        .env("BUNDLE_SERVER_WEBHOOK_SECRET", "shared");
    let server = Served::deployed(&bundle);
    let push = |branch: &str, secret: &str| {
        let body = json!({ "ref": format!("refs/heads/{branch}"), "after": "0123456789abcdef" })
            .to_string();
        bundle.write("body", &body);
        let sign = format!(
            "python -c \"import hmac; print(hmac.new(b'{secret}', open('body', 'rb').read(), 'sha256').hexdigest(), end='')\""
        );
        let request = http()
            .post(format!("{}/webhooks/git", server.url))
            .header("x-hub-signature-256", format!("sha256={}", bundle.shell(&sign).stdout));
        request.body(body).send().unwrap().status().as_u16()
    };
    assert_eq!([push("main", "guessed"), push("other", "shared")], [401, 200]);
    assert_eq!(server.runs("build").len(), 0);
    assert_eq!([push("main", "shared"), push("main", "shared")], [200, 200]);
    assert_eq!(
        server.runs("build").iter().map(|it| &it["trigger_reason"]).collect::<Vec<_>>(),
        ["0123456789ab was pushed to main"]
    );
}

#[test]
fn what_happens_while_no_server_runs_is_kept_or_dropped_as_documented() {
    let held = "up: {name: up, email_notifications: {on_failure: [a@example.com]},
  tasks: [{task_key: t, command_task: {command: [sh, -c, 'echo started; exec sleep 60']}}]}\n";
    let follower =
        "trigger: {job_completion: {jobs: [{job_id: '${resources.jobs.up.id}'}], if_status: DONE}}";
    let jobs = job("paused", "trigger: {pause_status: UNPAUSED, file_arrival: {url: in}}")
        + &job(
            "edited",
            "triggers: [{file_arrival: {url: in}, overrides: {job_parameters: {p: one}}}]",
        )
        + &job("follower", follower);
    let bundle = Scratch::jobs(&(jobs + held)).file("in/old", "");
    let server = Served::deployed(&bundle);
    wait_for_listings(&bundle, "seen", 2);
    let id = server.job("up").to_string();
    drop(server);

    for (old, new) in [("UNPAUSED", "PAUSED"), (" PAUSED", " UNPAUSED"), ("p: one", "p: two")] {
        bundle.replace("databricks.yml", old, new);
        bundle.bundle("deploy").expect(0);
        bundle.write("in/new", "");
    }
    let mut by_hand =
        bundle.program("bundle").args(["jobs", "run-now", "-q", "--job-id", &id]).spawn().unwrap();
    eventually("the task", || bundle.bundle("runs logs").stdout.contains("started"));
    by_hand.kill().and_then(|()| by_hand.wait()).unwrap();

    let server = Served::start(&bundle);
    assert_eq!(server.nth_run("edited", 1)["job_parameters"][0]["value"], "two");
    assert_eq!(server.nth_run("follower", 1)["state"]["result_state"], "SUCCESS");
    assert_eq!(server.nth_run("up", 1)["notifications"].as_array().unwrap().len(), 1);
    wait_for_listings(&bundle, "seen", 2);
    assert_eq!(server.runs("paused").len(), 0);
}

#[test]
fn a_name_that_came_back_while_the_server_was_down_fires() {
    let job = "j: {name: j, trigger: {file_arrival: {url: /Volumes/c/s/v/}}, tasks: [{task_key: t, command_task: {command: ['true']}}]}";
    let (bundle, folder) = (Scratch::jobs(job), ".databricks/local/data/default/Volumes/c/s/v");
    let server = Served::deployed(&bundle);
    // What is there at the first listing does not count, so files come until one does.
    let mut number = 0;
    eventually("a first run", || {
        number += 1;
        bundle.write(&format!("{folder}/{}.csv", number / 100), "monday");
        !server.runs("j").is_empty()
    });
    let runs = server.runs("j").len();
    drop(server);
    bundle.shell(&format!("cd {folder}; rm *; echo tuesday > 0.csv")).expect(0);
    assert_eq!(Served::start(&bundle).nth_run("j", runs + 1)["trigger"], "FILE_ARRIVAL");
}
