//! The editor's open buffers over the disk, and every file that has been parsed.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use foldhash::HashMap;
use serde_json::Value as Json;

use super::bundle::{Bundle, Member};
use super::{document, path_of};
use crate::config::files::{Disk, Files, Kind};
use crate::config::{Options, root};
use crate::syntax::SourceFile;

#[derive(Clone)]
struct Buffer {
    uri: Json,
    version: Json,
    text: Arc<str>,
    /// Counts the changes to all buffers.
    serial: u64,
}

/// Tells one content of a file from another.
#[derive(Clone, PartialEq)]
enum Stamp {
    Buffer(u64),
    Disk(SystemTime, u64),
}

type Parsed = HashMap<PathBuf, (Stamp, Arc<Member>)>;

/// A copy is cheap, and does not see later edits.
#[derive(Clone)]
pub(super) struct Workspace {
    pub options: Arc<Options>,
    buffers: HashMap<PathBuf, Buffer>,
    serial: u64,
    parsed: Arc<Mutex<Parsed>>,
}

impl Workspace {
    pub fn new(options: Options) -> Workspace {
        Workspace {
            options: options.into(),
            buffers: Default::default(),
            serial: 0,
            parsed: Default::default(),
        }
    }

    /// Returns the files that the notification says have changed.
    pub fn take_in(&mut self, method: &str, params: &Json) -> Vec<PathBuf> {
        if method == "workspace/didChangeWatchedFiles" {
            let changed = params["changes"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|it| path_of(&it["uri"]).ok());
            return changed
                .filter(|path| path.iter().all(|name| name != ".databricks" && name != ".venv"))
                .collect();
        }
        let given = &params["textDocument"];
        let Ok(path) = path_of(&given["uri"]) else { return Vec::new() };
        let text = match (method, self.buffers.remove(&path)) {
            ("textDocument/didOpen", _) => {
                given["text"].as_str().unwrap_or_default().trim_start_matches('\u{feff}').into()
            }
            ("textDocument/didChange", Some(known)) => {
                params["contentChanges"].as_array().into_iter().flatten().fold(known.text, changed)
            }
            ("textDocument/didClose", _) => return vec![path],
            (_, known) => {
                self.buffers.extend(known.map(|it| (path.clone(), it)));
                return vec![path];
            }
        };
        self.serial += 1;
        self.buffers.insert(
            path.clone(),
            Buffer {
                uri: given["uri"].clone(),
                version: given["version"].clone(),
                text,
                serial: self.serial,
            },
        );
        vec![path]
    }

    /// Changes a file in this copy only.
    pub fn suppose(&mut self, path: &Path, text: String) {
        // Its serials will be used again by the real one, so it shares no parsed files from here on.
        let parsed = crate::lock(&self.parsed).clone();
        (self.parsed, self.serial) = (Arc::new(Mutex::new(parsed)), self.serial + 1);
        self.buffers.insert(
            path.into(),
            Buffer { uri: Json::Null, version: Json::Null, text: text.into(), serial: self.serial },
        );
    }

    /// As the editor spells it, if the file is open.
    pub fn uri(&self, path: &Path) -> String {
        let own = self.buffers.get(path).and_then(|it| it.uri.as_str()).map(String::from);
        own.unwrap_or_else(|| {
            reqwest::Url::from_file_path(path).map(String::from).unwrap_or_default()
        })
    }

    /// Null if the file is not open.
    pub fn version(&self, path: &Path) -> Json {
        self.buffers.get(path).map(|it| it.version.clone()).unwrap_or_default()
    }

    pub fn bundle_holding(&self, path: &Path) -> Option<Bundle> {
        Bundle::new(self.clone(), &root::enclosing(self, path.parent()?)?)
    }

    pub fn member(&self, path: &Path) -> Option<Arc<Member>> {
        let on_disk =
            || path.metadata().and_then(|it| Ok(Stamp::Disk(it.modified()?, it.len()))).ok();
        let (stamp, parsed) =
            (self.buffers.get(path).map(|it| Stamp::Buffer(it.serial)).or_else(on_disk)?, || {
                crate::lock(&self.parsed)
            });
        if let Some((_, known)) = parsed().get(path).filter(|(known, _)| *known == stamp) {
            return Some(known.clone());
        }
        let member = Arc::new(Member::new(
            path,
            &self.read(path, crate::syntax::yaml::MAX_FILE_BYTES).ok()?,
        ));
        parsed().insert(path.into(), (stamp, member.clone()));
        Some(member)
    }
}

fn changed(text: Arc<str>, change: &Json) -> Arc<str> {
    let new = change["text"].as_str().unwrap_or_default();
    let Some(range) = change.get("range").filter(|it| it.is_object()) else { return new.into() };
    let file = SourceFile::decode(PathBuf::new(), text.as_bytes());
    let [start, end] = ["start", "end"].map(|side| document::offset(&file, &range[side]));
    [&file.text[..start], new, &file.text[end.max(start)..]].concat().into()
}

impl Files for Workspace {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.buffers
            .get(path)
            .map_or_else(|| Disk.read(path, limit), |it| Ok(it.text.as_bytes().into()))
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        self.buffers.get(path).map(|_| Kind::File).or_else(|| Disk.kind(path))
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let unsaved =
            self.buffers.keys().filter(|path| path.parent() == Some(folder) && !path.exists());
        Disk.list(folder)
            .into_iter()
            .chain(unsaved.filter_map(|path| Some(path.file_name()?.to_str()?.into())))
            .collect()
    }
}
