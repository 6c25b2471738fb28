//! The cluster override, and the fields that instance pools make meaningless.

use super::Scope;
use super::context::{each_resource, each_task};
use crate::syntax::Node;

const COMPUTE: [&str; 4] =
    ["new_cluster", "job_cluster_key", "environment_key", "existing_cluster_id"];

pub(super) fn apply(scope: &Scope, tree: &mut Node) {
    let from_environment =
        scope.options.environment.get("DATABRICKS_CLUSTER_ID").filter(|id| !id.is_empty());
    let cluster_id = match (from_environment, tree.str_at("bundle.mode")) {
        (Some(id), Some("development")) => Some(Node::from(id.as_str())),
        (Some(_), _) => None,
        (None, _) => tree.at("bundle.cluster_id").filter(|id| id.as_str() != Some("")).cloned(),
    };
    each_resource(tree, |kind, resource| match kind {
        "clusters" => fit_to_pool(resource),
        "jobs" => {
            resource.each_mut("job_clusters.*.new_cluster", &mut fit_to_pool);
            resource.each_mut("tasks.*.new_cluster", &mut fit_to_pool);
            if let Some(id) = &cluster_id {
                each_task(resource, |task| {
                    if COMPUTE.iter().filter_map(|field| task.remove(field)).count() > 0 {
                        task.set("existing_cluster_id", id.clone());
                    }
                });
            }
        }
        _ => {}
    });
}

fn fit_to_pool(cluster: &mut Node) {
    if cluster.get("instance_pool_id").is_none_or(|id| id.as_str() == Some("")) {
        cluster.remove("driver_instance_pool_id");
        return;
    }
    for field in ["node_type_id", "driver_node_type_id", "enable_elastic_disk"] {
        cluster.remove(field);
    }
    for cloud in ["aws_attributes", "azure_attributes", "gcp_attributes"] {
        if let Some(attributes) = cluster.get_mut(cloud).and_then(Node::as_map_mut) {
            attributes.retain(|it| {
                matches!(it.key.as_str(), "instance_profile_arn" | "google_service_account")
            });
        }
    }
}
