use super::Site;
use super::constraints::MISSING_FIELD;
use crate::check::Check;
use crate::config::permissions::PRINCIPALS;
use crate::language::schema::StructId;
use crate::syntax::{Entry, quoted_list, rule};

rule! {
    /// Two settings that exclude each other are both set.
    ///
    /// A task has one kind of compute; a job has one of `schedule`, `trigger`, `continuous` and `triggers`; a cluster
    /// has `num_workers` or `autoscale`; a serverless pipeline has no `clusters`; a sensor has one probe. A target
    /// cannot remove a key, so move the setting that differs out of the top level and into each target.
    CONFLICTING_SETTINGS: Error = "conflicting-settings"
}

const TRIGGER_KINDS: &[&str] =
    &["file_arrival", "table_update", "periodic", "model", "job_completion", "git_push"];
const AT_MOST_ONE: bool = false;
const EXACTLY_ONE: bool = true;

fn groups(definition: &str) -> &'static [(bool, &'static [&'static str])] {
    match definition {
        "jobs.Task" => &[(
            AT_MOST_ONE,
            &["job_cluster_key", "new_cluster", "existing_cluster_id", "environment_key"],
        )],
        "resources.Job" => &[(AT_MOST_ONE, &["schedule", "trigger", "continuous", "triggers"])],
        "jobs.TriggerSettings" => &[(EXACTLY_ONE, TRIGGER_KINDS)],
        "jobs.PythonWheelTask" => &[(AT_MOST_ONE, &["parameters", "named_parameters"])],
        "jobs.SqlTask" => &[(EXACTLY_ONE, &["file", "query", "alert", "dashboard"])],
        "jobs.DbtTask" => &[(AT_MOST_ONE, &["warehouse_id", "profiles_directory"])],
        "jobs.RunJobTask" => &[(EXACTLY_ONE, &["job_id", "trigger_dag_id"])],
        "jobs.GitSource" => &[(EXACTLY_ONE, &["git_branch", "git_tag", "git_commit"])],
        "compute.Library" => {
            &[(EXACTLY_ONE, &["whl", "pypi", "jar", "maven", "requirements", "cran", "egg"])]
        }
        "jobs.JobRunAs" => &[(EXACTLY_ONE, &PRINCIPALS)],
        "compute.ClusterSpec" | "resources.Cluster" | "pipelines.PipelineCluster" => {
            &[(AT_MOST_ONE, &["num_workers", "autoscale"])]
        }
        "resources.Pipeline" => &[
            (AT_MOST_ONE, &["serverless", "clusters"]),
            (AT_MOST_ONE, &["catalog", "storage"]),
            (AT_MOST_ONE, &["schema", "target"]),
        ],
        "resources.App" => &[(EXACTLY_ONE, &["source_code_path", "git_source"])],
        "serving.EndpointCoreConfigInput" => {
            &[(AT_MOST_ONE, &["served_entities", "served_models"])]
        }
        "bundle.SensorTask" => &[
            (EXACTLY_ONE, &["file", "python", "sql", "external_task", "partition", "time"]),
            (AT_MOST_ONE, &["soft_fail", "never_fail"]),
        ],
        "bundle.TimeProbe" => &[(EXACTLY_ONE, &["after", "at"])],
        "bundle.PartitionProbe" => &[(EXACTLY_ONE, &["table", "path"])],
        name if name.starts_with("bundle.") && name.ends_with("Permission") => {
            &[(EXACTLY_ONE, &PRINCIPALS)]
        }
        _ => &[],
    }
}

/// `false`, `0`, `""` and an empty list say that a setting is off.
fn is_on(entry: &&Entry) -> bool {
    let is_empty_list = entry.value.kind_name() == "a list" && entry.value.items().is_empty();
    !is_empty_list
        && !matches!(entry.value.scalar_text(), Some("false" | "0" | ""))
        && !entry.value.is_opaque()
}

pub(super) fn check(check: &Check, site: &Site, id: StructId) {
    for &(is_required, keys) in groups(id.name()) {
        let present =
            || site.node.entries().iter().filter(|entry| keys.contains(&entry.key.as_str()));
        let mut on = present().filter(is_on);
        if let (Some(first), Some(second)) = (on.next(), on.next()) {
            let problem = CONFLICTING_SETTINGS.at(
                second,
                format!("`{}` cannot be set together with `{}`", second.key, first.key),
            );
            check.add(problem.related(first.key_span, "set here").help("keep one of them"));
        } else if is_required
            && present().next().is_none()
            && !check.resolved.is_incomplete
            && !check.resolved.emptied.contains(&site.node.span)
        {
            check.add(MISSING_FIELD.at(
                site.head,
                format!("`{}` needs one of {}", site.key, quoted_list(keys.iter().copied())),
            ));
        }
    }
}
