//! Catalogs, external locations, registered models and monitors, and what all types in Unity Catalog share.

use std::path::PathBuf;

use route::{catalogs, external_locations, quality_monitors, registered_models};

use super::prelude::*;

pub(super) const IN_A_SCHEMA: &[&str] = &["catalog_name", "schema_name", "name"];

#[distributed_slice(RESOURCE_TYPES)]
static CATALOGS: &dyn ResourceType = &Catalogs;

static CATALOG_FACTS: Facts = Facts {
    update: Some(&catalogs::UPDATE),
    delete_flags: &["force"],
    holds_data: true,
    fixed: FieldSet(&["storage_root", "connection_name", "provider_name", "share_name"]),
    access: Access::Grants("catalog"),
    page: Some("explore/data/{path}"),
    ..Facts::new(
        Identity::Renameable(&["name"]),
        &catalogs::CREATE,
        &catalogs::READ,
        &catalogs::DELETE,
    )
};

#[distributed_slice(RESOURCE_TYPES)]
static EXTERNAL_LOCATIONS: &dyn ResourceType = &Facts {
    update: Some(&external_locations::UPDATE),
    delete_flags: &["force"],
    fixed: FieldSet(&["credential_name", "encryption_details", "file_event_queue"]),
    ignored: FieldSet(&["effective_*", "skip_validation"]),
    access: Access::Grants("external_location"),
    page: Some("explore/locations/{id}"),
    ..Facts::new(
        Identity::Renameable(&["name"]),
        &external_locations::CREATE,
        &external_locations::READ,
        &external_locations::DELETE,
    )
};

#[distributed_slice(RESOURCE_TYPES)]
static REGISTERED_MODELS: &dyn ResourceType = &Facts {
    update: Some(&registered_models::UPDATE),
    holds_data: true,
    fixed: FieldSet(&["storage_location"]),
    set_once: FieldSet(&["aliases"]),
    // A read leaves them out.
    never_answered: FieldSet(&["aliases"]),
    ignored: FieldSet(&["browse_only", "created_*", "updated_*", "full_name", "metastore_id"]),
    access: Access::Grants("function"),
    container: Some("schemas"),
    page: Some("explore/data/models/{path}"),
    ..Facts::new(
        Identity::Named(IN_A_SCHEMA),
        &registered_models::CREATE,
        &registered_models::READ,
        &registered_models::DELETE,
    )
};

#[distributed_slice(RESOURCE_TYPES)]
static QUALITY_MONITORS: &dyn ResourceType = &Facts {
    update: Some(&quality_monitors::UPDATE),
    fixed: FieldSet(&["assets_dir"]),
    ignored: FieldSet(&["warehouse_id", "skip_builtin_dashboard"]),
    page: Some("explore/data/{path}"),
    ..Facts::new(
        Identity::Named(&["table_name"]),
        &quality_monitors::CREATE,
        &quality_monitors::READ,
        &quality_monitors::DELETE,
    )
};

struct Catalogs;

impl ResourceType for Catalogs {
    fn facts(&self) -> &Facts {
        &CATALOG_FACTS
    }

    fn cannot_change(&self, path: &str, settings: &Json) -> bool {
        keeps_its_properties(path, settings)
    }
}

/// An update that has no `properties` leaves them as they are.
pub(super) fn keeps_its_properties(path: &str, settings: &Json) -> bool {
    path.starts_with("properties") && settings.get("properties").is_none()
}

/// A folder for each part of a full name. `None` if a part could lead elsewhere.
pub(super) fn folder(top: &str, full_name: &str) -> Option<PathBuf> {
    let mut folder = PathBuf::from(top);
    for part in full_name.split('.') {
        if part.is_empty() || part.contains('/') {
            return None;
        }
        folder.push(part);
    }
    Some(folder)
}
