//! Rules about the bundle's own settings, and about how its resources relate.

pub mod identity;
pub mod mode;
pub mod not_synced;
pub mod resource;
pub mod resource_cycle;
pub mod script;
pub mod settings;
pub mod unused_variable;
pub mod wait_cycle;

use super::Check;

pub(super) const RULES: [fn(&Check); 8] = [
    identity::check,
    mode::check,
    not_synced::check,
    resource::check,
    resource_cycle::check,
    script::check,
    settings::check,
    wait_cycle::check,
];
