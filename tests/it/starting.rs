//! `init`, `graph` and `completions`.

use crate::support::{Scratch, snapshot};

#[test]
fn each_template_validates_and_runs() {
    for (template, result) in [
        ("python", "the total is 245"),
        ("spark", "the best customer is south"),
        ("sensors", "have arrived"),
    ] {
        let bundle = Scratch::empty().file(".gitignore", "mine");
        bundle.bundle(&format!("init {template}")).expect(0).says("kept your own .gitignore");
        bundle.bundle("validate --all-targets --strict").expect(0).says("scratch_bundle");
        bundle.bundle("run main").expect(0).says(result);
        bundle
            .shell("git init -q; git add -A; PRE_COMMIT_HOME=../hooks pre-commit run")
            .expect(0)
            .says("Passed");
        bundle.bundle("deploy --local").expect(0);
        assert_eq!(bundle.read(".gitignore"), "mine");
    }
}

#[test]
fn init_overwrites_nothing() {
    let bundle = Scratch::empty().file("new folder/src/report.py", "mine");
    bundle.bundle("init --output-dir 'new folder'").expect(2).says("already has `src/report.py`");
    Scratch::empty().file("src", "").bundle("init").expect(2).says("already has `src`");
    assert_eq!(bundle.shell("find . -type f").stdout, "./new folder/src/report.py\n");
}

#[test]
fn graphs() {
    let lines = [
        "graph -q",
        "graph -q parent",
        "graph -q parent --format mermaid",
        "graph -q parent --format dot",
        "graph -q parent --format svg",
        "graph -q parnet",
    ];
    snapshot(
        "graphs",
        &(Scratch::fixture("deployed").transcript(&lines)
            + &Scratch::fixture("lakehouse").transcript(&["graph -q", "graph -q everything"])),
    );
}

#[test]
fn bash_completes_a_command() {
    let script = "source <(bundle completions bash); COMP_WORDS=(bundle val); COMP_CWORD=1; _bundle bundle val bundle; echo $COMPREPLY";
    assert_eq!(Scratch::empty().shell(&format!("bash -c '{script}'")).stdout, "validate\n");
}
