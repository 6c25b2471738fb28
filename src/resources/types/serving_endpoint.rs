//! Model serving endpoints. Each part of one has a call of its own.

use route::model_serving_endpoints::{
    CREATE, DELETE, READ, SET_CONFIG, SET_GATEWAY, SET_NOTIFICATIONS, SET_TAGS, SET_TELEMETRY,
};

use super::model::with_access_id;
use super::prelude::*;

#[distributed_slice(RESOURCE_TYPES)]
static REGISTERED: &dyn ResourceType = &ServingEndpoints;

static FACTS: Facts = Facts {
    update: Some(&SET_CONFIG),
    fixed: FieldSet(&[
        "description",
        "route_optimized",
        "config.auto_capture_config.catalog_name",
        "config.auto_capture_config.schema_name",
        "config.auto_capture_config.table_name_prefix",
    ]),
    never_answered: FieldSet(&["*_plaintext", "*.burst_scaling_enabled"]),
    set_once: FieldSet(&["budget_policy_id", "rate_limits"]),
    settles: true,
    access: Access::PermissionsByOtherId("serving-endpoints"),
    page: Some("ml/endpoints/{id}"),
    ..Facts::new(Identity::Named(&["name"]), &CREATE, &READ, &DELETE)
};

const NOT_UPDATING: Awaited = Awaited {
    done: Status { at: "/state/config_update", values: &["NOT_UPDATING"] },
    failed: &["UPDATE_FAILED", "UPDATE_CANCELED"],
    message_at: "/pending_config/served_entities/0/state/deployment_state_message",
    minutes: 35,
};
/// A failed update may be followed by another.
const AT_REST: Awaited = Awaited {
    done: Status {
        at: "/state/config_update",
        values: &["NOT_UPDATING", "UPDATE_FAILED", "UPDATE_CANCELED"],
    },
    failed: &[],
    ..NOT_UPDATING
};

struct ServingEndpoints;

impl ResourceType for ServingEndpoints {
    fn facts(&self) -> &Facts {
        &FACTS
    }

    /// While an update is under way, that is the configuration to compare.
    fn read(&self, api: &dyn Api, id: &str) -> Result<Option<Json>> {
        let Some(mut live) = FACTS.plain_read(api, id)? else { return Ok(None) };
        if live["state"]["config_update"] == "IN_PROGRESS" && live["pending_config"].is_object() {
            live["config"] = live["pending_config"].clone();
        }
        Ok(Some(with_access_id(live)))
    }

    fn update(&self, api: &dyn Api, change: &Change) -> Result<()> {
        let Change { id: name, settings, .. } = *change;
        let changed = change.top_fields();
        if changed.contains(&"tags") {
            api.send(&SET_TAGS.call_for(name, &tag_changes(change)))?;
        }
        if changed.contains(&"ai_gateway") {
            api.send(&SET_GATEWAY.call_for(name, &settings["ai_gateway"]))?;
        }
        if changed.contains(&"config") {
            wait(api, name, AT_REST)?;
            api.send(&SET_CONFIG.call_for(name, &settings["config"]))?;
        }
        if changed.contains(&"email_notifications") {
            api.send(&SET_NOTIFICATIONS.call_for(name, settings))?;
        }
        if changed.contains(&"telemetry_config") {
            wait(api, name, NOT_UPDATING)?;
            api.send(&SET_TELEMETRY.call_for(name, settings))?;
        }
        Ok(())
    }

    fn settle(&self, api: &dyn Api, name: &str, _settings: &Json, _after: Written) -> Result<()> {
        wait(api, name, NOT_UPDATING)
    }
}

fn wait(api: &dyn Api, name: &str, awaited: Awaited) -> Result<()> {
    awaited.wait(api, &READ.about(name), &format!("serving endpoint `{name}`"))?;
    Ok(())
}

fn tag_changes(change: &Change) -> Json {
    let wanted = items(&change.settings["tags"]);
    let mut gone = Vec::new();
    for tag in items(&change.live["tags"]) {
        if wanted.iter().all(|other| other["key"] != tag["key"]) {
            gone.push(&tag["key"]);
        }
    }
    json!({ "add_tags": wanted, "delete_tags": gone })
}
