use serde_json::{Value as Json, json};

use super::Editor;
use crate::support::Scratch;

const ROOT: &str = "bundle: {name: b}
include: [resources/*.yml]
variables:
  size: {default: 1}
  api_token: {default: hush-hush}
  lonely: {default: x}
targets:
  dev: {default: true}
  prod:
    variables: {size: 8}
    resources: {jobs: {etl: {tasks: [{task_key: load, timeout_seconds: 60}]}}}
";
const ETL: &str = "resources:
  jobs:
    etl:
      schedule: {quartz_cron_expression: '0 0 6 1 1 ?', timezone_id: UTC}
      parameters: [{name: day, default: '${var.api_token}'}]
      job_clusters:
        - job_cluster_key: main
          new_cluster: {spark_version: 15.4.x-scala2.12, node_type_id: i3.xlarge, num_workers: '${var.size}'}
      tasks:
        - task_key: load
          job_cluster_key: main
          notebook_task:
            notebook_path: ../src/load.py
        - task_key: report
          depends_on:
            - task_key: load
          max_retries: 1
          notebook_task:
            notebook_path: ../src/load.py
            base_parameters: {note: 'é😀 {{tasks.load.run_id}}'}
";
const WATCH: &str = "resources:
  jobs:
    watch:
      tags: {a: '${var.lonely}'}
      tasks:
        - task_key: load
          sensor_task: {external_task: {job: etl, task_key: load}}
";
const FILE: &str = "resources/etl.yml";

fn bundle() -> Scratch {
    let bundle = Scratch::empty()
        .file("databricks.yml", ROOT)
        .file(FILE, ETL)
        .file("resources/watch.yml", WATCH)
        .notebook("src/load.py", "print(1)");
    let other = "resources: {jobs: {other: {tasks: [{task_key: t, run_job_task: {job_id: '${resources.jobs.etl.id}'}}]}}}";
    bundle
        .file("resources/other.yml", other)
        .file("resources/far.yml", "resources: {jobs: {faraway: {tasks: []}}}")
        .file("bundle.toml", "[rules]\nnot-portable = 'off'")
}

/// Applies a workspace edit to the files on disk.
fn apply(bundle: &Scratch, edit: &Json) {
    for (uri, edits) in edit["changes"].as_object().unwrap() {
        let path = reqwest::Url::parse(uri).unwrap().to_file_path().unwrap();
        let mut lines: Vec<Vec<u16>> = std::fs::read_to_string(&path)
            .unwrap()
            .split('\n')
            .map(|it| it.encode_utf16().collect())
            .collect();
        for edit in edits.as_array().unwrap().iter().rev() {
            let number = |at: &str| edit.pointer(at).unwrap().as_u64().unwrap() as usize;
            lines[number("/range/start/line")].splice(
                number("/range/start/character")..number("/range/end/character"),
                edit["newText"].as_str().unwrap().encode_utf16(),
            );
        }
        bundle.write(
            path.to_str().unwrap(),
            lines.iter().map(|it| String::from_utf16(it).unwrap()).collect::<Vec<_>>().join("\n"),
        );
    }
}

#[test]
fn the_first_diagnostics_of_an_edit_are_those_of_validate() {
    let edits = [
        (FILE, "            - task_key: load", "            - task_key: laod"),
        (FILE, "max_retries: 1", "max_retries: [1"),
        (FILE, "${var.size}", "${var.sise}"),
        (FILE, "max_retries: 1", "description: ${resources.jobs.farawy.id}"),
        (FILE, "max_retries: 1", "description: ${resources.jobs.other.id}"),
        (FILE, "    etl:", "    faraway: {tasks: []}\n    etl:"),
        ("resources/watch.yml", "task_key: load}", "task_key: gone}"),
        ("databricks.yml", "  lonely:", "  unused: {default: 1}\n  lonely:"),
        ("databricks.yml", "task_key: load,", "task_key: lod,"),
    ];
    for (path, old, new) in edits {
        let bundle = bundle();
        let shown = Editor::ours(&bundle).edit(path, old, new).diagnostics(path);
        bundle.replace(path, old, new);
        let all: Vec<Json> = serde_json::from_str(
            &bundle.bundle("validate --all-targets --diagnostics json").stdout,
        )
        .unwrap();
        let expected: Vec<&Json> = all.iter().filter(|it| it["file"] == path).collect();
        assert_eq!((shown.len(), all.is_empty()), (expected.len(), false), "{new}: {shown:#?}");
        for (shown, expected) in shown.iter().zip(expected) {
            let message = shown["message"].as_str().unwrap();
            assert!(
                message.starts_with(expected["message"].as_str().unwrap())
                    && message.ends_with(expected["help"].as_str().unwrap_or("")),
                "{message}"
            );
            assert_eq!(shown["range"]["start"]["line"].as_u64().unwrap() + 1, expected["line"]);
        }
    }
}

#[test]
fn diagnostics_follow_unsaved_edits_across_files_and_count_in_utf16() {
    let bundle = bundle();
    let mut editor = Editor::ours(&bundle);
    assert_eq!(editor.open(FILE, &ETL.replace('\n', "\r\n")).diagnostics(FILE), [Json::Null; 0]);
    let change = |line: u32, from: u32, to: u32, text: &str| json!({ "range": { "start": { "line": line, "character": from }, "end": { "line": line, "character": to } }, "text": text });
    let changes = [change(9, 20, 24, "fetch"), change(19, 37, 39, "😀😀")];
    editor.notify(
        "textDocument/didChange",
        json!({ "textDocument": { "uri": editor.uri(FILE), "version": 9 }, "contentChanges": changes }),
    );
    assert_eq!(editor.diagnostics("resources/watch.yml")[0]["code"], "bad-sensor");
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri(FILE) } }));
    assert_eq!(editor.diagnostics("resources/watch.yml"), [Json::Null; 0]);

    let shown = editor.edit(FILE, "{{tasks.load.", "{{tasks.gone.").diagnostics(FILE);
    assert_eq!(shown[0]["range"]["start"], json!({ "line": 19, "character": 41 }));
    assert_eq!(editor.open("notes/other.yml", "resources:\n  jo‸").ask("completion"), Json::Null);
    assert!(
        editor.open("resources/unsaved.yml", "resources:\n  jo‸").labels().contains(&"jobs".into())
    );
    editor.request("shutdown", Json::Null).unwrap();
    editor.notify("exit", Json::Null);
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn completion_while_half_typed() {
    let bundle = bundle();
    let mut editor = Editor::ours(&bundle);
    let cases = [
        ("max_retries: 1", "max_re‸", "max_retries run_if", "task_key"),
        ("max_retries: 1", "‸", "max_retries", "depends_on"),
        ("max_retries: 1", "run_if: ‸", "ALL_DONE", ""),
        ("max_retries: 1", "disabled: t‸", "true", ""),
        ("max_retries: 1", "job_cluster_key: \"‸", "main", ""),
        ("max_retries: 1", "health:\n            ru‸", "rules", ""),
        ("max_retries: 1", "libraries:\n            - ‸", "pypi whl", ""),
        ("max_retries: 1", "run_job_task: {job_id: ‸}", "${resources.jobs.watch.id}", ""),
        ("max_retries: 1", "run_job_task: {trigger_dag_id: w‸", "watch faraway", ""),
        ("            - task_key: load", "            - task_key: ‸", "load", "report"),
        (
            "depends_on:\n            - task_key: load",
            "depends_on: [{task_key: ‸",
            "load",
            "report",
        ),
        (
            "            - task_key: load\n          max_retries: 1",
            "            - task_key: l‸\n          oops\n          a: [",
            "load",
            "",
        ),
        ("max_retries: 1", "description: é😀 ${‸", "var resources bundle", ""),
        ("max_retries: 1", "description: ${var.‸}", "size lonely", "var"),
        ("max_retries: 1", "description: \"${resources.jobs.w‸", "watch", ""),
        ("{{tasks.load.run_id}}", "{{job.parameters.‸}}", "day", ""),
        ("{{tasks.load.run_id}}", "{{tasks.‸", "load", "report"),
        ("{{tasks.load.run_id}}", "{{tasks.load.‸}}", "values result_state", ""),
        (
            "base_parameters: {note: 'é😀 {{tasks.load.run_id}}'}",
            "base_parameters:\n              a: {{job.trigger.time.‸}}",
            "iso_date",
            "",
        ),
        ("../src/load.py", "../‸", "src resources", ""),
        ("../src/load.py", "../src/lo‸", "load.py", ""),
        ("timezone_id: UTC", "timezone_id: Eu‸", "Europe/Lisbon", ""),
    ];
    for (old, new, wanted, unwanted) in cases {
        let labels = editor.edit(FILE, old, new).labels();
        assert!(
            wanted.split(' ').all(|it| labels.contains(&it.into()))
                && !labels.contains(&unwanted.into()),
            "{new}: {labels:?}"
        );
    }
    let edit = &editor
        .edit(FILE, "max_retries: 1", "description: é😀 ${var.s‸i}")
        .ask("completion")[0]["textEdit"]["range"];
    assert_eq!((&edit["start"]["character"], &edit["end"]["character"]), (&json!(33), &json!(35)));
}

#[test]
fn no_place_in_a_file_that_is_cut_short_upsets_it() {
    let bundle = bundle();
    let mut editor = Editor::ours(&bundle);
    for (at, _) in ETL.char_indices().step_by(3) {
        for rest in ["", &ETL[at..]] {
            editor.open(FILE, &format!("{}‸{rest}", &ETL[..at]));
            ["completion", "hover", "definition", "codeAction"]
                .iter()
                .for_each(|method| drop(editor.ask(method)));
        }
    }
}

#[test]
fn hover_and_definition() {
    let bundle = bundle();
    let mut editor = Editor::ours(&bundle);
    let mut hover = |old: &str, new: &str| {
        editor.edit(FILE, old, new).ask("hover")["contents"]["value"].as_str().unwrap().to_string()
    };
    assert_eq!(hover("${var.size}", "${var.si‸ze}"), "```yaml\ndev: 1\nprod: 8\n```");
    assert!(hover("num_workers", "num_‸workers").ends_with("```yaml\ndev: 1\nprod: 8\n```"));
    assert!(
        hover("max_retries", "max_‸retries").starts_with("**max_retries**: a whole number\n\n")
    );
    assert!(hover("0 0 6", "0 0‸ 6").contains("-01-01 06:00:00\n- "));
    assert!(!hover("${var.api_token}", "${var.api‸_token}").contains("hush"));

    let cases = [
        ("            - task_key: load", "            - task_key: lo‸ad", FILE, 9),
        ("{{tasks.load.", "{{tasks.l‸oad.", FILE, 9),
        ("          job_cluster_key: main", "          job_cluster_key: ‸main", FILE, 6),
        ("${var.size}", "${v‸ar.size}", "databricks.yml", 3),
        ("max_retries: 1", "description: ${resources.jobs.watch‸.id}", "resources/watch.yml", 2),
        ("../src/load.py", "../src/lo‸ad.py", "src/load.py", 0),
    ];
    for (old, new, file, line) in cases {
        let found = editor.edit(FILE, old, new).ask("definition");
        assert_eq!(
            (&found["uri"], &found["range"]["start"]["line"]),
            (&json!(editor.uri(file)), &json!(line)),
            "{new}"
        );
    }
}

#[test]
fn a_rename_and_the_fixes_leave_a_valid_bundle() {
    let bundle = bundle();
    let mut editor = Editor::ours(&bundle);
    editor.edit(FILE, "{{tasks.load.", "{{tasks.lo‸ad.");
    let mut rename = |name: &str| {
        editor.request("textDocument/rename", json!({ "textDocument": editor.place["textDocument"], "position": editor.place["position"], "newName": name }))
    };
    assert!(rename("report").unwrap_err().contains("already has") && rename("a b").is_err());
    bundle.replace("databricks.yml", "hush-hush", "'{{tasks.load.run_id}}'");
    assert!(
        rename("fetch").unwrap_err().contains("the variable `api_token`") && rename("010").is_err()
    );
    bundle.write("databricks.yml", ROOT);
    let hidden = "{task_key: t, sensor_task: {external_task: {job: etl, task_key: 'lo${bundle.git.origin_url}ad'}}}";
    bundle.write(
        "resources/hidden.yml",
        format!("resources: {{jobs: {{hidden: {{tasks: [{hidden}]}}}}}}"),
    );
    assert!(rename("fetch").unwrap_err().contains("is not written out"));
    bundle.shell("rm resources/hidden.yml").expect(0);
    apply(&bundle, &rename("fetch").unwrap());
    assert_eq!(
        bundle.read(FILE),
        ETL.replace("task_key: load", "task_key: fetch").replace("tasks.load", "tasks.fetch")
    );
    assert_eq!(
        bundle.read("resources/watch.yml"),
        WATCH.replace("task_key: load}", "task_key: fetch}")
    );
    assert_eq!(bundle.read("databricks.yml"), ROOT.replace("load", "fetch"));

    for (right, wrong) in [
        ("load.py", "lo‸ad"),
        ("max_retries", "max_re‸tires"),
        ("var.size", "var.si‸ez"),
        ("tasks.fetch", "tasks.fe‸th"),
        ("load.py", "lo‸da.py"),
        ("  - task_key: fetch\n          max", "  - task_key: fe‸th\n          max"),
    ] {
        let (before, actions) =
            (bundle.read(FILE), editor.edit(FILE, right, wrong).ask("codeAction"));
        bundle.replace(FILE, right, &wrong.replace(super::CURSOR, ""));
        apply(&bundle, &actions[0]["edit"]);
        assert_eq!(bundle.read(FILE), before);
    }
}

#[test]
fn a_file_that_cannot_be_read_raises_nothing_in_its_overrides() {
    let bundle = bundle().file(FILE, ETL.replace("max_retries: 1", "max_retr"));
    bundle.replace(
        "databricks.yml",
        "60}",
        "60}, {task_key: c, depends_on: [{task_key: report}], command_task: {command: [ls]}}",
    );
    assert_eq!(
        bundle
            .bundle("validate --all-targets --diagnostics concise -q")
            .expect(1)
            .says("yaml-syntax")
            .stdout
            .lines()
            .count(),
        1
    );
}

#[test]
fn the_nearest_name_replaces_the_name_and_not_its_prefix() {
    let bundle = bundle();
    bundle.replace("databricks.yml", "variables:\n", "variables:\n  vars: {default: 1}\n");
    let actions = Editor::ours(&bundle).edit(FILE, "var.size", "var.va‸rz").ask("codeAction");
    bundle.replace(FILE, "var.size", "var.varz");
    apply(&bundle, &actions[0]["edit"]);
    assert_eq!(bundle.read(FILE), ETL.replace("var.size", "var.vars"));
}
