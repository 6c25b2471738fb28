//! Real Sail, real Apache Spark and real dbt.

use std::path::PathBuf;

use super::python::notebook;
use crate::support::servers::{Server, free_port};
use crate::support::{Scratch, exit_value, fixture_files, repository, results, snapshot, task};

/// The Apache Spark that `bundle` installs for itself, which the tests' own servers use too.
fn spark_home() -> PathBuf {
    let version = "j: {tasks: [{task_key: t, existing_cluster_id: c, spark_submit_task: {parameters: [--version]}}]}";
    Scratch::jobs(version).bundle("run j").expect(0).says("version 4");
    let pattern = repository().join("target/test-cache/env-*/lib/*/site-packages/pyspark/jars");
    glob::glob(pattern.to_str().unwrap())
        .unwrap()
        .flatten()
        .next()
        .unwrap()
        .parent()
        .unwrap()
        .into()
}

#[test]
fn every_task_type_gives_the_same_rows_twice() {
    let bundle = Scratch::fixture("lakehouse");
    bundle.bundle("validate --strict").expect(0);
    bundle.shell(&format!("SPARK_HOME='{}' sh -e jvm/build", spark_home().display())).expect(0);
    let rows = |child: i64| {
        let said = bundle.bundle("run everything").expect(0).stderr;
        let lines = said.lines().filter(|line| {
            line.starts_with("refine |") && !line.contains("Installing")
                || line.contains("not run locally")
        });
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
fn everyday_databricks_code() {
    let bundle =
        Scratch::jobs("j: {tasks: [{task_key: t, notebook_task: {notebook_path: everyday.py}}]}");
    let bundle = fixture_files("spark")
        .into_iter()
        .fold(bundle, |bundle, (path, text)| bundle.file(&path, text));
    bundle.bundle("run j").expect(0).says("not run locally: GRANT").says("→ 2");
    // Sail would write beside a folder with a space in its name.
    assert_eq!(bundle.shell("find .. -name '*%20*' -o -name '*%25*'").stdout, "");
}

#[test]
fn expressions_give_the_answers_of_apache_spark() {
    let bundle = Scratch::jobs(
        "j: {tasks: [{task_key: t, notebook_task: {notebook_path: expressions.py}}]}",
    )
    .file(
        "expressions.py",
        std::fs::read(repository().join("fixtures/spark/expressions.py")).unwrap(),
    );
    bundle.bundle("run j").expect(0);
    let bundle = bundle.file("bundle.toml", "[spark]\nengine = 'spark'");
    bundle.bundle("run j --state-dir other").expect(0);
    let bundle = bundle.notebook("expressions.py", "spark.table('many').count()");
    bundle
        .bundle("run j")
        .expect(1)
        .says("`main.default.many` is a Delta table, and this engine has no Delta");
}

#[test]
fn spark_works_in_an_interpreter_that_did_not_expect_it() {
    let bundle = notebook("from elsewhere import count\ndbutils.notebook.exit(count())");
    let module =
        "from databricks.sdk.runtime import spark\ndef count(): return spark.range(3).count()";
    assert_eq!(exit_value(&bundle.file("src/elsewhere.py", module).json("run j", 0), "t"), "3");
}

#[test]
fn one_job_gives_the_same_rows_on_three_engines() {
    let arguments = "/Volumes/c/s/v/orders, /Volumes/c/s/v/totals";
    let jobs = format!(
        "seed: {{tasks: [{{task_key: t, notebook_task: {{notebook_path: seed.py}}}}]}}
script: {{tasks: [{{task_key: t, existing_cluster_id: c, spark_python_task: {{python_file: job.py, parameters: [{arguments}]}}}}]}}
submit: {{tasks: [{{task_key: t, existing_cluster_id: c, spark_submit_task: {{parameters: ['${{workspace.file_path}}/job.py', {arguments}]}}}}]}}
tables: {{tasks: [{{task_key: t, notebook_task: {{notebook_path: tables.py}}}}]}}"
    );
    let seed = "spark.createDataFrame([('a', 1), ('b', 2), ('a', 4)], 'customer string, amount int').write.parquet('/Volumes/c/s/v/orders')";
    let tables =
        "spark.sql('CREATE TABLE IF NOT EXISTS c.s.t (n INT, day STRING) PARTITIONED BY (day)')
spark.sql(\"INSERT INTO c.s.t VALUES (1, 'mon')\")
spark.table('c.s.t').write.mode('overwrite').saveAsTable('c.s.u')
dbutils.notebook.exit(spark.sql(\"SELECT sum(n) FROM c.s.u WHERE day = 'mon'\").first()[0])";
    let code = std::fs::read(repository().join("fixtures/lakehouse/src/by_customer.py")).unwrap();
    let bundle = Scratch::jobs(&jobs)
        .notebook("seed.py", seed)
        .notebook("tables.py", tables)
        .file("job.py", code);
    let gives_the_rows = |job: &str| {
        drop(bundle.bundle(&format!("run {job}")).expect(0).says("rows: [('A', 5), ('B', 2)]"))
    };
    bundle.bundle("run seed").expect(0);
    gives_the_rows("script");

    let home = spark_home();
    let start = |program: &str, arguments: &str, port: u16| {
        let mut command = bundle.program(home.join("bin").join(program));
        command
            .env("SPARK_HOME", &home)
            .env("SPARK_LOCAL_IP", "127.0.0.1")
            .env("PYSPARK_PYTHON", home.join("../../../../bin/python"));
        Server::start(command.args(arguments.split(' ')), port)
    };
    let port = free_port();
    let settings = format!(
        "--conf spark.ui.enabled=false --conf spark.connect.grpc.binding.address=127.0.0.1 --conf spark.connect.grpc.binding.port={port}"
    );
    let connect = start(
        "spark-submit",
        &format!(
            "--master local[2] {settings} --class org.apache.spark.sql.connect.service.SparkConnectServer spark-internal"
        ),
        port,
    );
    bundle.write("bundle.toml", format!("[spark]\nurl = 'sc://127.0.0.1:{port}'"));
    gives_the_rows("script");
    assert_eq!(exit_value(&bundle.json("run tables", 0), "t"), "1");
    drop(connect);
    bundle.write("bundle.toml", "[spark]\nengine = 'spark'");
    assert_eq!(exit_value(&bundle.json("run tables", 0), "t"), "2");

    let (port, page) = (free_port(), free_port());
    bundle.write("master.conf", "spark.master.rest.enabled false\n");
    let _master = start(
        "spark-class",
        &format!(
            "org.apache.spark.deploy.master.Master --host 127.0.0.1 --port {port} --webui-port 0 --properties-file master.conf"
        ),
        port,
    );
    let worker = format!(
        "org.apache.spark.deploy.worker.Worker --host 127.0.0.1 --webui-port {page} -c 2 -m 2g -d ../work spark://127.0.0.1:{port}"
    );
    let _worker = start("spark-class", &worker, page);
    bundle.write("bundle.toml", format!("[spark]\nmaster = 'spark://127.0.0.1:{port}'"));
    gives_the_rows("submit");
    assert!(bundle.shell("ls ../work").stdout.contains("app-"), "the worker ran nothing");
}

#[test]
fn a_job_that_never_touches_spark_installs_nothing() {
    let bundle = Scratch::fixture("weather").env("BUNDLE_CACHE_DIR", "cache");
    bundle.bundle("run daily").expect(0);
    assert_eq!(bundle.shell("ls cache | cut -d- -f1").stdout, "runtime\n");
}

fn pipeline(file: &str, code: &str) -> Scratch {
    let root = format!(
        "bundle: {{name: b}}\nresources: {{pipelines: {{p: {{catalog: c, schema: s, libraries: [{{file: {{path: {file}}}}}]}}}}}}"
    );
    Scratch::empty().file("databricks.yml", root).file(file, code)
}

#[test]
fn a_pipeline_runs_by_itself_and_fails_clearly() {
    let code = "from pyspark import pipelines as dp
@dp.materialized_view
def second(): return spark.read.table('first')
@dp.table(name='first')
def make(): return spark.range(3)";
    let bundle = pipeline("p.py", code);
    bundle
        .bundle("run p --full-refresh-all")
        .expect(0)
        .says("first: 3 rows\nupdate | second: 3 rows");
    assert!(!bundle.bundle("run p --refresh second").expect(0).stderr.contains("first: 3 rows"));
    pipeline("p.sql", "CREATE MATERIALIZED VIEW a AS SELECT * FROM b; CREATE MATERIALIZED VIEW b AS SELECT * FROM a")
        .bundle("run p")
        .expect(1)
        .says("a → b → a");
    let strict = "CREATE MATERIALIZED VIEW a (CONSTRAINT big EXPECT (id > 0) ON VIOLATION FAIL UPDATE) AS SELECT * FROM range(3)";
    pipeline("p.sql", strict)
        .bundle("run p")
        .expect(1)
        .says("1 of 3 rows of `a` break the expectation `big`");
}

#[test]
fn several_change_feeds_make_one_history() {
    let code = "import dlt
from pyspark.sql.functions import struct
for name, row in {'backfill': (1, 'old', 1, 9), 'live': (1, 'new', 2, 0)}.items():
    dlt.view(name=name)(lambda row=row: spark.createDataFrame([row], 'id int, v string, day int, n int'))
for kind in (1, 2):
    dlt.create_streaming_table(f'scd{kind}')
    for name in ('live', 'backfill'):
        dlt.apply_changes(f'scd{kind}', name, ['id'], struct('day', 'n'), stored_as_scd_type=kind)
@dlt.view
def report():
    print([it.v for it in dlt.read('scd1').collect()], sorted((it.v, it['__END_AT'] and it['__END_AT'].day) for it in dlt.read('scd2').collect()))
    return dlt.read('scd1')";
    pipeline("p.py", code).bundle("run p").expect(0).says("['new'] [('new', None), ('old', 2)]");
}

#[test]
fn sensors_see_what_a_parallel_task_writes() {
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

#[test]
fn what_an_engine_lacks_is_named_with_the_way_out() {
    let scala = notebook("# MAGIC %scala\n# MAGIC val x = 1");
    scala
        .bundle("plan j")
        .expect(0)
        .says("will fail if it gets there: a `%scala` cell cannot run locally (src/main.py:2)");
    scala.bundle("run j").expect(1).says("`--skip TASK`");
    let run = notebook(
        "spark.sql('SELECT id FROM range(3) QUALIFY row_number() OVER (ORDER BY id) = 1').show()",
    )
    .json("run j", 1);
    assert!(task(&run, "t")["error_trace"].as_str().unwrap().contains("Sail lacks it"));
}
