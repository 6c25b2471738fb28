//! Schemas and volumes, which become local ones, and permissions and grants, which are recorded and not enforced.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};

use super::no_route;
use crate::language::reference::as_text;
use crate::server::Call;
use crate::server::exchange::{invalid, invalid_state, missing, refuse};
use crate::workspace::{Workspace, natural_id};

pub(super) fn object(call: &Call, method: &str, kind: &str, name: &str) -> Result<Json> {
    let (workspace, given) = (&call.server.workspace, &call.request.arguments);
    let name = if method == "POST" {
        natural_id(kind, given).ok_or_else(|| invalid("A part of the name is missing."))?
    } else {
        name.into()
    };
    ensure!(!name.is_empty(), no_route(call));
    let parts = if kind == "schemas" { 2 } else { 3 };
    let is_plain = |name: &str| {
        name.split('.').count() == parts
            && name.split('.').all(|it| !it.is_empty() && !it.contains(['/', '\0']))
    };
    ensure!(is_plain(&name), invalid(format!("`{name}` is not a valid name.")));
    let mut settings = match (method, workspace.get(kind, &name)?) {
        ("POST", None) => json!({ "full_name": name }),
        ("POST", Some(_)) => {
            return Err(refuse(409, "ALREADY_EXISTS", format!("`{name}` already exists.")));
        }
        (_, None) => return Err(missing(format!("`{name}`"))),
        ("GET", Some(known)) => return Ok(known),
        ("PATCH", Some(known)) if kind == "volumes" || given.get("new_name").is_none() => known,
        ("DELETE", Some(known)) => {
            let has_tables = kind == "schemas"
                && workspace
                    .data_folder(kind, &name)
                    .and_then(|it| it.read_dir().ok()?.next())
                    .is_some();
            ensure!(
                !has_tables || call.request.flag("force"),
                invalid_state(format!("The schema `{name}` is not empty."))
            );
            return workspace.remove(kind, &name, &known).map(|()| json!({}));
        }
        _ => return Err(no_route(call)),
    };
    given
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(name, value)| settings[name.trim_start_matches("new_")] = value.clone());
    settings["full_name"] = natural_id(kind, &settings).into();
    ensure!(is_plain(&as_text(&settings["full_name"])), invalid("The new name is not valid."));
    workspace.update(kind, &name, &settings).map(|()| settings)
}

pub(super) fn permissions(call: &Call, method: &str, object: &str) -> Result<Json> {
    let known = call.server.workspace.get("api_permissions", object)?.filter(|_| method != "PUT");
    let mut list: Vec<serde_json::Map<String, Json>> =
        known.map(serde_json::from_value).transpose()?.unwrap_or_default();
    if method != "GET" {
        let given: Vec<serde_json::Map<String, Json>> =
            call.request.field("access_control_list")?;
        list.retain(|old| {
            !given.iter().any(|new| {
                new.iter()
                    .any(|(name, value)| name != "permission_level" && old.get(name) == Some(value))
            })
        });
        list.extend(given);
        call.server.workspace.update("api_permissions", object, &json!(list))?;
    }
    for entry in &mut list {
        let level = entry.shift_remove("permission_level");
        entry.insert(
            "all_permissions".into(),
            json!([{ "permission_level": level, "inherited": false }]),
        );
    }
    Ok(json!({ "object_id": format!("/{object}"), "access_control_list": list }))
}

pub(super) fn grants(call: &Call, method: &str, securable: &str) -> Result<Json> {
    let known = call.server.workspace.get("api_grants", securable)?;
    let mut held: BTreeMap<String, BTreeSet<String>> =
        known.map(serde_json::from_value).transpose()?.unwrap_or_default();
    if method != "GET" {
        for change in call.request.field::<Vec<Json>>("changes")? {
            let [added, removed] = ["add", "remove"].map(|list| {
                change[list].as_array().into_iter().flatten().map(as_text).collect::<BTreeSet<_>>()
            });
            let own = held.entry(as_text(&change["principal"])).or_default();
            *own = &(&*own | &added) - &removed;
        }
        held.retain(|_, privileges| !privileges.is_empty());
        call.server.workspace.update("api_grants", securable, &json!(held))?;
    }
    Ok(
        json!({ "privilege_assignments": held.iter().map(|(name, it)| json!({ "principal": name, "privileges": it })).collect::<Json>() }),
    )
}
