//! Models in the workspace's own registry.

use route::models::{CREATE, DELETE, READ, UPDATE};

use super::prelude::*;
use crate::resources::ACCESS_ID;

#[distributed_slice(RESOURCE_TYPES)]
static REGISTERED: &dyn ResourceType = &Models;

static FACTS: Facts = Facts {
    update: Some(&UPDATE),
    settings_at: "/registered_model_databricks",
    holds_data: true,
    set_once: FieldSet(&["tags"]),
    access: Access::PermissionsByOtherId("registered-models"),
    page: Some("ml/models/{id}"),
    ..Facts::new(Identity::Named(&["name"]), &CREATE, &READ, &DELETE)
};

struct Models;

impl ResourceType for Models {
    fn facts(&self) -> &Facts {
        &FACTS
    }

    fn read(&self, api: &dyn Api, id: &str) -> Result<Option<Json>> {
        Ok(FACTS.plain_read(api, id)?.map(with_access_id))
    }
}

/// For an object that is known by its name, and in the permissions API by its `id`.
pub(super) fn with_access_id(mut live: Json) -> Json {
    live[ACCESS_ID] = live["id"].clone();
    live
}
