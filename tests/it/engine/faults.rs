use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::{after, is_alive, job, shell, wait_for_file};
use crate::support::{Output, Scratch, results};

/// Each piece of work adds its name to `ran`. The job has a chain, notebooks, a for-each and a child run.
fn busy_bundle() -> Scratch {
    let step = |key: &str, name: &str, more: &str| {
        shell(key, &format!("echo {name} >> ran; echo $$ >> pids; sleep 0.01"), more)
    };
    let tasks = [
        step("a", "a", ""),
        format!("{{task_key: nb, {}, notebook_task: {{notebook_path: nb.py}}}}", after("a")),
        format!(
            "{{task_key: each, {}, for_each_task: {{inputs: '{{{{tasks.nb.values.items}}}}', concurrency: 2, task: {}}}}}",
            after("nb"),
            step("item", "item{{input}}", "")
        ),
        format!("{{task_key: start, {}, run_job_task: {{trigger_dag_id: child}}}}", after("a")),
        step("z", "z", "depends_on: [{task_key: each}, {task_key: start}]"),
    ];
    let code = "import os\nprint('nb', file=open('ran', 'a'))\nprint(os.getpid(), file=open('pids', 'a'))\ndbutils.jobs.taskValues.set('items', list(range(6)))";
    Scratch::jobs(
        &(job("j", "", &tasks)
            + &job("child", "", &[step("c", "c", ""), step("d", "d", &after("c"))])),
    )
    .notebook("nb.py", code)
}

/// The names of the pieces of work that the database holds as finished.
fn finished(bundle: &Scratch, runs: &[Json]) -> Vec<String> {
    let tasks = runs.iter().flat_map(|run| {
        bundle.json(&format!("runs show {}", run["run_id"]), 0)["tasks"].as_array().unwrap().clone()
    });
    let attempts =
        tasks.flat_map(|task| task["iterations"].as_array().cloned().unwrap_or(vec![task]));
    let name = |it: Json| {
        format!(
            "{}{}",
            it["task_key"].as_str().unwrap(),
            it["iteration"]["index"].as_u64().map(|n| n.to_string()).unwrap_or_default()
        )
    };
    attempts.filter(|it| it["state"]["result_state"] == "SUCCESS").map(name).collect()
}

/// `KILLS=200 cargo test kill_9` is the long version.
#[test]
fn kill_9_at_random_moments_loses_and_repeats_nothing() {
    let wanted: usize = std::env::var("KILLS").map_or(12, |count| count.parse().unwrap());
    let timed = Instant::now();
    busy_bundle().bundle("run j").expect(0);
    let (length, mut random, mut kills) = (timed.elapsed(), fastrand::Rng::with_seed(9), 0);
    while kills < wanted {
        let bundle = busy_bundle();
        let (mut line, mut counts_when_finished) = ("run j", std::collections::BTreeMap::new());
        let count = |name: &str| bundle.read("ran").lines().filter(|it| *it == name).count();
        // The repair is killed too, until one gets through.
        loop {
            let mut process = bundle.spawn(line);
            std::thread::sleep(
                length.mul_f64(random.f64()) + Duration::from_millis(random.u64(..20)),
            );
            process.kill().unwrap();
            let said = Output::of(process).stderr;
            let runs = bundle.json("runs list", 0).as_array().unwrap().clone();
            assert!(
                bundle.read("pids").lines().all(|pid| !is_alive(&bundle, pid)),
                "a task outlives the engine"
            );
            let stored = finished(&bundle, &runs);
            for name in said
                .lines()
                .filter_map(|it| it.split_once(": SUCCESS"))
                .map(|(label, _)| label.rsplit('/').next().unwrap().replace(['[', ']'], ""))
            {
                assert!(
                    stored.contains(&name) || name == "each" || name.starts_with("Run "),
                    "`{name}` was reported, and is lost"
                );
            }
            for name in stored {
                assert_eq!(
                    *counts_when_finished.entry(name.clone()).or_insert(count(&name)),
                    count(&name),
                    "`{name}` ran again"
                );
            }
            let Some(run) = runs.last() else { continue };
            if run["state"]["result_state"] == "SUCCESS" {
                break;
            }
            assert_eq!(run["state"]["life_cycle_state"], "INTERNAL_ERROR", "{said}");
            (line, kills) = ("repair", kills + 1);
        }
        assert!(
            "a nb item0 item1 item2 item3 item4 item5 c d z".split(' ').all(|name| count(name) > 0),
            "{}",
            bundle.read("ran")
        );
    }
}

#[test]
fn nothing_outlives_a_killed_engine_and_a_queued_run_moves_up() {
    let tree = "if [ -e pids ]; then exit; fi; setsid sleep 600 & echo $! $$ > next; mv next pids; sleep 600";
    let bundle = Scratch::jobs(&job("j", "", &[shell("a", tree, "")]));
    let mut first = bundle.spawn("run j");
    wait_for_file(&bundle, "pids");
    let second = bundle.spawn("run j");
    first.kill().unwrap();
    first.wait().unwrap();
    Output::of(second).expect(0);
    bundle.bundle("runs show 1").says("interrupted");
    assert!(bundle.read("pids").split_whitespace().all(|pid| !is_alive(&bundle, pid)));
}

#[test]
fn a_process_left_behind_holds_nothing_up() {
    let bundle = Scratch::jobs(&job(
        "j",
        "",
        &[shell("a", "sleep 600 & echo $! > pids; setsid sleep 600 & echo $! >> pids", "")],
    ));
    bundle.bundle("run j").expect(0);
    assert!(bundle.read("pids").lines().all(|pid| !is_alive(&bundle, pid)));
}

#[test]
fn a_flood_of_output_and_invalid_utf8_leave_a_capped_log() {
    let bundle = Scratch::jobs(&job(
        "j",
        "",
        &[shell("a", r"printf 'caf\351\n'; head -c 300000000 /dev/zero; echo; echo the end", "")],
    ));
    bundle.bundle("run j").expect(0).says("caf\u{fffd}").says("further output is only in");
    let log = std::fs::read(bundle.root.join(".databricks/local/logs/1/10000001.log")).unwrap();
    assert!(log.len() < 66 << 20 && log.starts_with(b"caf\xe9\n") && log.ends_with(b"the end\n"));
}

#[test]
fn a_state_folder_that_cannot_be_used_is_named() {
    let bundle = Scratch::jobs(&job("j", "", &[shell("a", "touch ran", "")])).file("plain", "");
    bundle.bundle("run j --state-dir plain/state").expect(1).says("cannot use the state folder");
    assert!(!bundle.root.join("ran").exists());
    bundle.bundle("run j").expect(0);
    rusqlite::Connection::open(bundle.root.join(".databricks/local/state.db"))
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    bundle.bundle("runs list").expect(1).says("format 99, from a newer `bundle`");
}

/// A limit on file size makes writes fail as a full disk does, with no need to mount one.
#[test]
fn a_full_disk_interrupts_the_run_and_a_repair_finishes_it() {
    let each = format!(
        "{{task_key: each, for_each_task: {{inputs: '{:?}', task: {}}}}}",
        Vec::from_iter(0..150),
        shell("item", "true", "")
    );
    let bundle = Scratch::jobs(&job("j", "", &[each]));
    bundle
        .shell("trap '' XFSZ; ulimit -f 400; bundle run j -q")
        .expect(1)
        .says("cannot write to")
        .says("bundle repair");
    assert_eq!(results(&bundle.json("repair", 0)), "SUCCESS each=SUCCESS");
}

#[test]
fn more_workers_than_open_files_allow_take_turns() {
    let inputs = serde_json::json!((0..300).collect::<Vec<_>>());
    let each = "{task_key: i, command_task: {command: [sleep, '0.2']}}";
    let job = format!(
        "j: {{tasks: [{{task_key: t, for_each_task: {{inputs: '{inputs}', concurrency: 100, task: {each}}}}}]}}"
    );
    Scratch::jobs(&job).shell("ulimit -n 512; bundle run j -q --workers 300").expect(0);
}
