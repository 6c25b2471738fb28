use super::Site;
use super::constraints::MISSING_FIELD;
use crate::check::Check;
use crate::language::schema::StructId;
use crate::syntax::{Node, rule};

rule! {
    /// A cluster cannot start as described.
    ///
    /// `autoscale.min_workers` must not exceed `max_workers`, no worker count is negative, and `spark_version` is a
    /// runtime key such as `15.4.x-scala2.12`, not the `15.4 LTS` that the UI shows.
    BAD_CLUSTER: Error = "bad-cluster"
}

rule! {
    /// A cluster has no workers and is not set up as a single node, so Spark jobs on it wait for ever.
    ///
    /// Set `is_single_node: true`, or use a policy that does.
    NO_WORKERS: Warning = "no-workers"
}

pub(super) fn check(check: &Check, site: &Site, id: StructId) {
    if !matches!(
        id.name(),
        "compute.ClusterSpec" | "resources.Cluster" | "pipelines.PipelineCluster"
    ) {
        return;
    }
    let cluster = site.node;
    let count = |path: &str| cluster.at(path).and_then(|node| Some((node, node.as_i64()?)));
    if let (Some((min, low)), Some((max, high))) =
        (count("autoscale.min_workers"), count("autoscale.max_workers"))
        && low > high
    {
        check.add(
            BAD_CLUSTER
                .at(min, format!("`min_workers` is {low}, above the maximum of {high}"))
                .related(max.span, "the maximum"),
        );
    }
    match count("num_workers") {
        Some((node, ..0)) => check.add(BAD_CLUSTER.at(node, "`num_workers` cannot be negative")),
        Some((node, 0))
            if !node.span.is_none()
                && id.name() != "pipelines.PipelineCluster"
                && !may_be_single_node(cluster) =>
        {
            check.add(
                NO_WORKERS
                    .at(node, "this cluster has no workers and is not a single node")
                    .help("set `is_single_node: true`"),
            );
        }
        _ => {}
    }
    let lacks = |keys: &[&str]| {
        !keys.iter().any(|key| cluster.has(key))
            && !cluster.has("policy_id")
            && !check.resolved.emptied.contains(&cluster.span)
    };
    let needs = [&["spark_version"][..], &["node_type_id", "instance_pool_id"]];
    if let Some(keys) = needs.into_iter().find(|keys| {
        id.name() != "pipelines.PipelineCluster" && !check.resolved.is_incomplete && lacks(keys)
    }) {
        check.add(
            MISSING_FIELD.at(
                site.place(),
                format!("a cluster with no policy needs `{}`", keys.join("` or `")),
            ),
        );
    }
    if let Some(version) = cluster
        .get("spark_version")
        .filter(|it| it.known_str().is_some_and(|it| !is_runtime_key(it)))
    {
        let problem = BAD_CLUSTER.at(
            version,
            format!("`{}` is not a runtime version", version.as_str().unwrap_or_default()),
        );
        check.add(problem.help("a version looks like `15.4.x-scala2.12`"));
    }
}

fn may_be_single_node(cluster: &Node) -> bool {
    let conf = |key: &str| cluster.get("spark_conf").and_then(|conf| conf.get(key));
    ["is_single_node", "policy_id", "autoscale"].iter().any(|key| cluster.has(key))
        || cluster.get("spark_conf").is_some_and(Node::is_opaque)
        || (conf("spark.databricks.cluster.profile").is_some() && conf("spark.master").is_some())
}

/// `15.4.x-scala2.12`, `16.x-snapshot-photon-scala2.13`, or a policy's `auto:latest-lts`.
fn is_runtime_key(text: &str) -> bool {
    let (number, flavour) = text.split_once(".x").unwrap_or_default();
    let is_number = !number.is_empty() && number.split('.').all(|part| part.parse::<u8>().is_ok());
    let scala = flavour.rsplit_once("-scala").map(|(_, version)| version);
    text.contains(':')
        || (is_number
            && !text.contains(' ')
            && scala.map_or(!flavour.contains("sca"), |it| it.parse::<f32>().is_ok()))
}
