//! `validate` and `explain`, through the binary.

use bundlec::check::catalogue::RULES;

use crate::support::{Scratch, fixture_files, repository, snapshot};

fn broken() -> Scratch {
    let shop = Scratch::fixture("shop");
    let text = shop
        .read("resources/nightly.yml")
        .replace("            - task_key: extract\n", "            - task_key: extrct\n");
    let text = text
        .replace("{{job.parameters.day}}", "{{ds}}")
        .replace("catalog: ${var.catalog}", "catalogue: ${var.catalog}");
    let root = shop.read("databricks.yml").replace("status: UNPAUSED", "status: ON");
    shop.file("resources/nightly.yml", text).file("databricks.yml", root)
}

#[test]
fn every_form_of_diagnostics() {
    let lines = ["pretty", "concise", "json", "github"]
        .map(|form| format!("validate --all-targets --diagnostics {form}"));
    snapshot("diagnostics", &broken().transcript(&lines.each_ref().map(String::as_str)));
    snapshot("sarif", &broken().bundle("validate -q --diagnostics sarif").expect(1).stdout);
}

#[test]
fn the_resolved_configuration() {
    snapshot(
        "resolved",
        &Scratch::fixture("shop")
            .transcript(&["validate -t dev -o yaml", "validate -t prod -o yaml"]),
    );
}

#[test]
fn yaml_output_reads_back_as_the_same_values() {
    let values = "['0016792308389E31', '831877e8', '1.10', '2024-01-01', '1_000', '010', 'true', 'null', 'no', '1:30', 7, 1.5, \"a\\tb\"]";
    let bundle = Scratch::empty()
        .file("databricks.yml", format!("bundle: {{name: b}}\ndefinitions: {values}"));
    let (json, yaml) =
        (bundle.json("validate", 0), bundle.bundle("validate -o yaml").expect(0).stdout);
    assert!(yaml.contains("- \"2024-01-01\"\n"), "{yaml}");
    assert_eq!(
        bundle.file("databricks.yml", yaml).json("validate", 0)["definitions"],
        json["definitions"]
    );
}

#[test]
fn explain() {
    let lines = [
        "explain dependency-cycle",
        "explain dependency-cycel",
        "explain -t prod resources.jobs.nightly.tasks.extract.max_retries",
        "explain -t prod resources.jobs.nightly.schedule.pause_status",
        "explain -t prod resources.jobs.nightly.tasks[1].task_key",
        "explain resources.jobs.nightly.name",
        "explain resources.jobs.nightly.tasks.extrct",
    ];
    snapshot("explain", &Scratch::fixture("shop").transcript(&lines));
}

#[test]
fn levels_comments_and_strict() {
    let bundle = Scratch::empty()
        .file("databricks.yml", "bundle: {name: b}\nvariables:\n  spare: {default: 1}\n");
    bundle.bundle("validate").expect(0).says("1 warning");
    bundle.bundle("validate --strict").expect(1);
    bundle.write("bundle.toml", "[rules]\nunused-variable = 'error'");
    bundle.bundle("validate").expect(1);
    bundle.write(
        "databricks.yml",
        "bundle: {name: b}\nvariables:\n  spare: {default: 1} # bundle: ignore[unused-variable]\n  other: {}\n",
    );
    bundle.bundle("validate").expect(1).says("1 error").says("`other`");
}

#[test]
fn colour_only_where_it_is_wanted() {
    assert!(
        broken()
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", "")
            .bundle("validate")
            .stdout
            .contains('\x1b')
    );
    assert!(
        !broken()
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", "1")
            .bundle("validate")
            .stdout
            .contains('\x1b')
    );
}

#[test]
fn bad_input_gets_a_located_message() {
    let bundle = Scratch::empty();
    let mut transcript = bundle.transcript(&["validate", "validate nowhere", "validate ."]);
    bundle.write("databricks.yml", "");
    transcript += &bundle.transcript(&["validate --diagnostics concise"]);
    bundle.write(
        "databricks.yml",
        "bundle: {name: b}\ninclude:\n  - folder.yml\n  - loop.yml\n  - latin.yml\n  - huge.yml\n",
    );
    bundle.write("latin.yml", b"# ol\xe1\n");
    bundle.shell("mkdir folder.yml; ln -s loop.yml loop.yml; truncate -s 70M huge.yml").expect(0);
    transcript += &bundle.transcript(&[
        "validate --diagnostics concise",
        "validate -t prod -q --diagnostics concise",
        "validate --var a",
    ]);
    snapshot("bad_input", &transcript);
}

#[test]
fn validate_and_plan_write_nothing() {
    let bundle = Scratch::fixture("shop");
    let listing = || bundle.shell("find . | sort").stdout;
    let before = listing();
    bundle.bundle("validate").expect(0);
    bundle.bundle("plan nightly").expect(0);
    assert_eq!(listing(), before);
}

/// The hook as `.pre-commit-hooks.yaml` declares it, with the binary under test in place of a fresh build.
#[test]
fn pre_commit_blocks_a_broken_bundle_in_a_monorepo() {
    let hooks = std::fs::read_to_string(repository().join(".pre-commit-hooks.yaml")).unwrap();
    let mut hooks: Vec<serde_json::Value> = serde_yaml::from_str(&hooks).unwrap();
    hooks[0]["language"] = "system".into();
    let config = serde_json::json!({ "repos": [{ "repo": "local", "hooks": hooks }] });
    let in_folder = |name: &'static str| {
        fixture_files(name)
            .into_iter()
            .map(move |(path, text)| (format!("teams/{name}/{path}"), text))
    };
    let repo = in_folder("shop")
        .chain(in_folder("weather"))
        .fold(Scratch::empty(), |it, (path, text)| it.file(&path, text));
    let home = repo.root.with_file_name("home").display().to_string();
    let repo = repo.file(".pre-commit-config.yaml", config.to_string()).env("HOME", &home);
    let commit = || {
        repo.shell(
            "git add -A; git -c user.name=Test -c user.email=test@example.com commit -qm change",
        )
    };
    repo.shell("mkdir \"$HOME\"; git init -q; pre-commit install").expect(0);
    commit().expect(0);

    let (path, good) =
        ("teams/shop/resources/nightly.yml", repo.read("teams/shop/resources/nightly.yml"));
    repo.write(
        path,
        good.replace("          max_retries: 1\n", "          depends_on: [{task_key: publish}]\n"),
    );
    commit().expect(1).says("dependency-cycle");
    repo.write(path, good + "# mended\n");
    commit().expect(0);
    repo.write("notes.txt", "in no bundle");
    commit().expect(0);
    repo.shell("git rm -q teams/weather/src/collect.py").expect(0);
    commit().expect(1).says("missing-file");
}

/// `UPDATE_DOCS=1 cargo test catalogue` writes the page.
#[test]
fn the_catalogue_in_the_docs_is_current() {
    let row = |rule: &&bundlec::syntax::Rule| {
        format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.code, rule.severity.name(), rule.summary())
    };
    let section = |rule: &&bundlec::syntax::Rule| format!("\n## {}\n\n{}", rule.code, rule.page());
    let page = format!(
        "# Rules\n\n<!-- Generated from the rules' source by `UPDATE_DOCS=1 cargo test catalogue`. -->\n\n\
         `bundle explain CODE` prints the same pages. [Checking](checking.md) says how to silence a rule or change its level.\n\n\
         | Code | Level | Fault |\n|---|---|---|\n{}{}",
        RULES.iter().map(row).collect::<String>(),
        RULES.iter().map(section).collect::<String>(),
    );
    let path = repository().join("docs/rules.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "run `UPDATE_DOCS=1 cargo test catalogue`"
    );
}

#[test]
fn a_comment_on_a_block_silences_its_lines() {
    let jobs = "j:\n  parameters:\n    - name: query\n      default: | # bundle: ignore[unknown-reference]\n        SELECT *\n\n          FROM {{table}}\n";
    Scratch::jobs(jobs).bundle("validate --strict").expect(0);
    Scratch::jobs(&jobs.replace("ignore", "note")).bundle("validate --strict").expect(1);
    let mistyped = Scratch::jobs(&jobs.replace("unknown-", "unkown-"));
    mistyped.bundle("validate --strict").expect(1).says("there is no rule `unkown-reference`");
}

#[test]
fn a_fix_that_could_change_another_use_is_not_made() {
    let jobs = "j: {tasks: [{task_key: a, notebook_task: {notebook_path: &path ./nb, base_parameters: {name: *path}}},
        {task_key: b, notebook_task: {notebook_path: ./either}}]}";
    let bundle = Scratch::jobs(jobs)
        .notebook("nb.py", "")
        .notebook("either.py", "")
        .file("either.sql", "-- Databricks notebook source");
    let before = bundle.read("databricks.yml");
    bundle.bundle("validate --fix").expect(1).says("2 errors");
    assert_eq!(bundle.read("databricks.yml"), before);
}

#[test]
fn explain_reaches_a_key_that_holds_dots() {
    let bundle = Scratch::jobs("j: {tags: {spark.sql.x: here, spark: other}}");
    bundle.bundle("explain resources.jobs.j.tags.spark.sql.x").expect(0).says("= \"here\"");
}

#[test]
fn a_fix_that_would_break_another_target_is_not_made() {
    let bundle = Scratch::fixture("shop");
    bundle.replace(
        "resources/nightly.yml",
        "          libraries:\n            - whl: ../dist/*.whl\n",
        "",
    );
    bundle.replace(
        "databricks.yml",
        "max_retries: 3",
        "max_retries: 3\n            - {task_key: transform, libraries: [{whl: dist/*.whl}]}",
    );
    let before = bundle.read("resources/nightly.yml");
    bundle.bundle("validate --fix -t dev").expect(0).says("not-portable");
    assert_eq!(bundle.read("resources/nightly.yml"), before);
}

#[test]
fn python_of_any_depth_is_checked_or_passed_over() {
    let shapes = [
        ("", "1 + ", ""),
        ("", "-", ""),
        ("", "(", ")"),
        ("x", ".f(1, 2)", ""),
        ("", "lambda a, b: ", ""),
        ("", "[0, ", "]"),
        ("", "1 if 2 else ", ""),
    ];
    for (start, opening, closing) in shapes {
        for depth in [480, 990, 100_000] {
            let end = if start.is_empty() { "1" } else { "" };
            let code =
                format!("y = {start}{}{end}{}", opening.repeat(depth), closing.repeat(depth));
            let bundle =
                Scratch::jobs("j: {tasks: [{task_key: t, notebook_task: {notebook_path: n.py}}]}");
            bundle.notebook("n.py", &code).bundle("validate").expect(0);
        }
    }
}
