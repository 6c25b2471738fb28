//! MLflow experiments.

use route::experiments::{CREATE, DELETE, READ, READ_BY_NAME, UPDATE};

use super::prelude::*;
use crate::resources::errors::unless_missing;
use crate::resources::resource_type::outside_workspace;

#[distributed_slice(RESOURCE_TYPES)]
static REGISTERED: &dyn ResourceType = &Experiments;

static FACTS: Facts = Facts {
    update: Some(&UPDATE),
    settings_at: "/experiment",
    gone: Some(Status { at: "/lifecycle_stage", values: &["deleted"] }),
    holds_data: true,
    fixed: FieldSet(&["artifact_location", "trace_location"]),
    set_once: FieldSet(&["tags"]),
    access: Access::Permissions("experiments"),
    page: Some("ml/experiments/{id}"),
    ..Facts::new(
        Identity::Assigned { field: "experiment_id", listing: None },
        &CREATE,
        &READ,
        &DELETE,
    )
};

struct Experiments;

impl ResourceType for Experiments {
    fn facts(&self) -> &Facts {
        &FACTS
    }

    fn find(&self, api: &dyn Api, settings: &Json) -> Result<Vec<String>> {
        let name = outside_workspace(text_at(settings, "/name"));
        let found = unless_missing(api.send(&READ_BY_NAME.about(name)))?;
        Ok(found.iter().map(|answer| text_at(answer, "/experiment/experiment_id").into()).collect())
    }

    fn update(&self, api: &dyn Api, change: &Change) -> Result<()> {
        if change.touches(FieldSet(&["name"])) {
            api.send(&UPDATE.call_for(change.id, &json!({ "new_name": change.settings["name"] })))?;
        }
        Ok(())
    }

    fn is_same(&self, path: &str, first: &Json, second: &Json) -> bool {
        match (path, first.as_str(), second.as_str()) {
            ("name", Some(first), Some(second)) => {
                outside_workspace(first) == outside_workspace(second)
            }
            _ => first == second,
        }
    }
}
