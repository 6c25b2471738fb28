use super::{HOLD, job, shell, wait_for_file};
use crate::support::{Output, Scratch, results, task};

fn starts(settings: &str) -> String {
    format!("{{task_key: start, run_job_task: {{{settings}}}}}")
}

fn with_child(line: &str, parent: String) -> Scratch {
    Scratch::jobs(
        &(job("child", "parameters: [{name: p, default: none}]", &[shell("a", line, "")])
            + &job("parent", "", &[parent])),
    )
}

#[test]
fn a_for_each_of_children_finishes_with_one_slot() {
    let inner = starts("job_id: '${resources.jobs.child.id}', job_parameters: {p: '{{input}}'}");
    let each = format!(
        "{{task_key: each, for_each_task: {{inputs: '[1, 2, 3]', concurrency: 3, task: {inner}}}}}"
    );
    let bundle = with_child("echo {{job.parameters.p}} {{ds}} {{job.trigger.type}} >> ran", each);
    bundle.bundle("run parent --workers 1 --date 2026-05-01").expect(0);
    assert_eq!(
        bundle.read("ran"),
        (1..=3).map(|n| format!("{n} 2026-05-01 run_job_task\n")).collect::<String>()
    );
}

#[test]
fn a_fixed_run_id_is_a_duplicate_unless_it_is_reset() {
    let settings = "trigger_dag_id: child, trigger_run_id: 'r-{{ds}}', execution_date: '2020-01-01', conf: {p: {day: '{{ds}}'}}, reset_dag_run: true";
    let bundle = with_child("echo '{{job.parameters.p}}' {{ds}} >> ran", starts(settings));
    for _ in 0..2 {
        assert_eq!(
            task(&bundle.json("run parent --date 2026-05-01", 0), "start")["run_job_output"]["run_id"],
            2
        );
    }
    assert_eq!(bundle.read("ran"), "{\"day\":\"2026-05-01\"} 2020-01-01\n".repeat(2));
    bundle.write(
        "databricks.yml",
        bundle.read("databricks.yml").replace("reset_dag_run: true", "reset_dag_run: false"),
    );
    bundle
        .bundle("run parent --date 2026-05-01")
        .expect(1)
        .says("already has a run `r-2026-05-01`");
}

#[test]
fn the_states_decide_the_parents_result() {
    with_child("false", starts("trigger_dag_id: child"))
        .bundle("run parent")
        .expect(1)
        .says("run 2 of job `child` ended as FAILED");
    with_child("false", starts("trigger_dag_id: child, allowed_states: [success, failed]"))
        .bundle("run parent")
        .expect(0);
}

#[test]
fn a_child_that_is_not_waited_for_is_not_abandoned() {
    let bundle = with_child(HOLD, starts("trigger_dag_id: child, wait_for_completion: false"));
    let process = bundle.spawn("run parent");
    wait_for_file(&bundle, "started");
    crate::support::eventually("the parent to end", || {
        results(&bundle.json("runs show 1", 0)) == "SUCCESS start=SUCCESS"
    });
    bundle.write("go", "");
    Output::of(process).expect(0);
    assert_eq!(results(&bundle.json("runs show 2", 0)), "SUCCESS a=SUCCESS");
}

#[test]
fn cancelling_the_parent_cancels_the_child() {
    let bundle = with_child(HOLD, starts("trigger_dag_id: child"));
    let process = bundle.spawn("run parent");
    wait_for_file(&bundle, "started");
    bundle.bundle("runs cancel 1").expect(0);
    Output::of(process).expect(1);
    assert_eq!(results(&bundle.json("runs show 2", 0)), "CANCELED a=CANCELED");
}

#[test]
fn a_repair_carries_on_its_own_named_child() {
    let bundle = with_child(
        "echo from the child; test -e mended",
        starts("trigger_dag_id: child, trigger_run_id: fixed"),
    );
    bundle.bundle("run parent").expect(1);
    bundle.bundle("runs logs 1").says("from the child");
    bundle.write("mended", "");
    assert_eq!(task(&bundle.json("repair", 0), "start")["run_job_output"]["run_id"], 2);
}

#[test]
fn a_child_can_be_reset_in_the_moment_that_it_ends() {
    let call = "run_job_task: {trigger_dag_id: child, trigger_run_id: x, reset_dag_run: true}";
    let jobs = format!(
        "child: {{tasks: [{{task_key: t, condition_task: {{op: EQUAL_TO, left: a, right: a}}}}]}}
j: {{tasks: [{{task_key: a, {call}}}, {{task_key: s, sensor_task: {{external_task: {{job: child, allowed_states: [running, success]}}}}}},
  {{task_key: b, depends_on: [{{task_key: s}}], {call}}}]}}"
    );
    Scratch::jobs(&jobs).bundle("run j").expect(0);
}

#[test]
fn a_repair_does_not_adopt_the_child_of_another_item() {
    let item = "{task_key: i, run_job_task: {trigger_dag_id: child, trigger_run_id: same}}";
    let each = format!("{{task_key: e, for_each_task: {{inputs: '[1, 2]', task: {item}}}}}");
    let bundle =
        Scratch::jobs(&(job("child", "", &[shell("t", "true", "")]) + &job("j", "", &[each])));
    bundle.bundle("run j").expect(1);
    bundle.bundle("repair").expect(1).says("already has a run `same`");
}

#[test]
fn a_rename_during_a_run_keeps_its_history_its_limit_and_its_child() {
    let gate = Scratch::empty();
    let hold = shell("hold", &format!("cd '{}'; {}", gate.root.display(), super::HOLD), "");
    let call = format!(
        "{{task_key: call, run_job_task: {{job_id: '${{resources.jobs.kid.id}}'}}, {}}}",
        super::after("hold")
    );
    let jobs = job("kid", "name: K", &[shell("t", "true", "")])
        + &job("old", "name: P, queue: {enabled: false}", &[hold, call]);
    let bundle = Scratch::jobs(&jobs);
    bundle.bundle("deploy").expect(0);
    let listed = bundle.json("jobs list", 0);
    let run_now = format!("jobs run-now --job-id {}", listed[1]["job_id"]);
    let mut first = bundle
        .program("bundle")
        .args(run_now.split(' '))
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    super::wait_for_file(&gate, "started");
    bundle.write(
        "databricks.yml",
        bundle.read("databricks.yml").replace("kid", "child").replace("old: ", "new: "),
    );
    bundle.bundle("deploy --auto-approve").expect(0);
    bundle.bundle(&run_now).expect(1).says("MAXIMUM_CONCURRENT_RUNS_REACHED");
    gate.write("go", "");
    assert!(first.wait().unwrap().success());
    assert_eq!(bundle.json("runs list new", 0).as_array().unwrap().len(), 2);
}

#[test]
fn a_repair_that_was_killed_before_it_reached_the_child_starts_no_second_one() {
    let jobs = "child: {tasks: [{task_key: pay, command_task: {command: [sh, -c, 'echo paid >> out']}},
  {task_key: slow, depends_on: [{task_key: pay}], command_task: {command: [sh, -c, 'test -e ok || { touch ok; sleep 60; }']}}]}
parent: {tasks: [{task_key: t, run_job_task: {job_id: '${resources.jobs.child.id}'}}]}";
    let bundle = Scratch::jobs(jobs);
    let mut running = bundle.spawn("run parent");
    crate::support::eventually("the child's last task", || bundle.root.join("ok").exists());
    running.kill().unwrap();
    running.wait().unwrap();
    crate::support::eventually("the interruption", || {
        bundle.bundle("runs list").stdout.matches("FAILED").count() == 2
    });

    // What such a repair leaves: one more interrupted attempt, with no child.
    let store = bundlec::store::Store::open(&bundle.root.join(".databricks/local")).unwrap();
    let first = store.attempts(1).unwrap().remove(0);
    let second = bundlec::store::Attempt {
        id: first.id + 1,
        number: 1,
        output: Default::default(),
        ..first
    };
    store.put_attempt(&second).unwrap();
    bundle.bundle("repair 1").expect(0);
    assert_eq!(bundle.read("out"), "paid\n");
}
