//! The Java that Spark runs on: the machine's own if it has version 17 or 21, and else one of ours.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::runtime::python::fingerprint;
use crate::runtime::{Runtime, Session, cache};

const INSTALLER: &str = include_str!("../resources/install_java.py");
const INSTALLER_REQUIREMENTS: &str = include_str!("../resources/java-requirements.txt");
const USUAL_PLACES: [&str; 2] =
    ["/usr/lib/jvm/*", "/Library/Java/JavaVirtualMachines/*/Contents/Home"];

#[derive(Debug)]
pub(in crate::runtime::spark) struct Java {
    pub home: PathBuf,
    /// An archive of classes holds for one build only. It counts through `Debug`, in that one's name.
    _release: String,
}

impl Java {
    fn at(home: &Path) -> Option<Java> {
        let home = home.canonicalize().ok()?;
        let release = std::fs::read_to_string(home.join("release")).ok()?;
        let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
        let major = version.split(['.', '"']).next()?;
        let java = Java { home, _release: release.clone() };
        (matches!(major, "17" | "21") && java.program().exists()).then_some(java)
    }

    pub fn program(&self) -> PathBuf {
        self.home.join("bin/java")
    }

    pub fn find(runtime: &Runtime) -> Option<Java> {
        let mut homes = Vec::new();
        if !runtime.inherited.contains_key("BUNDLE_OWN_JAVA") {
            homes = machines_homes(runtime);
        }
        let own = runtime.cache().ok()?.join(own_name());
        if cache::is_built(&own) {
            homes.push(own.join("lib/jvm"));
        }
        homes.iter().find_map(|home| Java::at(home))
    }
}

fn machines_homes(runtime: &Runtime) -> Vec<PathBuf> {
    let mut homes = Vec::new();
    homes.extend(runtime.variables.get("JAVA_HOME").map(PathBuf::from));
    if let Ok(program) = which::which_in("java", runtime.variables.get("PATH"), &runtime.root) {
        let real = program.canonicalize().unwrap_or(program);
        homes.extend(real.ancestors().nth(2).map(PathBuf::from));
    }
    for pattern in USUAL_PLACES {
        homes.extend(glob::glob(pattern).into_iter().flatten().flatten());
    }
    homes
}

fn own_name() -> String {
    format!("spark-java-{}", fingerprint([INSTALLER]))
}

impl Session {
    pub(super) fn java(&self) -> Result<Java> {
        if let Some(java) = Java::find(&self.runtime) {
            return Ok(java);
        }
        let folder = self.build_once(&own_name(), |folder| self.install_java(folder)).context(
            "this machine has no Java 17 or 21, and none could be fetched; install one, or set \
             BUNDLE_CONDA_MIRROR to your mirror of conda-forge",
        )?;
        Java::at(&folder.join("lib/jvm")).context("the JDK that was fetched has no Java 21")
    }

    fn install_java(&self, folder: &Path) -> Result<()> {
        let rattler =
            self.pinned_packages("rattler", INSTALLER_REQUIREMENTS, "a tool to fetch Java")?;
        self.say("Installing Java 21, 200 MB (first use only)");
        std::fs::create_dir_all(folder)?;
        let channel = self.runtime.inherited.get("BUNDLE_CONDA_MIRROR");
        let mut command = self.command(self.runtime.base_python())?;
        command
            .env("PYTHONPATH", rattler)
            .env("CHANNEL", channel.map_or("conda-forge", String::as_str))
            .args(["-c", INSTALLER])
            .arg(folder)
            .current_dir(folder);
        self.run(&mut command)
    }
}
