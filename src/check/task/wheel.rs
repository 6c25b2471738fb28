use crate::check::Check;
use crate::config::project::{Project, normalise};
use crate::model::{Job, Task};
use crate::syntax::{choices, rule};

rule! {
    /// A wheel task names an entry point that the bundle's Python project does not have.
    ///
    /// It must be under `[project.scripts]` or `[project.entry-points]` in `pyproject.toml`, or be a function that the
    /// package itself exposes. The rule is quiet for projects with a `setup.py`.
    UNKNOWN_ENTRY_POINT: Error = "unknown-entry-point"
}

rule! {
    /// Nothing installs the package of a wheel task on its new cluster.
    ///
    /// Add the wheel to the task's `libraries`, unless an init script, a policy or an image installs it.
    WHEEL_NOT_INSTALLED: Warning = "wheel-not-installed"
}

pub(super) fn check(check: &Check, job: &Job, task: &Task) {
    let Some((wheel, package)) =
        task.as_kind("python_wheel_task").and_then(|it| Some((it, it.known_at("package_name")?)))
    else {
        return;
    };
    let cluster = task
        .node
        .str_at("job_cluster_key")
        .and_then(|key| job.item("job_clusters", "job_cluster_key", key))
        .unwrap_or(task.node);
    let is_bare = |cluster: &crate::syntax::Node| {
        !cluster.is_opaque() && !["init_scripts", "policy_id", "docker_image"].iter().any(|it| cluster.has(it))
    };
    if cluster.get("new_cluster").is_some_and(is_bare) && !job.all_tasks().any(|task| task.node.has("libraries")) {
        check.add(
            WHEEL_NOT_INSTALLED
                .at(task.place(), format!("nothing installs `{package}` for task `{}`", task.key))
                .help("add it to `libraries`"),
        );
    }
    let Some((node, name)) = wheel.get("entry_point").and_then(|node| Some((node, node.known_str()?))) else { return };
    if let Some(project) = check.projects().iter().find(|project| project.name == normalise(package))
        && let Some(declared) = project.entry_points.as_ref().filter(|it| !it.iter().any(|it| it == name))
        && !may_expose(check, project, name)
    {
        let problem = UNKNOWN_ENTRY_POINT.at(node, format!("package `{package}` has no entry point `{name}`"));
        let help = choices(name, declared.iter().map(String::as_str));
        check.add(problem.help("add it under `[project.scripts]` in `pyproject.toml`").maybe_help(help));
    }
}

/// Whether `package.name` may exist, which Databricks falls back on.
fn may_expose(check: &Check, project: &Project, name: &str) -> bool {
    let package = &project.name;
    let candidates = [
        format!("src/{package}/__init__.py"),
        format!("{package}/__init__.py"),
        format!("src/{package}.py"),
        format!("{package}.py"),
    ];
    let code = candidates.iter().find_map(|path| check.context.files.text(&project.folder.join(path)));
    name.contains('.') || code.is_some_and(|code| [name, "import *", "__getattr__"].iter().any(|it| code.contains(it)))
}
