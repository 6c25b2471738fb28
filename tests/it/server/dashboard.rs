//! The dashboard in Chromium, on a laptop and on a phone with a slow link. `tests/clients/dashboard.py` has the scenarios.

use super::{Served, TOKEN};
use crate::support::servers::Server;
use crate::support::{Scratch, http, repository};

fn on_call() -> Scratch {
    let bundle = Scratch::fixture("on_call");
    let gate = bundle.root.with_file_name("gate");
    bundle.env("GATE", gate.to_str().unwrap())
}

fn play(bundle: &Scratch, url: &str, screen: &str, scenario: &str) {
    let script = repository().join("tests/clients/dashboard.py");
    bundle
        .shell(&format!("python '{}' {url} {TOKEN} {screen} {scenario}", script.display()))
        .expect(0);
}

macro_rules! scenarios {
    ($($name:ident,)*) => {$(
        #[test]
        #[ignore = "needs tests/run: a browser"]
        fn $name() {
            for screen in ["laptop", "phone"] {
                let bundle = on_call();
                let server = Served::deployed(&bundle);
                play(&bundle, &server.origin(), screen, stringify!($name));
            }
        }
    )*};
}

scenarios! {
    a_repair_shows_what_is_due_and_keeps_the_time_and_the_failure,
    retries_are_counted_and_each_has_a_link,
    an_items_retry_is_marked,
    latest_is_the_last_whole_run,
    a_long_log_has_a_mark_and_no_line_twice,
    a_selection_holds_only_its_own_part,
    a_stale_page_says_why,
    two_clicks_act_once,
    a_second_tap_misses_the_button_that_has_taken_the_place,
    an_old_cancel_does_not_stop_a_repair,
    a_failed_item_comes_first_and_runs_alone,
    a_task_that_is_held_back_cannot_be_run,
    a_task_that_is_renamed_is_previewed_again_and_keeps_its_link,
    a_parent_names_what_it_waits_for_and_what_a_repair_runs,
    a_pause_tells_of_the_runs_that_are_queued,
    resume_leaves_paused_what_the_yaml_paused,
    the_form_keeps_what_was_typed,
    jobs_and_runs_are_found,
    a_sign_in_keeps_the_destination,
}

#[test]
#[ignore = "needs tests/run: a browser"]
fn a_sign_in_works_behind_a_tls_proxy() {
    let bundle = on_call();
    let proxy = Server::with_tls("tls_proxy.py", &bundle);
    let url = format!("https://127.0.0.1:{}", proxy.port);
    bundle.append("bundle.toml", &format!("[serve]\nurl = '{url}'\n"));
    let server = Served::deployed(&bundle);
    bundle.write("behind", server.port.to_string());
    play(&bundle, &url, "laptop", "a_sign_in_keeps_the_destination");
}

/// Each task waits for the one before it and for the first, so that arrows cross many columns.
fn size_of_a_runs_page(count: usize, encoding: &str) -> usize {
    let mut tasks = vec!["{task_key: t0, command_task: {command: ['false']}}".to_string()];
    for number in 1..count {
        let first = if number > 1 { ", {task_key: t0}" } else { "" };
        let parents = format!("[{{task_key: t{}}}{first}]", number - 1);
        tasks.push(format!(
            "{{task_key: t{number}, depends_on: {parents}, command_task: {{command: [x]}}}}"
        ));
    }
    let bundle = Scratch::jobs(&format!("j: {{tasks: [{}]}}", tasks.join(", ")));
    bundle.bundle("run j -q").expect(1);
    let server = Served::start(&bundle);
    let request = http().get(server.url("runs/1")).header("accept-encoding", encoding);
    request.bearer_auth(TOKEN).send().unwrap().bytes().unwrap().len()
}

#[test]
fn a_runs_page_grows_no_faster_than_its_tasks() {
    assert!(size_of_a_runs_page(1000, "identity") < 5 * size_of_a_runs_page(200, "identity"));
}

#[test]
fn a_browser_gets_a_page_compressed() {
    assert!(size_of_a_runs_page(200, "gzip, br") < size_of_a_runs_page(200, "identity") / 5);
}

#[test]
#[ignore = "needs tests/run: a browser and Spark"]
fn a_task_shows_its_rows_and_its_plots() {
    let code = "import matplotlib.pyplot as plt
spark.sql(\"CREATE TABLE main.s.t AS SELECT '<b>Ulm</b>' city\")
display(spark.table('main.s.t'))
plt.plot([1, 2])
plt.show()
display(plt.figure())";
    let bundle =
        Scratch::jobs("shows: {tasks: [{task_key: t, notebook_task: {notebook_path: n.py}}]}")
            .notebook("n.py", code);
    bundle.bundle("run shows").expect(0);
    play(&bundle, &Served::start(&bundle).origin(), "phone", "a_task_shows_its_rows_and_its_plots");
}
