use serde_json::json;

use crate::support::{Scratch, exit_value, results, snapshot, task, tool};

pub fn notebook(code: &str) -> Scratch {
    Scratch::jobs("j: {tasks: [{task_key: t, notebook_task: {notebook_path: src/main.py}}]}")
        .notebook("src/main.py", code)
}

#[test]
fn a_traceback_is_at_the_notebooks_own_file_and_line() {
    let bundle = notebook("# MAGIC %run ./lib\n\n# COMMAND ----------\n\nx = 1\nfail()")
        .notebook("src/lib.py", "def fail():\n    raise KeyError('gone')");
    let run = bundle.json("run j", 1);
    let trace = task(&run, "t")["error_trace"].as_str().unwrap();
    let lines: Vec<&str> =
        trace.lines().filter(|line| !line.trim().starts_with(['^', '~'])).collect();
    snapshot("traceback", &lines.join("\n"));
    assert_eq!(task(&run, "t")["error"], "KeyError: 'gone'");
}

#[test]
fn an_ipynb_runs_and_fails_at_its_line() {
    let cell =
        |kind: &str, lines: &[&str]| json!({ "cell_type": kind, "metadata": {}, "source": lines });
    let cells = [
        cell("markdown", &["# Title"]),
        cell("code", &["!echo from the shell\n", "x = 0"]),
        cell("code", &["y = 1\n", "y / x"]),
    ];
    let text = format!("{:#}", json!({ "cells": cells, "metadata": {}, "nbformat": 4 }));
    let line = text.lines().position(|line| line.contains("y / x")).unwrap() + 1;
    let bundle =
        Scratch::jobs("j: {tasks: [{task_key: t, notebook_task: {notebook_path: n.ipynb}}]}")
            .file("n.ipynb", text);
    bundle
        .bundle("run j")
        .expect(1)
        .says("t | from the shell")
        .says(&format!("n.ipynb\", line {line}"))
        .says("ZeroDivisionError");
}

#[test]
fn dbutils_is_ours_with_and_without_the_sdk() {
    let code = "from databricks.sdk.runtime import dbutils as imported
import importlib.util
assert imported is dbutils
dbutils.notebook.exit(importlib.util.find_spec('databricks.sdk.core') is not None)";
    let bundle = notebook(code)
        .file("bundle.toml", format!("[run]\npython = '{}'", tool("python").display()));
    assert_eq!(exit_value(&bundle.json("run j", 0), "t"), "True");
    bundle.shell("python3 -m venv --without-pip .venv; rm bundle.toml").expect(0);
    assert_eq!(exit_value(&bundle.json("run j", 0), "t"), "False");
}

#[test]
fn the_file_system_is_local_and_stays_inside_its_folder() {
    let code = "fs = dbutils.fs
fs.put('/Volumes/c/s/v/a/ü.txt', 'one')
fs.cp('dbfs:/Volumes/c/s/v/a', 'dbfs:/tmp/b', True)
fs.mv('/tmp/b/ü.txt', 'dbfs:/../../../escaped.txt')
assert fs.rm('/Volumes/c/s/v/a', True) and not fs.rm('/Volumes/c/s/v/a')
try: fs.put('dbfs:/escaped.txt', 'two')
except FileExistsError: dbutils.notebook.exit([(f.path, f.size, f.isDir()) for f in fs.ls('/')] + [fs.head('/escaped.txt')])";
    let bundle = notebook(code);
    assert_eq!(
        exit_value(&bundle.json("run j", 0), "t"),
        "[('dbfs:/escaped.txt', 3, False), ('dbfs:/tmp/', 0, True), 'one']"
    );
    assert_eq!(bundle.read(".databricks/local/data/default/dbfs/escaped.txt"), "one");
}

#[test]
fn task_values_have_limits() {
    notebook("dbutils.jobs.taskValues.set('k', 'x' * 50_000)")
        .bundle("run j")
        .expect(1)
        .says("the limit is 48 KiB");
    notebook("dbutils.jobs.taskValues.set('k', 2**64 + 1)")
        .bundle("run j")
        .expect(1)
        .says("would not read back the same");
    notebook("dbutils.jobs.taskValues.set('k', {1})")
        .bundle("run j")
        .expect(1)
        .says("not JSON serializable");
    notebook("for n in range(251): dbutils.jobs.taskValues.set(str(n), n)")
        .bundle("run j")
        .expect(1)
        .says("250 values");
    notebook("key = 'other'\ndbutils.jobs.taskValues.get(key, 'k', default=1)")
        .bundle("run j")
        .expect(1)
        .says("has no task `other`");
}

#[test]
fn decoy_credentials_do_not_reach_a_task() {
    let code = "import os
from databricks.sdk.core import Config
assert not [name for name, value in os.environ.items() if 'decoy' in value], os.environ
assert os.environ['WANTED'] == 'yes' and os.environ['AWS_EC2_METADATA_DISABLED'] == 'true'
import botocore.session
assert botocore.session.get_session().get_credentials() is None
try: Config(auth_type='pat')
except ValueError: dbutils.notebook.exit('no credentials')";
    let mut bundle =
        notebook(code).file("bundle.toml", "[run]\npass_env = ['WANT*']").env("WANTED", "yes");
    bundle.write("home/.databrickscfg", "[DEFAULT]\nhost = http://127.0.0.1:9\ntoken = decoy\n");
    bundle.write(
        "home/.aws/credentials",
        "[default]\naws_access_key_id = decoy\naws_secret_access_key = decoy\n",
    );
    let home = bundle.root.join("home").display().to_string();
    for name in [
        "DATABRICKS_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
        "AZURE_CLIENT_SECRET",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GITHUB_TOKEN",
        "BUNDLE_SECRET_A_B",
    ] {
        bundle = bundle.env(name, "a-decoy");
    }
    assert_eq!(exit_value(&bundle.env("HOME", &home).json("run j", 0), "t"), "no credentials");
}

#[test]
fn a_secret_is_masked_everywhere_and_still_reaches_a_repair() {
    let jobs = "j: {tasks: [{task_key: a, notebook_task: {notebook_path: a.py}},
        {task_key: b, depends_on: [{task_key: a}], command_task: {command: [sh, -c, 'test -e go && test $0 = \"$(echo 2retnuh | rev)\"', '{{tasks.a.values.k}}']}}]}";
    let code = "s = dbutils.secrets.get('my-scope', 'key')\nprint('it is', s)\ndbutils.jobs.taskValues.set('k', s)\ndbutils.notebook.exit(s)";
    let bundle = Scratch::jobs(jobs).notebook("a.py", code);
    bundle.bundle("run j").expect(1).says("set BUNDLE_SECRET_MY_SCOPE_KEY");
    let bundle = bundle.env("BUNDLE_SECRET_MY_SCOPE_KEY", "hunter2");
    let shown = bundle.transcript(&["run j", "runs logs", "runs show -o json"]);
    assert!(shown.contains("it is [REDACTED]") && !shown.contains("hunter2"), "{shown}");
    bundle.write("go", "");
    bundle.bundle("repair").expect(0);
    bundle.shell("grep -rl hunter2 .databricks").expect(1);
}

#[test]
fn each_task_starts_clean_and_ends_like_a_program() {
    let jobs = "j: {environments: [{environment_key: e}], tasks: [
        {task_key: a, environment_key: e, spark_python_task: {python_file: a.py, parameters: ['one two', '$HOME']}},
        {task_key: b, depends_on: [{task_key: a}], environment_key: e, spark_python_task: {python_file: b.py}},
        {task_key: crash, environment_key: e, spark_python_task: {python_file: crash.py}}]}";
    let first =
        "import atexit, json, os, sys\njson.touched = os.environ['TOUCHED'] = 'yes'\nleft_open = open('out.txt', 'w')
left_open.write(repr(sys.argv[1:]))\natexit.register(left_open.write, '!')\nsys.exit(0)";
    let second =
        "import json, os\nassert not hasattr(json, 'touched') and 'TOUCHED' not in os.environ";
    let bundle = Scratch::jobs(jobs)
        .file("a.py", first)
        .file("b.py", second)
        .file("crash.py", "import os\nos.kill(os.getpid(), 11)");
    let run = bundle.json("run j", 1);
    assert_eq!(results(&run), "FAILED a=SUCCESS b=SUCCESS crash=FAILED");
    assert_eq!(
        task(&run, "crash")["error"],
        "Python was killed by signal 11 before the task had ended"
    );
    assert_eq!(bundle.read("out.txt"), "['one two', '$HOME']!");
}

#[test]
fn a_wheel_task_runs_the_bundles_project_from_a_cached_environment() {
    let bundle = Scratch::fixture("shop");
    let line = "run nightly --date 2026-05-01 --only +transform";
    assert_eq!(
        task(&bundle.json(line, 0), "transform")["task_values"]["arguments"],
        json!(["--day=2026-05-01"])
    );
    bundle.write("src/shop/cli.py", "def main():\n    print('edited')\n");
    assert!(
        !bundle.bundle(line).expect(0).says("transform | edited").stderr.contains("Installing")
    );
}

#[test]
fn a_wheel_task_takes_a_built_wheel_from_its_libraries() {
    let jobs = "j: {parameters: [{name: p, default: pushed}], tasks: [{task_key: t, existing_cluster_id: c, libraries: [{whl: vendor/*.whl}],
        python_wheel_task: {package_name: shop, entry_point: transform, named_parameters: {own: x}}}]}";
    let (bundle, project) = (Scratch::jobs(jobs), Scratch::fixture("shop"));
    project
        .shell(&format!(
            "uv build --quiet --wheel --no-create-gitignore --out-dir '{}/vendor'",
            bundle.root.display()
        ))
        .expect(0);
    assert_eq!(
        task(&bundle.json("run j", 0), "t")["task_values"]["arguments"],
        json!(["--own=x", "--p=pushed"])
    );
}

#[test]
fn a_secret_is_masked_in_its_escaped_forms_too() {
    let code = "import base64, json, urllib.parse\ns = dbutils.secrets.get('a', 'b')
print(repr(s), json.dumps(s), urllib.parse.quote(s), urllib.parse.quote_plus(s), base64.b64encode(s.encode()))\nraise KeyError(s)";
    let bundle = notebook(code).env("BUNDLE_SECRET_A_B", "hunt\"er\\ pä@s/s'\nhunter two");
    let shown = bundle.transcript(&["run j", "runs show -o json"]);
    assert!(!shown.contains("hunt") && !shown.contains("aHVud"), "{shown}");
}

#[test]
fn archives_left_open_are_whole_when_the_task_ends() {
    let bundle = notebook(
        "import gzip, zipfile\nz = zipfile.ZipFile('o.zip', 'w')\nz.writestr('a', 'x')\ng = gzip.open('o.gz', 'wt')\ng.write('x')",
    );
    bundle.bundle("run j").expect(0);
    bundle.shell("python -m zipfile -t src/o.zip; test $(gzip -dc src/o.gz) = x").expect(0);
}

#[test]
fn pythons_own_file_calls_reach_volumes_and_the_workspace() {
    let code = "import glob, os, pathlib, shutil, sys
with open('/Volumes/c/s/v/a.txt', 'w') as file: file.write('one')
pathlib.Path('/Volumes/c/s/v/deep/er').mkdir(parents=True)
shutil.copy('/Volumes/c/s/v/a.txt', '/Volumes/c/s/v/deep/er/b.txt')
os.rename('/Volumes/c/s/v/a.txt', '/Volumes/c/s/v/c.txt')
assert dbutils.fs.head('/Volumes/c/s/v/c.txt') == pathlib.Path('/dbfs/Volumes/c/s/v/deep/er/b.txt').read_text() == 'one'
here = dbutils.notebook.entry_point.getDbutils().notebook().getContext().notebookPath().get()
sys.path.append('/Workspace' + os.path.dirname(os.path.dirname(here)))
import helper
found = sorted(glob.glob('/Volumes/c/s/v/**/*.txt', recursive=True))
shutil.rmtree('/Volumes/c/s/v/deep')
dbutils.notebook.exit([helper.NAME, found, os.listdir('/Volumes/c/s/v')])";
    let run = notebook(code).file("helper.py", "NAME = 'imported'").json("run j", 0);
    assert_eq!(
        exit_value(&run, "t"),
        "['imported', ['/Volumes/c/s/v/c.txt', '/Volumes/c/s/v/deep/er/b.txt'], ['c.txt']]"
    );
}

#[test]
fn pip_restart_and_other_notebooks() {
    let cells = [
        "dbutils.widgets.text('w', 'kept')\nbefore = 1",
        "# MAGIC %pip install -q roman==4.2",
        "import roman\ndbutils.library.restartPython()",
        "# MAGIC %sh echo from the shell",
        "import asyncio, roman\nawait asyncio.sleep(0)\nassert 'before' not in globals()
try: dbutils.notebook.run('./other', 1, {'sleep': 600})
except Exception as error: print(error)
dbutils.notebook.exit([roman.toRoman(9), dbutils.widgets.get('w'), dbutils.notebook.run('other', 0, {'sleep': 0})])",
    ];
    let other = "import roman, time\ntime.sleep(int(dbutils.widgets.get('sleep')))\ndbutils.notebook.exit('other')";
    let bundle = notebook(&cells.join("\n# COMMAND ----------\n")).notebook("src/other.py", other);
    bundle
        .bundle("run j")
        .expect(0)
        .says("from the shell")
        .says("ran out of time")
        .says("['IX', 'kept', 'other']");
}

#[test]
fn a_git_source_is_the_working_tree_or_a_checkout() {
    let remote = Scratch::empty()
        .notebook("src/nb.py", "import shared\ndbutils.notebook.exit(shared.WHERE)")
        .file("shared.py", "WHERE = 'committed'");
    remote
        .shell("git init -qb main; git add -A; git -c user.name=Test -c user.email=test@example.com commit -qm code")
        .expect(0);
    let source = format!(
        "git_source: {{git_url: 'file://{}', git_provider: gitHub, git_branch: main}}",
        remote.root.display()
    );
    let bundle = Scratch::jobs(&format!(
        "j: {{{source}, tasks: [{{task_key: t, notebook_task: {{notebook_path: src/nb}}}}]}}"
    ));
    assert_eq!(exit_value(&bundle.json("run j", 0), "t"), "committed");
    bundle
        .shell(&format!(
            "git init -q; git remote add origin 'file://{}'; git pull -q origin main",
            remote.root.display()
        ))
        .expect(0);
    bundle.write("shared.py", "WHERE = 'edited'");
    assert_eq!(exit_value(&bundle.json("run j", 0), "t"), "edited");
}

#[test]
fn an_edit_of_a_nested_requirements_file_makes_a_new_environment() {
    let task = "{task_key: t, existing_cluster_id: c, libraries: [{requirements: all.txt}], notebook_task: {notebook_path: n.py}}";
    let bundle = Scratch::jobs(&format!("j: {{tasks: [{task}]}}"))
        .file("all.txt", "-r 'base list.txt'  # shared\n");
    let bundle = bundle.notebook("n.py", "import six\ndbutils.notebook.exit(six.__version__)");
    for version in ["1.15.0", "1.16.0"] {
        bundle.write("base list.txt", format!("six=={version}"));
        assert_eq!(exit_value(&bundle.json("run j", 0), "t"), version);
    }
}

#[test]
fn code_in_another_encoding_is_refused_at_its_line() {
    let bundle = notebook("");
    bundle.write("src/main.py", b"# Databricks notebook source\nprint('a\xe7\xe3o')");
    bundle.bundle("run j").expect(1).says("line 2 of").says("is not UTF-8 text");
}
