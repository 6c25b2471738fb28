//! Vector search endpoints, and their indexes.

use route::{vector_search_endpoints as endpoints, vector_search_indexes as indexes};

use super::model::with_access_id;
use super::prelude::*;
use crate::resources::Container;
use crate::resources::errors::is_taken;
use crate::resources::waiting::{poll, retry};

#[distributed_slice(RESOURCE_TYPES)]
static ENDPOINTS: &dyn ResourceType = &Endpoints;

#[distributed_slice(RESOURCE_TYPES)]
static INDEXES: &dyn ResourceType = &Indexes;

static ENDPOINT_FACTS: Facts = Facts {
    update: Some(&endpoints::UPDATE),
    gone: Some(Status { at: ONLINE.done.at, values: &["DELETED"] }),
    fixed: FieldSet(&["endpoint_type"]),
    never_answered: FieldSet(&["budget_policy_id"]),
    set_once: FieldSet(&["usage_policy_id"]),
    settles: true,
    access: Access::PermissionsByOtherId("vector-search-endpoints"),
    page: Some("compute/vector-search/{id}"),
    ..Facts::new(
        Identity::Named(&["name"]),
        &endpoints::CREATE,
        &endpoints::READ,
        &endpoints::DELETE,
    )
};

static INDEX_FACTS: Facts = Facts {
    holds_data: true,
    never_answered: FieldSet(&["direct_access_index_spec.schema_json"]),
    settles: true,
    access: Access::Grants("table"),
    page: Some("explore/data/{path}"),
    ..Facts::new(Identity::Named(&["name"]), &indexes::CREATE, &indexes::READ, &indexes::DELETE)
};

const ONLINE: Awaited = Awaited {
    done: Status { at: "/endpoint_status/state", values: &["ONLINE", "YELLOW_STATE"] },
    failed: &["OFFLINE"],
    message_at: "/endpoint_status/message",
    minutes: 60,
};
const MINUTES_TO_BE_READY: u64 = 75;
const MINUTES_TO_BE_DELETED: u64 = 15;
/// A name stays taken for a moment after its index has gone.
const MINUTES_FOR_A_NAME: u64 = 1;

struct Endpoints;

impl ResourceType for Endpoints {
    fn facts(&self) -> &Facts {
        &ENDPOINT_FACTS
    }

    fn read(&self, api: &dyn Api, id: &str) -> Result<Option<Json>> {
        let Some(mut live) = ENDPOINT_FACTS.plain_read(api, id)? else { return Ok(None) };
        live["target_qps"] = live["scaling_info"]["requested_target_qps"].clone();
        Ok(Some(with_access_id(live)))
    }

    fn update(&self, api: &dyn Api, change: &Change) -> Result<()> {
        if change.touches(FieldSet(&["budget_policy_id"])) {
            api.send(
                &endpoints::SET_BUDGET_POLICY.call_for(change.id, &change.with_removed_emptied()),
            )?;
        }
        if change.touches(FieldSet(&["target_qps"])) {
            api.send(&endpoints::UPDATE.call_for(change.id, change.settings))?;
        }
        Ok(())
    }

    fn settle(&self, api: &dyn Api, name: &str, _settings: &Json, _after: Written) -> Result<()> {
        ONLINE.wait(
            api,
            &endpoints::READ.about(name),
            &format!("vector search endpoint `{name}`"),
        )?;
        Ok(())
    }
}

struct Indexes;

impl ResourceType for Indexes {
    fn facts(&self) -> &Facts {
        &INDEX_FACTS
    }

    fn create(&self, api: &dyn Api, Creation { settings, .. }: &Creation) -> Result<String> {
        let name = self.id_in(&Json::Null, settings)?;
        let call = indexes::CREATE.call(settings);
        let what = format!("the earlier index `{name}` to go");
        retry(api, MINUTES_FOR_A_NAME, &what, is_taken, || api.send_once(&call))?;
        Ok(name)
    }

    fn settle(&self, api: &dyn Api, name: &str, _settings: &Json, _after: Written) -> Result<()> {
        poll(api, MINUTES_TO_BE_READY, &format!("index `{name}`"), || {
            let live = api.send(&indexes::READ.about(name))?;
            Ok((live["status"]["ready"] == true).then_some(()))
        })
    }

    fn delete(&self, api: &dyn Api, name: &str, _last_settings: &Json) -> Result<()> {
        INDEX_FACTS.plain_delete(api, name)?;
        poll(api, MINUTES_TO_BE_DELETED, &format!("index `{name}` to go"), || {
            Ok(self.read(api, name)?.is_none().then_some(()))
        })
    }

    /// An index outlasts its endpoint, and is of no use then.
    fn container(&self, _id: &str, settings: &Json) -> Option<Container> {
        Some(Container {
            group: ENDPOINT_FACTS.group,
            id: settings["endpoint_name"].as_str()?.into(),
        })
    }
}
