//! Bundles that exist only as strings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bundlec::compile::{Compilation, compile};
use bundlec::config::Options;
use bundlec::config::files::{Files, Kind};

pub const ROOT_FILE: &str = "/repository/bundle/databricks.yml";

#[derive(Default)]
pub struct Memory(Mutex<BTreeMap<PathBuf, Vec<u8>>>);

pub fn bundle_of(jobs: &str) -> String {
    let jobs: String = jobs.lines().map(|line| format!("    {line}\n")).collect();
    format!("bundle: {{name: test}}\nresources:\n  jobs:\n{jobs}")
}

fn absolute(path: impl AsRef<Path>) -> PathBuf {
    path_clean::clean(Path::new(ROOT_FILE).with_file_name("").join(path))
}

impl Memory {
    pub fn of(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>) -> Memory {
        let memory = Memory::default();
        files.into_iter().for_each(|(path, bytes)| memory.write(path, bytes.as_ref()));
        memory
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: &[u8]) {
        self.0.lock().unwrap().insert(absolute(path), bytes.into());
    }

    pub fn bytes(&self, path: &str) -> Vec<u8> {
        self.read(&absolute(path), usize::MAX).unwrap_or_default()
    }

    pub fn compile(&self, options: &Options) -> Compilation {
        compile(self, ROOT_FILE.as_ref(), options)
    }
}

impl Files for Memory {
    fn read(&self, path: &Path, _: usize) -> std::io::Result<Vec<u8>> {
        self.0.lock().unwrap().get(path).cloned().ok_or(std::io::ErrorKind::NotFound.into())
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        self.0
            .lock()
            .unwrap()
            .keys()
            .find(|file| file.starts_with(path))
            .map(|file| if file == path { Kind::File } else { Kind::Folder })
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let files = self.0.lock().unwrap();
        let names = files.keys().filter_map(|file| {
            Some(file.strip_prefix(folder).ok()?.iter().next()?.to_str()?.to_string())
        });
        names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

/// Each diagnostic as `file:line code`.
pub fn places(compilation: &Compilation) -> Vec<String> {
    let place = |diagnostic: &bundlec::syntax::Diagnostic| {
        let span = diagnostic.primary.span;
        let file = compilation.sources.get(span.file);
        let place = file.map(|it| {
            format!(
                "{}:{} ",
                it.path.strip_prefix(&compilation.root).unwrap().display(),
                it.position(span.start).line
            )
        });
        place.unwrap_or_default() + diagnostic.rule.code
    };
    compilation.diagnostics.iter().map(place).collect()
}
