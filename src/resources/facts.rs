//! What can be said of a type of resource as data.

use super::field_set::FieldSet;
use super::listing::NameListing;
use super::route::Route;
use super::waiting::Status;

pub struct Facts {
    /// The key under `resources`, such as `jobs`.
    pub group: &'static str,
    pub identity: Identity,
    pub create: &'static Route,
    pub read: &'static Route,
    /// With none, any change recreates the object.
    pub update: Option<&'static Route>,
    pub delete: &'static Route,
    /// Query parameters that are set to true in a deletion, such as `force`.
    pub delete_flags: &'static [&'static str],
    /// A JSON pointer to the settings in the answer to a read. Empty if they are the answer.
    pub settings_at: &'static str,
    /// How an object reads that has been deleted and is still there.
    pub gone: Option<Status>,

    /// Whether deleting an object loses data.
    pub holds_data: bool,
    /// Whether an object is only a record, which may go with nobody's consent.
    pub is_disposable: bool,
    /// The fields that cannot be changed in place, so that a change recreates the object.
    pub fixed: FieldSet,
    /// The fields that a read does not give back as they were sent. They are compared with the last deploy alone.
    pub never_answered: FieldSet,
    /// The fields in which no difference is acted on.
    pub ignored: FieldSet,
    /// The settings that only a create can give, and that are not worth a recreate. A plan tells of a difference.
    pub set_once: FieldSet,
    /// The field that holds a secret, which no state or plan has.
    pub secret: Option<&'static str>,
    pub server_fills: ServerFills,
    /// The field that holds content which people edit in the workspace. An edit shows in `etag`, and stops a deploy.
    pub edited_content: Option<&'static str>,
    /// Whether a write is followed by waits or further calls, in `ResourceType::settle`.
    pub settles: bool,

    pub access: Access,
    /// The group of the object whose deletion takes this one with it.
    pub container: Option<&'static str>,
    /// The path of an object's page in the workspace. `{id}` is its id, and `{path}` that with slashes for dots.
    pub page: Option<&'static str>,
    /// The lists that may name a local library, which a deploy uploads.
    pub library_lists: &'static [LibraryList],
}

impl Facts {
    /// Those of a type that cannot be updated, and has nothing else to it.
    pub const fn new(
        identity: Identity,
        create: &'static Route,
        read: &'static Route,
        delete: &'static Route,
    ) -> Facts {
        Facts {
            group: read.group,
            identity,
            create,
            read,
            update: None,
            delete,
            delete_flags: &[],
            settings_at: "",
            gone: None,
            holds_data: false,
            is_disposable: false,
            fixed: FieldSet::NONE,
            never_answered: FieldSet::NONE,
            ignored: FieldSet::NONE,
            set_once: FieldSet::NONE,
            secret: None,
            server_fills: ServerFills::Anything,
            edited_content: None,
            settles: false,
            access: Access::None,
            container: None,
            page: None,
            library_lists: &[],
        }
    }

    pub fn is_in_unity_catalog(&self) -> bool {
        self.read.path.contains("unity-catalog")
    }
}

/// Where an object's id comes from.
#[derive(Clone, Copy)]
pub enum Identity {
    /// The workspace gives it, in this field. An object whose id is lost is looked for in the listing.
    Assigned { field: &'static str, listing: Option<NameListing> },
    /// It is these fields, joined by dots, unless the type's `natural_id` says otherwise.
    Named(&'static [&'static str]),
    /// The same, and an update can change the last of them.
    Renameable(&'static [&'static str]),
}

impl Identity {
    pub const fn listed(listing: NameListing) -> Identity {
        Identity::Assigned { field: listing.id_field, listing: Some(listing) }
    }

    /// None if the workspace gives the id.
    pub fn name_fields(self) -> &'static [&'static str] {
        match self {
            Identity::Named(fields) | Identity::Renameable(fields) => fields,
            Identity::Assigned { .. } => &[],
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    None,
    /// Under this type in the permissions API's path.
    Permissions(&'static str),
    /// The same, for an object that is known there by the live field `ACCESS_ID`.
    PermissionsByOtherId(&'static str),
    /// Unity Catalog's, under this type of securable.
    Grants(&'static str),
    GrantsByOtherId(&'static str),
    /// A secret scope's own.
    ScopeAcls,
}

/// What a live object has that was never sent.
#[derive(Clone, Copy)]
pub enum ServerFills {
    /// So a field that the bundle does not set is never drift.
    Anything,
    /// So any other field that the bundle could set is drift, if it has changed since the last write.
    Only(&'static [ServerDefault]),
}

pub struct ServerDefault {
    /// At any depth.
    pub field: &'static str,
    /// `None` for any value.
    pub value: Option<&'static str>,
}

impl ServerDefault {
    pub const fn any(field: &'static str) -> ServerDefault {
        ServerDefault { field, value: None }
    }
}

pub struct LibraryList {
    /// As `Node::each` takes it.
    pub pattern: &'static str,
    /// The fields of an item that may name a library. With none, the item itself does.
    pub fields: &'static [&'static str],
}
