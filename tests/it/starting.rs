//! `init`, `graph` and `completions`.

use crate::support::{Scratch, snapshot, verify};

fn initialised(template: &str) -> Scratch {
    let bundle = Scratch::empty().file(".gitignore", "mine");
    bundle.bundle(&format!("init {template}")).expect(0);
    bundle
}

/// The snapshot holds what `init` says, and then what `validate` says.
fn verify_that_it_validates_and_deploys(template: &str) {
    let bundle = Scratch::empty().file(".gitignore", "mine");
    let init = bundle.bundle(&format!("init {template}")).expect(0);
    let validate = bundle.bundle("validate --all-targets --strict").expect(0);
    verify(&[init.stderr, init.stdout, validate.stderr, validate.stdout].concat());
    bundle.bundle("deploy --local").expect(0);
    assert_eq!(bundle.read(".gitignore"), "mine");
}

#[test]
fn the_python_template_validates_and_deploys() {
    verify_that_it_validates_and_deploys("python");
}

#[test]
fn the_spark_template_validates_and_deploys() {
    verify_that_it_validates_and_deploys("spark");
}

#[test]
fn the_sensors_template_validates_and_deploys() {
    verify_that_it_validates_and_deploys("sensors");
}

#[test]
fn the_lakehouse_template_validates() {
    initialised("lakehouse").bundle("validate --all-targets --strict").expect(0);
}

#[test]
#[ignore = "needs tests/run: Spark"]
fn the_lakehouse_template_passes_its_tests() {
    let bundle = initialised("lakehouse");
    bundle.bundle("test").expect(0);
    bundle.bundle("run -- pytest -q").expect(0);
}

#[test]
#[ignore = "needs tests/run: Spark"]
fn the_templates_for_sql_dbt_and_python_jobs_run() {
    for template in ["default-sql", "dbt-sql", "pydabs"] {
        let run = initialised(template).bundle("run main").expect(0);
        assert!(!run.stdout.contains("Made on first use"), "{template}: {}", run.stdout);
    }
}

#[test]
fn another_template_is_refused() {
    let lines = ["init mlops-stacks", "init https://example.com/template"];
    verify(&Scratch::empty().transcript(&lines));
}

#[test]
fn the_python_template_runs() {
    initialised("python").bundle("run main").expect(0).says("the total is 245");
}

#[test]
#[ignore = "needs tests/run: Spark"]
fn the_spark_template_runs() {
    initialised("spark").bundle("run main").expect(0).says("the best customer is south");
}

#[test]
fn the_sensors_template_runs() {
    initialised("sensors").bundle("run main").expect(0).says("have arrived");
}

#[test]
#[ignore = "needs tests/run: pre-commit"]
fn each_template_passes_its_own_hook() {
    for template in ["python", "spark", "sensors"] {
        let hook = "git init -q; git add -A; PRE_COMMIT_HOME=../hooks pre-commit run";
        initialised(template).shell(hook).expect(0).says("Passed");
    }
}

#[test]
fn init_overwrites_no_file() {
    let bundle = Scratch::empty().file("new folder/src/report.py", "mine");
    bundle.bundle("init --output-dir 'new folder'").expect(2).verify();
    assert_eq!(bundle.shell("find . -type f").stdout, "./new folder/src/report.py\n");
}

#[test]
fn init_puts_no_folder_in_the_place_of_a_file() {
    Scratch::empty().file("src", "").bundle("init").expect(2).verify();
}

#[test]
fn graphs() {
    let mut shown = Scratch::fixture("deployed").transcript(&[
        "graph -q",
        "graph -q parent",
        "graph -q parent --format mermaid",
        "graph -q parent --format dot",
        "graph -q parent --format svg",
        "graph -q parnet",
    ]);
    shown += &Scratch::fixture("lakehouse").transcript(&["graph -q", "graph -q everything"]);
    snapshot("graphs", &shown);
}

#[test]
#[ignore = "needs tests/run: bash"]
fn bash_completes_a_command() {
    let script = "source <(bundle completions bash)
COMP_WORDS=(bundle val)
COMP_CWORD=1
_bundle bundle val bundle
echo $COMPREPLY";
    let completed = Scratch::empty().file("complete.sh", script).shell("bash complete.sh");
    assert_eq!(completed.stdout, "validate\n");
}
