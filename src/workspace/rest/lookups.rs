//! Finds an object's id by its name.

use anyhow::{Context, Result, bail};
use serde_json::Value as Json;

use super::Rest;
use crate::language::reference::as_text;

/// Each kind, the path that lists it, the key of the list, and where each item has its name and its id.
const LISTINGS: [[&str; 5]; 12] = [
    ["job", "2.2/jobs/list", "jobs", "/settings/name", "job_id"],
    ["pipeline", "2.0/pipelines", "statuses", "/name", "pipeline_id"],
    ["cluster", "2.1/clusters/list", "clusters", "/cluster_name", "cluster_id"],
    ["cluster_policy", "2.0/policies/clusters/list", "policies", "/name", "policy_id"],
    [
        "instance_pool",
        "2.0/instance-pools/list",
        "instance_pools",
        "/instance_pool_name",
        "instance_pool_id",
    ],
    ["warehouse", "2.0/sql/warehouses", "warehouses", "/name", "id"],
    ["query", "2.0/sql/queries", "results", "/display_name", "id"],
    ["alert", "2.0/sql/alerts", "results", "/display_name", "id"],
    ["dashboard", "2.0/lakeview/dashboards", "dashboards", "/display_name", "dashboard_id"],
    ["notification_destination", "2.0/notification-destinations", "results", "/display_name", "id"],
    ["metastore", "2.1/unity-catalog/metastores", "metastores", "/name", "metastore_id"],
    [
        "service_principal",
        "2.0/preview/scim/v2/ServicePrincipals",
        "Resources",
        "/displayName",
        "applicationId",
    ],
];

impl Rest {
    pub(super) fn ids_named(&self, kind: &str, name: &str) -> Result<Vec<String>> {
        let [_, path, list, name_at, id] = LISTINGS
            .iter()
            .find(|it| it[0] == kind)
            .with_context(|| format!("a `{kind}` cannot be looked up"))?;
        // A filter only narrows the list, so a character that it would take for syntax can be a wildcard.
        let filter = match kind {
            "job" => Some(("name", name.into())),
            "pipeline" => {
                Some(("filter", format!("name LIKE '{}'", name.replace(['\'', '\\'], "%"))))
            }
            "service_principal" => Some(("filter", format!("displayName eq {}", Json::from(name)))),
            _ => None,
        };
        let listing = self.client.get_all(
            path,
            &Vec::from_iter(
                filter.iter().map(|(key, value): &(&str, String)| (*key, value.as_str())),
            ),
        )?;
        Ok(super::items(&listing[list])
            .iter()
            .filter(|item| item.pointer(name_at).is_some_and(|it| it == name))
            .map(|item| as_text(&item[id]))
            .collect())
    }

    pub(super) fn only_id_named(&self, kind: &str, name: &str) -> Result<String> {
        match &self.ids_named(kind, name)?[..] {
            [id] => Ok(id.clone()),
            [] => bail!("the workspace has no {kind} named `{name}`"),
            several => bail!("the workspace has {} of kind {kind} named `{name}`", several.len()),
        }
    }
}
