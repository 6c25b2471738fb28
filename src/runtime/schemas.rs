//! Which local schemas no statement has created.

use std::collections::BTreeSet;
use std::path::Path;

use super::storage::Storage;
use crate::config::files::{Disk, Files};

/// `CREATE SCHEMA` writes this into the schema's folder of tables.
const CREATION_MARK: &str = ".properties";
/// Every catalog has these.
const BUILT_IN: [&str; 2] = ["default", "information_schema"];

impl Storage {
    /// As `catalog.schema`: those that exist only because a table or a volume in them was used.
    pub fn implicit_schemas(&self) -> BTreeSet<String> {
        let tables = self.tables_folder();
        let mut schemas = BTreeSet::new();
        for top in [&tables, &self.folder.join("Volumes")] {
            for catalog in visible_names(top) {
                for schema in visible_names(&top.join(&catalog)) {
                    let folder = format!("{catalog}/{schema}").to_lowercase();
                    let is_created = tables.join(&folder).join(CREATION_MARK).exists();
                    if !is_created && catalog != "samples" && !BUILT_IN.contains(&schema.as_str()) {
                        schemas.insert(full_name(&catalog, &schema));
                    }
                }
            }
        }
        schemas.retain(|schema| !self.has_a_sample_in(schema));
        schemas
    }

    /// A sample stands for a table that the workspace has, so its schema is there too.
    fn has_a_sample_in(&self, schema: &str) -> bool {
        let start = format!("{schema}.");
        self.samples.keys().any(|name| name.to_lowercase().starts_with(&start))
    }
}

fn visible_names(folder: &Path) -> Vec<String> {
    let mut names = Disk.list(folder);
    names.retain(|name| !name.starts_with('.'));
    names
}

fn full_name(catalog: &str, schema: &str) -> String {
    let encoded = format!("{catalog}.{schema}");
    percent_encoding::percent_decode_str(&encoded).decode_utf8_lossy().to_lowercase()
}
