//! Installs Spark into the cache, a part at a time. Each part is named by what went into it.

mod extension;
mod java;
mod maven;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::launch::{SERVER_CLASS, ServerSpec};
use crate::runtime::python::{InstallError, fingerprint};
use crate::runtime::{Runtime, Session};
use java::Java;

const SPARK_SERIES: &str = "4.2.";
const REQUIREMENTS: &str = include_str!("../resources/requirements.txt");
const DELTA_JARS: &str = include_str!("../resources/jars.txt");
const JAVA_OPTIONS: &str = include_str!("../resources/java.options");

/// All that a Spark JVM is made of.
#[derive(Debug)]
pub struct Kit {
    pub(super) java: Java,
    /// `spark.home`.
    pub(super) own_home: Option<PathBuf>,
    spark_jars: PathBuf,
    delta_jars: PathBuf,
    /// Has our jar, and what a server of the user's own needs.
    extension: PathBuf,
    /// Has the JVM's options, and its archive of loaded classes.
    start: PathBuf,
}

impl Kit {
    /// Where each part is, or will be.
    fn locate(runtime: &Runtime, java: Java) -> Result<Kit> {
        let cache = runtime.cache()?;
        let part =
            |name: &str, inputs: &[&str]| cache.join(format!("{name}-{}", fingerprint(inputs)));
        let own_home =
            runtime.settings.spark.home.as_ref().map(|it| runtime.settings.folder.join(it));
        let spark_jars = match &own_home {
            Some(home) => own_jars(home)?,
            None => part("spark-jars", &[REQUIREMENTS]),
        };
        let delta_jars = part("spark-delta", &[DELTA_JARS]);
        let extension = part(
            "spark-extension",
            &[&extension::version(), &format!("{spark_jars:?} {delta_jars:?}")],
        );
        let start = part("spark-start", &[JAVA_OPTIONS, &format!("{extension:?} {java:?}")]);
        Ok(Kit { java, own_home, spark_jars, delta_jars, extension, start })
    }

    pub fn installed(runtime: &Runtime) -> Option<Kit> {
        let kit = Kit::locate(runtime, Java::find(runtime)?).ok()?;
        let parts = [&kit.spark_jars, &kit.delta_jars, &kit.extension];
        let is_whole = parts.iter().all(|part| part.exists());
        (is_whole && crate::runtime::cache::is_built(&kit.start)).then_some(kit)
    }

    /// Has `jars` and `spark.properties`, for a server of the user's own.
    pub fn extension_folder(&self) -> &Path {
        &self.extension
    }

    /// What we add to Spark's own jars.
    pub(super) fn additions(&self) -> Vec<PathBuf> {
        jars_in(&self.extension.join("jars"))
    }

    /// The archive holds only for a class path that starts as the one that it was made with.
    pub(super) fn java_arguments(&self, more_jars: &[PathBuf]) -> Result<Vec<OsString>> {
        let mut paths = [self.additions(), jars_in(&self.spark_jars), more_jars.to_vec()].concat();
        paths.extend(self.own_home.as_ref().map(|home| home.join("conf")));
        let mut arguments = vec![format!("@{}", self.start.join("java.options").display()).into()];
        let archive = self.start.join("classes.jsa");
        if archive.exists() {
            arguments.push(format!("-XX:SharedArchiveFile={}", archive.display()).into());
        }
        arguments.extend(["-cp".into(), std::env::join_paths(paths)?]);
        Ok(arguments)
    }
}

fn own_jars(home: &Path) -> Result<PathBuf> {
    let jars = home.join("jars");
    let wanted = format!("spark-core_2.13-{SPARK_SERIES}");
    ensure!(
        jars_in(&jars).iter().any(|jar| name_of(jar).starts_with(&wanted)),
        "`spark.home` must be Apache Spark {SPARK_SERIES}x, which is what Delta runs on; `{}` is not",
        home.display()
    );
    Ok(jars)
}

fn jars_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut jars: Vec<_> = entries.map(|entry| entry.path()).collect();
    jars.retain(|path| path.extension().is_some_and(|it| it == "jar"));
    jars.sort();
    jars
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn link_jars(from: &Path, to: &Path) -> Result<()> {
    std::fs::create_dir_all(to)?;
    for jar in jars_in(from) {
        let copy = to.join(name_of(&jar));
        if std::fs::hard_link(&jar, &copy).is_err() {
            std::fs::copy(&jar, &copy)?;
        }
    }
    Ok(())
}

impl Session {
    /// The folder with PySpark and Delta's Python, for this version of Python.
    pub fn spark_packages(&self) -> Result<PathBuf> {
        self.pinned_packages("spark-python", REQUIREMENTS, "PySpark and Delta Lake, 450 MB")
            .context("cannot install PySpark, which needs Python 3.10 to 3.14")
            .context(InstallError)
    }

    /// The same, unless it would have to be installed first.
    pub(in crate::runtime) fn installed_spark_packages(&self) -> Option<PathBuf> {
        self.built_packages("spark-python", REQUIREMENTS)
    }

    pub fn install_spark(&self) -> Result<Kit> {
        match Kit::installed(&self.runtime) {
            Some(kit) => Ok(kit),
            None => self.install_parts().context("cannot install Spark"),
        }
    }

    fn install_parts(&self) -> Result<Kit> {
        let kit = Kit::locate(&self.runtime, self.java()?)?;
        if kit.own_home.is_none() {
            // Apart from any one Python, so that bundles with different ones share a server.
            self.build_once(&name_of(&kit.spark_jars), |folder| {
                link_jars(&self.spark_packages()?.join("pyspark/jars"), folder)
            })?;
        }
        self.build_once(&name_of(&kit.delta_jars), |folder| {
            self.say("Fetching Delta Lake's jars (first use only)");
            self.fetch_pinned(&kit, DELTA_JARS, folder)
        })?;
        self.build_once(&name_of(&kit.extension), |folder| self.build_extension(&kit, folder))?;
        self.build_once(&name_of(&kit.start), |folder| self.archive_classes(&kit, folder))?;
        Ok(kit)
    }

    /// A JVM maps such an archive in place of loading each class, which halves its start.
    fn archive_classes(&self, kit: &Kit, folder: &Path) -> Result<()> {
        self.say("Preparing Spark for fast starts (first use only)");
        let work = folder.join("work");
        std::fs::create_dir_all(&work)?;
        std::fs::write(folder.join("java.options"), JAVA_OPTIONS)?;
        let list = work.join("classes.txt");

        let mut exercise = self.command(kit.java.program())?;
        exercise.arg(format!("-XX:DumpLoadedClassList={}", list.display()));
        exercise.arg("-XX:TieredStopAtLevel=1");
        ServerSpec::plain(&self.runtime).prepare(&mut exercise, kit, &work)?;
        exercise.args(["--class", SERVER_CLASS, "spark-internal"]).arg(&work).arg("exercise");
        self.run(exercise.current_dir(&work))?;

        let draft = work.join("classes.jsa");
        let mut dump = self.command(kit.java.program())?;
        dump.args(kit.java_arguments(&[])?)
            .args(["-XX:-UseParallelGC", "-Xshare:dump"])
            .arg(format!("-XX:SharedClassListFile={}", list.display()))
            .arg(format!("-XX:SharedArchiveFile={}", draft.display()))
            .stdout(std::process::Stdio::null());
        // Not every JVM can write one, and Spark runs without.
        if self.run(&mut dump).is_ok() {
            std::fs::rename(draft, folder.join("classes.jsa"))?;
        }
        ensure!(!self.stopper.is_stopped(), "stopped");
        Ok(std::fs::remove_dir_all(work)?)
    }
}
