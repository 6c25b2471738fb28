use super::Editor;
use crate::support::{Scratch, fixture_files, repository};

#[test]
fn neovim() {
    let bundle = Scratch::empty()
        .file("trial.lua", std::fs::read(repository().join("tests/clients/neovim.lua")).unwrap());
    bundle.bundle("init").expect(0);
    let seen = bundle.shell("XDG_CACHE_HOME=.. XDG_STATE_HOME=.. nvim --headless --clean -n resources/main.yml -c 'luafile trial.lua' </dev/null").expect(0);
    seen.says("diagnostic: task `report` depends on `ex`")
        .says("completed: - task_key: extract")
        .says("jumped to:         - task_key: extract");
}

#[test]
fn yaml_language_server_with_our_schema() {
    let bundle = Scratch::empty();
    bundle.bundle("init").expect(0);
    let program =
        repository().join("target/test-tools/node/node_modules/.bin/yaml-language-server");
    let (mut editor, file) =
        (Editor::start(&bundle, bundle.program(program).arg("--stdio")), "resources/main.yml");
    let typos = editor.edit(file, "max_retries: 2", "max_retires: 2").diagnostics(file);
    assert!(
        typos.len() == 1 && typos[0]["message"].as_str().unwrap().contains("max_retires"),
        "{typos:?}"
    );
    assert!(
        editor.edit(file, "max_retries: 2", "max_re‸").labels().contains(&"max_retries".into())
    );
    assert!(
        editor.edit(file, "max_retries", "max_re‸tries").ask("hover")["contents"]["value"]
            .as_str()
            .unwrap()
            .contains("retr")
    );

    let task = |field: &str| {
        format!(
            "targets: {{t: {{variables: {{a: 1, b: {{x: 1}}}}, resources: {{jobs: {{j: {{tasks: [{{{field}}}]}}}}}}}}}}"
        )
    };
    let good = [
        "max_retries: '${var.n}'",
        "run_if: '${var.r}'",
        "new_cluster: '${var.c}'",
        "disabled: 'true'",
        "description: 1.10",
    ]
    .map(task);
    let bad =
        ["max_retries: many", "run_if: ALL_DOEN", "depends_on: a", "disabled: perhaps"].map(task);
    let whole = ["shop", "weather", "lakehouse", "deployed", "served"]
        .into_iter()
        .flat_map(fixture_files)
        .filter(|(path, _)| path.ends_with(".yml") && !path.contains("dbt"));
    let good = good
        .into_iter()
        .chain(whole.map(|(_, text)| text))
        .chain(["anchors: &a {x: 1}\nshared: *a".into()])
        .map(|text| (text, 0));
    for (number, (text, faults)) in
        good.chain(bad.into_iter().chain(["resorces: {}".into()]).map(|text| (text, 1))).enumerate()
    {
        let path = format!("{number}.yml");
        let found = editor
            .open(&path, &format!("# yaml-language-server: $schema=bundle.schema.json\n{text}"))
            .diagnostics(&path);
        assert_eq!(found.len().min(1), faults, "{text}: {found:#?}");
    }
}
