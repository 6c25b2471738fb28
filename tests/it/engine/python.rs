//! How a task's Python is found, started and ended.

use serde_json::json;

use super::{after, exits_with, job, notebook, with_tasks};
use crate::support::{Scratch, results, snapshot, task, traceback};

#[test]
fn a_traceback_is_at_the_notebooks_own_file_and_line() {
    let bundle = notebook("# MAGIC %run ./lib\n\n# COMMAND ----------\n\nx = 1\nfail()")
        .notebook("src/lib.py", "def fail():\n    raise KeyError('gone')");
    let run = bundle.json("run j", 1);
    snapshot("traceback", &traceback(task(&run, "t")));
    assert_eq!(task(&run, "t")["error"], "KeyError: 'gone'");
}

/// A bundle whose job `j` runs `n.ipynb`, which has a title and then these cells of code.
fn ipynb(code: &[&[&str]]) -> Scratch {
    let mut cells = vec![json!({ "cell_type": "markdown", "metadata": {}, "source": ["# Title"] })];
    for lines in code {
        cells.push(json!({ "cell_type": "code", "metadata": {}, "source": lines }));
    }
    let text = format!("{:#}", json!({ "cells": cells, "metadata": {}, "nbformat": 4 }));
    with_tasks(&["{task_key: t, notebook_task: {notebook_path: n.ipynb}}".into()])
        .file("n.ipynb", text)
}

#[test]
fn an_ipynb_runs_a_line_of_shell() {
    ipynb(&[&["!echo from the shell\n", "x = 0"]]).bundle("run j").expect(0).verify();
}

#[test]
fn an_ipynb_fails_at_the_line_of_its_file() {
    let bundle = ipynb(&[&["!true\n", "x = 0"], &["y = 1\n", "y / x"]]);
    let line = bundle.read("n.ipynb").lines().position(|line| line.contains("y / x")).unwrap() + 1;
    let failed = bundle.bundle("run j").expect(1);
    failed.says(&format!("n.ipynb\", line {line}")).says("ZeroDivisionError");
}

#[test]
fn a_shell_cell_runs() {
    notebook("# MAGIC %sh echo from the shell").bundle("run j").expect(0).verify();
}

#[test]
fn a_cell_can_await() {
    let code = "import asyncio\nawait asyncio.sleep(0)\ndbutils.notebook.exit('awaited')";
    assert_eq!(exits_with(&notebook(code)), "awaited");
}

#[test]
fn code_in_another_encoding_is_refused_at_its_line() {
    let bundle = notebook("");
    bundle.write("src/main.py", b"# Databricks notebook source\nprint('a\xe7\xe3o')");
    bundle.bundle("run j").expect(1).verify();
}

/// It runs the file `KEY.py` with two arguments, and has further settings in `more`.
fn script(key: &str, more: &str) -> String {
    let file = format!("python_file: {key}.py, parameters: ['one two', '$HOME']");
    format!("{{task_key: {key}, environment_key: e, spark_python_task: {{{file}}}, {more}}}")
}

fn with_scripts(tasks: &[String]) -> Scratch {
    Scratch::jobs(&job("j", "environments: [{environment_key: e}]", tasks))
}

#[test]
fn each_task_starts_clean() {
    let bundle = with_scripts(&[script("a", ""), script("b", &after("a"))])
        .file("a.py", "import json, os\njson.touched = os.environ['TOUCHED'] = 'yes'")
        .file(
            "b.py",
            "import json, os\nassert not hasattr(json, 'touched') and 'TOUCHED' not in os.environ",
        );
    assert_eq!(results(&bundle.json("run j", 0)), "SUCCESS a=SUCCESS b=SUCCESS");
}

#[test]
fn a_script_gets_its_arguments_and_ends_like_a_program() {
    let code = "import atexit, sys
left_open = open('out.txt', 'w')
left_open.write(repr(sys.argv[1:]))
atexit.register(left_open.write, '!')
sys.exit(0)";
    let bundle = with_scripts(&[script("a", "")]).file("a.py", code);
    bundle.bundle("run j").expect(0);
    assert_eq!(bundle.read("out.txt"), "['one two', '$HOME']!");
}

#[test]
fn a_crash_of_python_fails_only_its_own_task() {
    let bundle = with_scripts(&[script("a", ""), script("crash", "")])
        .file("a.py", "pass")
        .file("crash.py", "import os\nos.kill(os.getpid(), 11)");
    let run = bundle.json("run j", 1);
    assert_eq!(results(&run), "FAILED a=SUCCESS crash=FAILED");
    assert_eq!(
        task(&run, "crash")["error"],
        "Python was killed by signal 11 before the task had ended"
    );
}

#[test]
fn archives_left_open_are_whole_when_the_task_ends() {
    let code = "import gzip, zipfile
z = zipfile.ZipFile('o.zip', 'w')
z.writestr('a', 'x')
g = gzip.open('o.gz', 'wt')
g.write('x')";
    let bundle = notebook(code);
    bundle.bundle("run j").expect(0);
    bundle.shell("python3 -m zipfile -t src/o.zip").expect(0);
    assert_eq!(bundle.shell("python3 -m gzip -d < src/o.gz").expect(0).stdout, "x");
}

/// A repository whose notebook `src/nb` exits with a word from `shared.py`.
fn git_remote() -> Scratch {
    let remote = Scratch::empty()
        .notebook("src/nb.py", "import shared\ndbutils.notebook.exit(shared.WHERE)")
        .file("shared.py", "WHERE = 'committed'");
    let commit = "git -c user.name=Test -c user.email=test@example.com commit -qm code";
    remote.shell(&format!("git init -qb main; git add -A; {commit}")).expect(0);
    remote
}

fn with_git_source(remote: &Scratch) -> Scratch {
    let url = format!("file://{}", remote.root.display());
    let source =
        format!("git_source: {{git_url: '{url}', git_provider: gitHub, git_branch: main}}");
    Scratch::jobs(&job(
        "j",
        &source,
        &["{task_key: t, notebook_task: {notebook_path: src/nb}}".into()],
    ))
}

#[test]
fn a_git_source_is_checked_out() {
    let remote = git_remote();
    assert_eq!(exits_with(&with_git_source(&remote)), "committed");
}

fn edited_clone(remote: &Scratch) -> Scratch {
    let bundle = with_git_source(remote);
    let add = format!("git remote add origin 'file://{}'", remote.root.display());
    bundle.shell(&format!("git init -q; {add}; git pull -q origin main")).expect(0);
    bundle.write("shared.py", "WHERE = 'edited'");
    bundle
}

#[test]
fn a_git_source_that_the_bundle_is_a_clone_of_is_the_working_tree() {
    assert_eq!(exits_with(&edited_clone(&git_remote())), "edited");
}

#[test]
fn a_tag_of_the_bundles_own_repository_is_checked_out() {
    let remote = git_remote();
    remote.shell("git tag v1").expect(0);
    let bundle = edited_clone(&remote);
    bundle.replace("databricks.yml", "git_branch: main", "git_tag: v1");
    assert_eq!(exits_with(&bundle), "committed");
}

#[test]
fn the_commit_that_is_checked_out_is_the_working_tree() {
    let remote = git_remote();
    let bundle = edited_clone(&remote);
    bundle.replace("databricks.yml", "git_branch: main", "git_commit: '${bundle.git.commit}'");
    assert_eq!(exits_with(&bundle), "edited");
}
