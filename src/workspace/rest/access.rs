//! Permissions and grants, between the bundle's form and the API's.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::client::Repeat;
use super::{Rest, encoded, items};
use crate::config::permissions::PRINCIPALS;

impl Rest {
    /// Only those that were granted on the object itself.
    pub(super) fn permissions(&self, object: &str) -> Result<Json> {
        let answer = self.client.get(&format!("2.0/permissions{object}"), &[])?;
        let direct = items(&answer["access_control_list"]).iter().flat_map(|entry| {
            let principal = PRINCIPALS.iter().find(|field| entry.get(field).is_some());
            let levels =
                items(&entry["all_permissions"]).iter().filter(|it| it["inherited"] != true);
            levels.filter_map(move |it| {
                Some(json!({ "level": it["permission_level"], *principal?: entry[principal?] }))
            })
        });
        Ok(json!({ "object_id": object, "__embed__": direct.collect::<Json>() }))
    }

    pub(super) fn set_permissions(&self, object: &str, permissions: &[Json]) -> Result<()> {
        let rename = |(key, value): (&String, &Json)| {
            (if key == "level" { "permission_level".into() } else { key.clone() }, value.clone())
        };
        let list: Json = permissions
            .iter()
            .map(|it| it.as_object().into_iter().flatten().map(rename).collect::<Json>())
            .collect();
        self.client
            .send(
                Method::PUT,
                &format!("2.0/permissions{object}"),
                Repeat::Safe,
                &json!({ "access_control_list": list }),
            )
            .map(drop)
    }

    /// `securable` is a type and a full name, as in `schema/main.sales`.
    pub(super) fn grants(&self, securable: &str) -> Result<Json> {
        let answer = self
            .client
            .get_all(&format!("2.1/unity-catalog/permissions/{}", encoded(securable)), &[])?;
        let (kind, name) = securable.split_once('/').unwrap_or_default();
        Ok(
            json!({ "securable_type": kind, "full_name": name, "__embed__": items(&answer["privilege_assignments"]) }),
        )
    }

    /// The API takes only additions and removals, so it is asked first what there is.
    pub(super) fn set_grants(&self, securable: &str, wanted: &[Json]) -> Result<()> {
        let current = self.grants(securable)?;
        let current = items(&current["__embed__"]);
        let held = |grants: &'_ [Json], principal: &Json| {
            grants
                .iter()
                .filter(|it| it["principal"] == *principal)
                .flat_map(|it| items(&it["privileges"]).to_vec())
                .collect::<Vec<_>>()
        };
        let principals: indexmap::IndexSet<&Json> =
            wanted.iter().chain(current).map(|it| &it["principal"]).collect();
        let change = |principal: &Json| {
            let add = held(wanted, principal);
            json!({ "principal": principal, "remove": held(current, principal).into_iter().filter(|it| !add.contains(it)).collect::<Json>(), "add": add })
        };
        let body = json!({ "changes": principals.into_iter().map(change).collect::<Json>() });
        self.client
            .send(
                Method::PATCH,
                &format!("2.1/unity-catalog/permissions/{}", encoded(securable)),
                Repeat::Safe,
                &body,
            )
            .map(drop)
    }
}
