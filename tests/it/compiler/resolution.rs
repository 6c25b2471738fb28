//! The rules by which a bundle resolves, the surprising ones above all.

use bundlec::config::Options;
use serde_json::{Value as Json, json};

use crate::support::memory::{Memory, places};

const NOTEBOOK: &str = "# Databricks notebook source\n";

/// The tree, and the codes that were reported.
fn resolve_with(root: &str, others: &[(&str, &str)], options: Options) -> (Json, String) {
    let root = format!("bundle: {{name: b}}\n{root}");
    let compilation = Memory::of(others.iter().copied().chain([("databricks.yml", root.as_str())]))
        .compile(&options);
    let codes = compilation
        .diagnostics
        .iter()
        .map(|it| it.rule.code)
        .filter(|code| *code != "unused-variable");
    (
        compilation.targets.first().map_or(Json::Null, |it| it.tree.to_json()),
        codes.collect::<Vec<_>>().join(" "),
    )
}

#[track_caller]
fn resolve(root: &str, others: &[(&str, &str)]) -> Json {
    let (tree, codes) = resolve_with(root, others, Options::default());
    assert_eq!(codes, "");
    tree
}

fn codes(root: &str, others: &[(&str, &str)]) -> String {
    resolve_with(root, others, Options::default()).1
}

#[test]
fn scalars_follow_the_dialect() {
    let tree = resolve(
        "definitions: [010, 0x1F, 1_000, 1:30, yes, True, ~, 1e3, 2024-01-01, !!str 5]",
        &[],
    );
    assert_eq!(
        tree["definitions"],
        json!([10, 31, 1000, "1:30", "yes", true, null, 1000.0, "2024-01-01", "5"])
    );
    let job = "resources: {jobs: {j: {timeout_seconds: '60', queue: {enabled: off}, tags: {a: 1.10, b: 831877e8, c: 5}}}}";
    let (tree, codes) = resolve_with(job, &[], Options::default());
    let job = &tree["resources"]["jobs"]["j"];
    assert_eq!((&job["timeout_seconds"], &job["queue"]["enabled"]), (&json!(60), &json!(false)));
    assert_eq!(
        (&job["tags"], codes.as_str()),
        (&json!({"a": "1.10", "b": "831877e8", "c": "5"}), "number-as-text number-as-text")
    );
}

#[test]
fn an_include_overrides_the_root_file_and_lists_concatenate() {
    let files = [
        ("b.yml", "definitions: {x: b, list: [3]}"),
        ("a.yml", "definitions: {x: a, list: [2], y: ~}"),
    ];
    let tree = resolve("include: ['*.yml']\ndefinitions: {x: root, y: kept, list: [1]}", &files);
    assert_eq!(tree["definitions"], json!({"x": "b", "y": "kept", "list": [1, 2, 3]}));
    assert_eq!(tree["include"], json!(["a.yml", "b.yml"]));
}

#[test]
fn variables_take_the_highest_source() {
    let root = "variables: {a: {default: 1}, b: {default: 1}, c: {default: 1}, d: {default: 1}, e: {default: 1}, f: ~, g: {lookup: {job: x}}}
targets: {dev: {variables: {a: t, b: t, c: t, d: t}}}
definitions: ['${var.a}', '${var.b}', '${var.c}', '${var.d}', '${var.e}', '${var.f}', '${var.g}', '$${var.a}']";
    let file = [(
        ".databricks/bundle/dev/variable-overrides.json",
        r#"{"a": "file", "b": "file", "c": "file", "g": "file"}"#,
    )];
    let environment = [("BUNDLE_VAR_a", "env"), ("BUNDLE_VAR_b", "")]
        .map(|(name, value)| (name.into(), value.into()))
        .into();
    let (tree, codes) = resolve_with(
        root,
        &file,
        Options { variables: vec![("a".into(), "flag".into())], environment, ..Options::default() },
    );
    assert_eq!(
        (&tree["definitions"], codes.as_str()),
        (&json!(["flag", "", "file", "t", 1, "${var.f}", "${var.g}", "$${var.a}"]), "")
    );
}

#[test]
fn references_chain_nest_and_reach_into_values() {
    let root = "variables:
  env: {default: dev}
  size_dev: {default: 4}
  c: {default: {libs: [{jar: '${bundle.name}.jar'}]}}
  alias: {default: '${var.c}'}
definitions: ['${var.size_${var.env}}', 'x ${var.alias.libs[0].jar}', '${bundle.git.commit}', '${workspace.file_path}']";
    let files = "/Workspace/Users/${workspace.current_user.userName}/.bundle/b/default/files";
    assert_eq!(resolve(root, &[])["definitions"], json!([4, "x b.jar", "", files]));
}

#[test]
fn a_relative_path_starts_from_the_file_that_uses_it() {
    let job = "resources: {jobs: {j: {tasks: [{task_key: a, notebook_task: {notebook_path: '${var.path}'}}]}}}";
    let root = "include: [jobs/*.yml]\nsync: {paths: [., ../lib]}\nworkspace: {root_path: /r}\nvariables: {path: {default: ./nb.py}}";
    let tree = resolve(root, &[("jobs/j.yml", job), ("jobs/nb.py", NOTEBOOK), ("../lib/x.py", "")]);
    assert_eq!(
        tree["resources"]["jobs"]["j"]["tasks"][0]["notebook_task"]["notebook_path"],
        "/Workspace/r/files/bundle/jobs/nb"
    );
    assert_eq!(tree["sync"]["paths"], json!(["bundle", "lib"]));
}

#[test]
fn a_git_source_is_checked_only_when_it_is_this_repository() {
    let job = |url: &str| {
        let source =
            format!("git_source: {{git_url: '{url}', git_provider: gitHub, git_branch: main}}");
        format!(
            "resources: {{jobs: {{j: {{{source}, tasks: [{{task_key: a, notebook_task: {{notebook_path: src/gone}}}}]}}}}}}"
        )
    };
    let git = [
        ("../.git/HEAD", "ref: refs/heads/main"),
        (
            "../.git/config",
            "[remote \"origin\"]\n\turl = https://user:t0ken@example.com/us/repo.git",
        ),
    ];
    assert_eq!(
        resolve(&job("https://example.com/them/other"), &git)["bundle"]["git"]["origin_url"],
        "https://example.com/us/repo.git"
    );
    let files = Memory::of(git.into_iter().chain([(
        "databricks.yml",
        format!("bundle: {{name: b}}\n{}", job("git@example.com:us/repo")).as_str(),
    )]));
    let compilation = files.compile(&Options::default());
    assert_eq!(
        (places(&compilation), compilation.has_errors()),
        (vec!["databricks.yml:2 missing-file".into()], false)
    );
}

#[test]
fn a_replaced_complex_variable_is_reported_at_the_override() {
    let root = "variables: {s: {default: {quartz_cron_expression: 0 0 6 * * ?, timezone_id: UTC}}}
resources: {jobs: {j: {schedule: '${var.s}'}}}
targets:
  dev:
    variables: {s: {timezone_id: UTC}}";
    let files = Memory::of([("databricks.yml", format!("bundle: {{name: b}}\n{root}"))]);
    assert_eq!(places(&files.compile(&Options::default())), ["databricks.yml:6 missing-field"]);
}

#[test]
fn unknowns_pass_every_check() {
    let root = "variables: {v: ~}
resources:
  jobs:
    whole: {tasks: '${var.v}', schedule: '${var.v}'}
    parts:
      schedule: {quartz_cron_expression: '${var.v}', timezone_id: '${var.v}', pause_status: '${var.v}'}
      parameters: '${var.v}'
      job_clusters: [{job_cluster_key: '${var.v}', new_cluster: '${var.v}'}]
      tasks:
        - {task_key: '${var.v}', notebook_task: {notebook_path: './${var.v}.py'}, max_retries: '${var.v}'}
        - task_key: b
          depends_on: [{task_key: anything}]
          job_cluster_key: any
          run_if: '${var.v}'
          spark_python_task: {python_file: '${var.v}', parameters: ['{{job.parameters.x}}', '{{tasks.y.values.z}}']}";
    assert_eq!(codes(root, &[]), "");
}

#[test]
fn growth_is_refused_quickly() {
    let aliases: String =
        (1..30).map(|n| format!("  a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    assert_eq!(codes(&format!("definitions:\n  a0: &a0 x\n{aliases}"), &[]), "limit-exceeded");
    for doubled in ["'${var.vP}${var.vP}'", "['${var.vP}', '${var.vP}']"] {
        let variables: String = (1..60)
            .map(|n| {
                format!("  v{n}: {{default: {}}}\n", doubled.replace('P', &(n - 1).to_string()))
            })
            .collect();
        let codes = codes(&format!("variables:\n  v0: {{default: x}}\n{variables}"), &[]);
        assert!(codes.split(' ').all(|code| code == "limit-exceeded"), "{codes}");
    }
    let chain: String =
        (0..150).map(|n| format!("  v{n}: {{default: '${{var.v{}}}'}}\n", n + 1)).collect();
    assert!(
        codes(&format!("variables:\n{chain}  v150: {{default: x}}"), &[])
            .starts_with("limit-exceeded")
    );
}

#[test]
fn code_checks_are_quiet_when_they_cannot_be_sure() {
    let job =
        "resources: {jobs: {j: {tasks: [{task_key: a, notebook_task: {notebook_path: nb.py}}]}}}";
    let verdict = |code: &str| codes(job, &[("nb.py", &format!("{NOTEBOOK}{code}"))]);
    let read = "dbutils.widgets.get('w')";
    assert_eq!(verdict(&format!("import os\nx = int({read})")), "missing-widget");
    for certain in [
        "if R == 'a': pass",
        "x = R or 'a'",
        "for x in R.split(): pass",
        "getArgument('w')",
        "print(R.upper().strip())",
    ] {
        assert_eq!(verdict(&certain.replace('R', read)), "missing-widget", "{certain}");
    }
    let doubts = [
        "WorkspaceClient().dbutils.widgets.text('w', '')",
        "setup(WorkspaceClient().dbutils)",
        "if done: dbutils.notebook.exit('')\n# COMMAND ----------",
        "dbutils.notebook.exit('')\n# COMMAND ----------\n# MAGIC %run ./gone\n# COMMAND ----------\nnot Python",
        "pip install tabulate\n# COMMAND ----------",
        "  indented = 1\n# COMMAND ----------",
        "import helpers",
        "setup(dbutils)",
        "dbutils.widgets.text(name, '')",
        "dbutils.widgets.text('w', '')",
        "if done: dbutils.notebook.exit('')",
    ];
    for doubt in doubts {
        assert_eq!(verdict(&format!("{doubt}\n{read}")), "", "{doubt}");
    }
    for guarded in [
        "try:\n  R\nexcept Exception: pass",
        "def f():\n  R",
        "x = R if y else 1",
        "# R",
        "s = \"R\"",
    ] {
        assert_eq!(verdict(&guarded.replace('R', read)), "", "{guarded}");
    }
}

#[test]
fn a_disabled_task_has_no_faults_of_code() {
    let job = "resources: {jobs: {j: {tasks: [{task_key: a, disabled: true, notebook_task: {notebook_path: nb.py}}]}}}";
    assert_eq!(codes(job, &[("nb.py", &format!("{NOTEBOOK}dbutils.widgets.get('w')"))]), "");
}

#[test]
fn a_condition_on_a_parameter_is_checked_against_its_default() {
    let job = "resources: {jobs: {j: {parameters: [{name: n, default: 'DEFAULT'}],
  tasks: [{task_key: a, condition_task: {op: LESS_THAN, left: '{{job.parameters.n}}', right: '1'}}]}}}";
    assert_eq!(
        ["abc", "2", ""].map(|it| codes(&job.replace("DEFAULT", it), &[])),
        ["bad-condition", "", ""]
    );
}

#[test]
fn an_entry_point_may_be_a_function_of_a_package_in_any_folder() {
    let job = "resources: {jobs: {j: {tasks: [{task_key: a, existing_cluster_id: c,
  python_wheel_task: {package_name: lib, entry_point: go}}]}}}";
    let project = [
        ("pyproject.toml", "project = {name = 'lib'}"),
        ("python/lib/__init__.py", "def go(): pass"),
    ];
    assert_eq!(codes(job, &project), "");
}

#[test]
fn a_number_inside_longer_text_keeps_its_spelling_and_warns() {
    let root = "variables: {v: {default: 1.10}}\nresources: {jobs: {j: {name: 'lib==${var.v}'}}}";
    let (tree, codes) = resolve_with(root, &[], Options::default());
    assert_eq!(
        (&tree["resources"]["jobs"]["j"]["name"], &*codes),
        (&json!("lib==1.10"), "number-as-text")
    );
}

#[test]
fn sql_that_cannot_be_read_for_certain_gets_no_verdict() {
    let job = "resources: {jobs: {j: {tasks: [{task_key: a, sql_task: {warehouse_id: w, file: {path: q.sql}}}]}}}";
    for sql in [
        r"SELECT 'it\'s', 'a,:b'",
        "AS $$ x = {'a':1}[:n] $$",
        "/* a /* b */ WHERE d = :day */",
        "SELECT raw /* c */ :a",
    ] {
        assert_eq!(codes(job, &[("q.sql", sql)]), "", "{sql}");
    }
}

#[test]
fn a_run_target_is_the_notebook_of_that_name() {
    let job =
        "resources: {jobs: {j: {tasks: [{task_key: a, notebook_task: {notebook_path: nb.py}}]}}}";
    let (own, other) = (
        format!("{NOTEBOOK}# MAGIC %run ./lib/c"),
        format!("{NOTEBOOK}# MAGIC %python\n# MAGIC dbutils.notebook.run('./nb', 1)"),
    );
    assert_eq!(codes(job, &[("nb.py", &own), ("lib/c.py", "not Python"), ("lib/c.R", &other)]), "");
}
