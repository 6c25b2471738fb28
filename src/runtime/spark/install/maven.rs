//! Jars: Delta's, a cloud's connector, and a task's own `jar` and `maven` libraries.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::{Kit, jars_in};
use crate::config::files::Disk;
use crate::config::glob;
use crate::plan::Environment;
use crate::runtime::python::{InstallError, fingerprint};
use crate::runtime::{Runtime, Session};

const MIRROR: &str = "BUNDLE_MAVEN_MIRROR";

impl Runtime {
    pub(in crate::runtime::spark) fn needs_jars(&self, environment: &Environment) -> bool {
        !environment.jars.is_empty()
            || !environment.maven.is_empty()
            || self.open_clouds().next().is_some()
    }
}

impl Session {
    /// What the task needs on the class path, besides the kit.
    pub(in crate::runtime::spark) fn jars(
        &self,
        kit: &Kit,
        environment: &Environment,
    ) -> Result<Vec<PathBuf>> {
        let mut jars = Vec::new();
        for pattern in &environment.jars {
            jars.extend(self.own_jars(pattern).context(InstallError)?);
        }
        if !environment.maven.is_empty() {
            jars.extend(self.maven_libraries(kit, environment).context(InstallError)?);
        }
        for cloud in self.runtime.open_clouds() {
            let name = format!("spark-cloud-{}", fingerprint([cloud.connector]));
            let folder = self.build_once(&name, |folder| {
                self.say(&format!(
                    "Fetching the connector for {}:// (first use only)",
                    cloud.schemes[0]
                ));
                self.fetch_pinned(kit, cloud.connector, folder)
            })?;
            jars.extend(jars_in(&folder));
        }
        Ok(jars)
    }

    fn own_jars(&self, pattern: &str) -> Result<Vec<PathBuf>> {
        let runtime = &self.runtime;
        let path = runtime.storage.local(pattern).unwrap_or_else(|| runtime.root.join(pattern));
        let found = glob::expand(&Disk, path.parent().unwrap_or(&path), &super::name_of(&path));
        found
            .filter(|jars| !jars.is_empty())
            .with_context(|| format!("there is no `{pattern}` on this machine; build it first"))
    }

    fn maven_libraries(&self, kit: &Kit, environment: &Environment) -> Result<Vec<PathBuf>> {
        let mut requests = Vec::new();
        for (kind, items) in [
            ("with-dependencies", &environment.maven),
            ("without", &environment.maven_exclusions),
            ("repository", &environment.maven_repositories),
        ] {
            requests.extend(items.iter().map(|item| format!("{kind}={item}")));
        }
        let folder = self.build_once(&format!("maven-{}", fingerprint(&requests)), |folder| {
            self.say(&format!("Fetching {} (first use only)", environment.maven.join(" ")));
            self.fetch_jars(kit, &requests, folder)
        })?;
        Ok(jars_in(&folder))
    }

    /// Each line of `pins` has an artifact's coordinates and the SHA-256 of its jar.
    pub(super) fn fetch_pinned(&self, kit: &Kit, pins: &str, folder: &Path) -> Result<()> {
        let pins: Vec<(&str, &str)> = pins.lines().filter_map(|it| it.split_once(' ')).collect();
        let requests: Vec<_> =
            pins.iter().map(|(artifact, _)| format!("only={artifact}")).collect();
        self.fetch_jars(kit, &requests, folder)?;
        for (artifact, expected) in pins {
            let name = format!("{}.jar", artifact.replacen(':', "_", 1).replace(':', "-"));
            let digest = Sha256::digest(std::fs::read(folder.join(name))?);
            let found = crate::hex(&digest);
            ensure!(found == expected, "`{artifact}` came with SHA-256 {found}, not {expected}");
        }
        Ok(())
    }

    fn fetch_jars(&self, kit: &Kit, requests: &[String], folder: &Path) -> Result<()> {
        let work = folder.join("ivy");
        std::fs::create_dir_all(&work)?;
        let trusted = work.join("certificates");
        let certificates = rustls_native_certs::load_native_certs().certs;
        std::fs::write(
            &trusted,
            certificates.iter().map(AsRef::as_ref).collect::<Vec<&[u8]>>().concat(),
        )?;

        let mut command = self.short_jvm(kit, &self.fetcher(kit)?)?;
        command.arg("org.apache.spark.sql.bundle.Fetch").arg(folder).arg(trusted).args(requests);
        if let Some(mirror) = self.runtime.inherited.get(MIRROR) {
            command.env(MIRROR, mirror);
        }
        self.run(&mut command).with_context(|| {
            format!("cannot fetch from Maven; behind a mirror, set {MIRROR} to its URL")
        })?;
        Ok(std::fs::remove_dir_all(work)?)
    }
}
