//! After any edits, the plan names what was edited, and after the deploy it is empty.

use serde_json::{Value as Json, json};

use super::pick;
use crate::deploy::{Workspace, deploys_to_an_empty_plan};
use crate::support::Scratch;

/// Sets or removes one field of a job, or adds or removes a task.
fn edit(random: &mut fastrand::Rng, job: &mut Json) {
    let (number, key) = (random.u8(1..4), format!("t{}", random.u8(..4)));
    let choices = [
        ("/timeout_seconds", json!(number)),
        ("/max_concurrent_runs", json!(number + 1)),
        ("/description", json!(format!("line\n{number}"))),
        ("/tags", json!({ &key: pick(random, &["", "0", "a"]) })),
        ("/queue", json!({ "enabled": false })),
        ("/parameters", json!([{ "name": key, "default": number.to_string() }])),
        ("/email_notifications", json!({ "on_failure": [format!("{key}@example.com")] })),
        (
            "/schedule",
            json!({ "quartz_cron_expression": format!("0 {number} 6 * * ?"), "timezone_id": "UTC" }),
        ),
        ("/tasks/0/max_retries", json!(number)),
        ("/tasks/0/retry_on_timeout", json!(true)),
        ("/tasks/0/notebook_task/base_parameters", json!({ "source": pick(random, &["", "a"]) })),
    ];
    let tasks = job["tasks"].as_array_mut().unwrap();
    match (choices.get(random.usize(..choices.len() + 3)), tasks.iter().position(|task| task["task_key"] == key)) {
        (None, Some(at)) => drop(tasks.remove(at)),
        (None, None) => tasks.push(json!({ "task_key": key, "depends_on": [{ "task_key": "first" }], "notebook_task": { "notebook_path": "/n" } })),
        (Some((path, value)), _) => {
            let (parent, field) = path.rsplit_once('/').unwrap();
            let parent = job.pointer_mut(parent).unwrap().as_object_mut().unwrap();
            if parent.remove(field).is_none_or(|old| old != *value && random.bool()) {
                parent.insert(field.into(), value.clone());
            }
        }
    }
}

#[test]
fn random_edits_show_in_the_plan_and_deploy_to_an_empty_one() {
    let workspace = Workspace::start();
    for bundle in [Scratch::empty(), workspace.connect(Scratch::empty())] {
        let mut random = fastrand::Rng::with_seed(6);
        let first = json!({ "task_key": "first", "notebook_task": { "notebook_path": "/n" } });
        let mut jobs: Json = (0..12)
            .map(|n| (format!("j{n}"), json!({ "name": format!("j{n}"), "tasks": [first] })))
            .collect();
        for round in 0..25 {
            let edited: Vec<String> =
                (0..12).filter(|_| round == 0 || random.bool()).map(|n| format!("j{n}")).collect();
            edited.iter().for_each(|key| edit(&mut random, &mut jobs[key]));
            bundle.write(
                "databricks.yml",
                json!({ "bundle": { "name": "b" }, "resources": { "jobs": jobs } }).to_string(),
            );
            for (node, step) in bundle.json("plan", 0)["plan"].as_object().unwrap() {
                let is_edited = edited.iter().any(|key| *node == format!("resources.jobs.{key}"));
                assert_eq!(
                    step["action"] != "skip",
                    is_edited,
                    "round {round}, {node}: {step:#}\n{}",
                    jobs[&node[15..]]
                );
            }
            deploys_to_an_empty_plan(&bundle, "");
        }
    }
}
