//! Every type of task sees the same tables.

use super::{extension_folder, spark_home};
use crate::support::{Scratch, exit_value, results, snapshot};

#[test]
fn every_task_type_gives_the_same_rows_twice() {
    let bundle = Scratch::fixture("lakehouse");
    bundle.bundle("validate --strict").expect(0);
    bundle.shell(&format!("SPARK_HOME='{}' sh -e jvm/build", spark_home().display())).expect(0);
    let rows = |child: i64| {
        let said = bundle.bundle("run everything").expect(0).stderr;
        let lines = said
            .lines()
            .filter(|line| line.starts_with("refine |") && !line.contains("Starting Spark"));
        format!(
            "{}\n\n{}",
            lines.collect::<Vec<_>>().join("\n"),
            exit_value(&bundle.json(&format!("runs show {child}"), 0), "print")
        )
    };
    let first = rows(2);
    snapshot("lakehouse", &first);
    assert_eq!(rows(4), first);
}

#[test]
fn sensors_see_what_a_parallel_task_writes() {
    extension_folder();
    let sensor = |key: &str, probe: &str| {
        format!(
            "{{task_key: {key}, sensor_task: {{{probe}, poke_interval: 0.1, timeout: 300, silent_fail: true}}}}"
        )
    };
    let jobs = format!(
        "j: {{tasks: [{}, {}, {{task_key: write, notebook_task: {{notebook_path: write.sql}}}}]}}",
        sensor(
            "rows",
            "sql: {query: 'SELECT count(*) FROM c.s.t WHERE day = :day', parameters: {day: '{{ds}}'}}"
        ),
        sensor("day", "partition: {table: c.s.t, values: {day: '{{ds}}'}}"),
    );
    let write = "-- Databricks notebook source\nCREATE WIDGET TEXT day DEFAULT '2026-05-01';\n-- COMMAND ----------\nCREATE TABLE c.s.t AS SELECT date('${day}') AS day";
    let run = Scratch::jobs(&jobs).file("write.sql", write).json("run j --date 2026-05-01", 0);
    assert_eq!(results(&run), "SUCCESS day=SUCCESS rows=SUCCESS write=SUCCESS");
}
