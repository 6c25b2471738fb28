use crate::check::Check;
use crate::config::workspace::PATHS;
use crate::syntax::{Node, rule};

rule! {
    /// A setting goes against the target's `mode`.
    ///
    /// In `development`, triggers are paused, and paths and the name prefix hold the user's name, so that two people
    /// do not overwrite each other. In `production`, no pipeline is in development, and the target sets its own
    /// `workspace.root_path`, so that there is one copy whoever deploys. Where the verdict depends on who deploys, it is
    /// a warning.
    MODE_MISMATCH: Error = "mode-mismatch"
}

pub(super) fn check(check: &Check) {
    let Some(mode) = check.tree.at("bundle.mode") else { return };
    match mode.as_str() {
        Some("development") => development(check, mode),
        Some("production") => production(check, mode),
        _ => {}
    }
}

fn development(check: &Check, mode: &Node) {
    let tree = check.tree;
    if let Some(status) =
        tree.at("presets.trigger_pause_status").filter(|it| it.as_str() == Some("UNPAUSED"))
    {
        let problem = MODE_MISMATCH
            .at(status, "development mode cannot unpause every trigger")
            .related(mode.span, "the mode");
        check.add(problem.help("set `pause_status: UNPAUSED` on the jobs that need it"));
    }
    // An address may well be the deployer's own.
    let is_shared = |node: &&Node| node.known_str().is_some_and(|text| !text.contains('@'));
    let paths = PATHS.iter().filter_map(|key| tree.get("workspace")?.get(key));
    if let Some(shared) = paths.chain(tree.at("presets.name_prefix")).find(is_shared) {
        let problem = MODE_MISMATCH
            .at(shared, "in development mode, the official CLI refuses this unless it holds the deployer's name");
        check.add(
            problem
                .error_if(false)
                .related(mode.span, "the mode")
                .help("put `${workspace.current_user.short_name}` in it"),
        );
    }
}

fn production(check: &Check, mode: &Node) {
    let tree = check.tree;
    tree.each("resources.pipelines.*.development", &mut |flag| {
        if flag.as_bool() == Some(true) {
            check.add(
                MODE_MISMATCH
                    .at(flag, "a production target cannot have a pipeline in development")
                    .related(mode.span, "the mode"),
            );
        }
    });
    if let Some(id) = tree.at("bundle.cluster_id") {
        check.add(
            MODE_MISMATCH
                .at(id, "this runs every production task on one existing cluster")
                .error_if(false),
        );
    }
    if !check.resolved.has_own_root_path && !check.jobs.iter().all(|job| job.node.has("run_as")) {
        let problem = MODE_MISMATCH.at(
            mode,
            "a production target with no `workspace.root_path` of its own can be deployed only by a service principal",
        );
        check.add(problem.error_if(false).help("set `workspace.root_path` in this target"));
    }
}
