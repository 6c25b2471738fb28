//! Virtual environments, built with `uv` and kept in the cache under a fingerprint of what went into them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::config::files::{Disk, Files};
use crate::config::glob;
use crate::config::paths::without_extras;
use crate::plan::Environment;
use crate::runtime::{Session, cache};

const DEEPEST_REQUIREMENTS: usize = 5;
const PROJECT_FILES: [&str; 4] = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];
const DESCRIBE: &str = "import json, os, site, sys; from importlib.machinery import EXTENSION_SUFFIXES; \
    print(json.dumps({'executable': sys.executable, 'version': sys.version, 'flavour': EXTENSION_SUFFIXES[0] + os.uname().machine, 'packages': site.getsitepackages() + ([site.USER_SITE] if site.ENABLE_USER_SITE else [])}))";

/// What to install, as arguments for `uv pip install`, and the files whose content decides the result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Libraries {
    pub arguments: Vec<String>,
    inputs: Vec<PathBuf>,
}

/// Marks an error as a failure to install.
#[derive(Debug)]
pub struct InstallError;

impl std::fmt::Display for InstallError {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("cannot install the task's libraries")
    }
}

/// The user's interpreter. Its packages show through every environment, as those of a Databricks runtime do.
#[derive(serde::Deserialize)]
pub(super) struct Base {
    executable: String,
    version: String,
    /// What compiled packages must match.
    flavour: String,
    packages: Vec<String>,
}

pub fn fingerprint(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let digest = parts
        .into_iter()
        .fold(Sha256::new(), |digest, part| digest.chain_update(part).chain_update([0]))
        .finalize();
    crate::hex(&digest[..10])
}

/// A file and, if it lists requirements, those that it names with `-r` or `-c`.
fn with_nested(file: &Path, depth: usize) -> Vec<PathBuf> {
    let is_list = depth < DEEPEST_REQUIREMENTS && file.extension().is_none_or(|it| it != "whl");
    let text = is_list.then(|| Disk.text(file)).flatten().unwrap_or_default();
    let named = text.lines().filter_map(|line| {
        let rest = ["--requirement", "--constraint", "-r", "-c"]
            .iter()
            .find_map(|it| line.trim().strip_prefix(it))?;
        shlex::split(rest.trim_start_matches('='))?.into_iter().next()
    });
    named
        .flat_map(|name| with_nested(&file.with_file_name(name), depth + 1))
        .chain([file.into()])
        .collect()
}

impl Libraries {
    pub fn named<'a>(requirements: impl IntoIterator<Item = &'a str>) -> Libraries {
        Libraries {
            arguments: requirements.into_iter().map(String::from).collect(),
            inputs: Vec::new(),
        }
    }

    /// The arguments of a `%pip install` that ran in `folder`. A local project is installed from its source.
    pub fn from_pip(arguments: &[String], folder: &Path) -> Libraries {
        let mut libraries = Libraries::default();
        for argument in arguments.iter().filter(|it| !matches!(it.as_str(), "-e" | "--editable")) {
            let is_path = argument.contains(['.', '/']) && !argument.contains("://");
            let paths = glob::expand(
                &Disk,
                if argument.starts_with('/') { "/".as_ref() } else { folder },
                argument,
            )
            .filter(|it| is_path && !it.is_empty());
            libraries.arguments.extend(paths.is_none().then(|| argument.clone()));
            for path in paths.into_iter().flatten() {
                libraries.arguments.extend(
                    path.is_dir()
                        .then(|| "--editable".into())
                        .into_iter()
                        .chain([path.display().to_string()]),
                );
                libraries
                    .inputs
                    .extend(PROJECT_FILES.map(|name| path.join(name)).into_iter().chain([path]));
            }
        }
        libraries
    }

    pub fn extend(&mut self, other: Libraries) {
        self.arguments.extend(other.arguments);
        self.inputs.extend(other.inputs);
    }

    pub fn of(environment: &Environment, session: &Session) -> Result<Libraries> {
        let runtime = &session.runtime;
        let local = |path: &str| {
            runtime
                .storage
                .local(path)
                .unwrap_or_else(|| path_clean::clean(runtime.root.join(path)))
        };
        let mut libraries =
            Libraries { arguments: environment.requirements.clone(), inputs: Vec::new() };
        for file in environment.requirement_files.iter().map(|path| local(path)) {
            libraries.arguments.extend(["--requirement".into(), file.display().to_string()]);
            libraries.inputs.push(file);
        }
        for (folder, extras) in environment.projects.iter().map(|line| without_extras(line)) {
            libraries
                .arguments
                .extend(["--editable".into(), format!("{}{extras}", local(folder).display())]);
            libraries.inputs.extend(PROJECT_FILES.map(|name| local(folder).join(name)));
        }
        for (pattern, extras) in environment.wheels.iter().map(|line| without_extras(line)) {
            let path = local(pattern);
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let wheels =
                glob::expand(&Disk, path.parent().unwrap_or(&path), &name).unwrap_or_default();
            ensure!(
                !wheels.is_empty(),
                anyhow::anyhow!("there is no `{pattern}` on this machine").context(InstallError)
            );
            for wheel in glob::newest_of_each_package(wheels, |_| true) {
                libraries.arguments.push(format!("{}{extras}", wheel.display()));
                libraries.inputs.push(wheel);
            }
        }
        Ok(libraries)
    }
}

impl Session {
    /// An interpreter that has the libraries.
    pub fn interpreter(&self, libraries: &Libraries) -> Result<PathBuf> {
        if libraries.arguments.is_empty() {
            return Ok(self.runtime.base_python());
        }
        self.environment(libraries).map(|folder| folder.join("bin/python"))
    }

    fn environment_name(&self, libraries: &Libraries) -> Result<String> {
        let base = self.base()?;
        let contents = libraries
            .inputs
            .iter()
            .flat_map(|file| with_nested(file, 0))
            .map(|file| std::fs::read(file).unwrap_or_default());
        let named = [&base.executable, &base.version]
            .into_iter()
            .chain(&libraries.arguments)
            // A wheel is known by its name and its content, wherever a deploy has put it.
            .map(|text| {
                text.rsplit('/')
                    .next()
                    .filter(|name| text.starts_with('/') && name.contains(".whl"))
                    .unwrap_or(text)
                    .as_bytes()
                    .to_vec()
            });
        Ok(format!("env-{}", fingerprint(named.chain(contents))))
    }

    pub fn environment(&self, libraries: &Libraries) -> Result<PathBuf> {
        let base = self.base()?;
        self.build_once(&self.environment_name(libraries)?, |folder| {
            self.say(&format!("Installing {} (first use only)", libraries.arguments.join(" ")));
            self.run(
                self.uv(&base)?
                    .args(["venv", "--quiet", "--no-project", "--python", &base.executable])
                    .arg(folder),
            )?;
            let install = ["pip", "install", "--quiet", "--compile-bytecode", "--python"];
            self.run(self.uv(&base)?.args(install).arg(folder).args(&libraries.arguments))?;
            let lines = base.packages.iter().map(|path| {
                format!(
                    "import site; site.addsitedir({})\n",
                    serde_json::Value::from(path.as_str())
                )
            });
            Ok(std::fs::write(site_packages(folder)?.join("~base.pth"), lines.collect::<String>())?)
        })
        .context(InstallError)
    }

    /// These depend on Python's version, not on which interpreter of that version it is.
    fn packages_name(&self, name: &str, requirements: &str) -> Result<String> {
        Ok(format!("{name}-{}", fingerprint([&self.base()?.flavour, requirements])))
    }

    pub(in crate::runtime) fn built_packages(
        &self,
        name: &str,
        requirements: &str,
    ) -> Option<PathBuf> {
        let folder = self.runtime.cache().ok()?.join(self.packages_name(name, requirements).ok()?);
        cache::is_built(&folder).then_some(folder)
    }

    /// A folder for `sys.path`, with exactly the packages that `requirements` lists with their hashes.
    pub(in crate::runtime) fn pinned_packages(
        &self,
        name: &str,
        requirements: &str,
        what: &str,
    ) -> Result<PathBuf> {
        let base = self.base()?;
        self.build_once(&self.packages_name(name, requirements)?, |folder| {
            self.say(&format!("Installing {what} (first use only)"));
            std::fs::create_dir_all(folder)?;
            std::fs::write(folder.join("requirements.txt"), requirements)?;
            self.run(
                self.uv(&base)?
                    .args(["pip", "install", "--quiet", "--compile-bytecode", "--require-hashes"])
                    .args(["--python", &base.executable, "--requirement", "requirements.txt"])
                    .args(["--target", "."])
                    .current_dir(folder),
            )
        })
    }

    fn base(&self) -> Result<Arc<Base>> {
        let mut known = self.wait_for(&self.runtime.python.base)?;
        if let Some(base) = &*known {
            return Ok(base.clone());
        }
        let described = self
            .command(self.runtime.base_python())?
            .args(["-c", DESCRIBE])
            .stdout(std::process::Stdio::piped())
            .output()?;
        Ok(known
            .insert(Arc::new(
                serde_json::from_slice(&described.stdout)
                    .context("Python did not start; its output says why")?,
            ))
            .clone())
    }

    /// The `uv` on the path, or else one of our own, so that Python is all that a machine needs.
    fn uv(&self, base: &Base) -> Result<Command> {
        let path = self.runtime.variables.get("PATH");
        if let Ok(program) = which::which_in("uv", path, &self.runtime.root) {
            return self.installer(&program);
        }
        let folder = self
            .build_once("uv", |folder| self.install_uv(base, folder))
            .context("`uv` is not on the path, and could not be installed")?;
        let mut command = self.installer(&folder.join("bin/uv"))?;
        let settings = &self.runtime.inherited;
        if !settings.contains_key("UV_DEFAULT_INDEX") && !settings.contains_key("UV_INDEX_URL") {
            let index = self.pips_index(&folder.join("bin/python"))?;
            command.envs(index.map(|url| ("UV_DEFAULT_INDEX", url)));
        }
        Ok(command)
    }

    fn install_uv(&self, base: &Base, folder: &Path) -> Result<()> {
        self.run(self.installer(base.executable.as_ref())?.args(["-m", "venv"]).arg(folder))?;
        let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv"];
        self.run(self.installer(&folder.join("bin/python"))?.args(install))
    }

    /// Someone with no uv has told only pip of their company's mirror, and uv does not look there.
    fn pips_index(&self, python: &Path) -> Result<Option<String>> {
        let mut command = self.installer(python)?;
        command.args(["-m", "pip", "config", "list"]).stdout(std::process::Stdio::piped());
        let listed = String::from_utf8(command.output()?.stdout)?;
        let url = listed.lines().find_map(|line| line.split_once(".index-url="));
        Ok(url.map(|(_, url)| url.trim_matches('\'').to_string()))
    }

    /// An installer also gets the user's package index settings.
    fn installer(&self, program: &Path) -> Result<Command> {
        let mut command = self.command(program)?;
        let settings = self.runtime.inherited.iter().filter(|(name, _)| {
            ["UV_", "PIP_", "XDG_"].iter().any(|start| name.starts_with(start))
        });
        // Without it, uv knows nothing of a company's certificates.
        command.env("UV_SYSTEM_CERTS", "true").envs(settings);
        Ok(command)
    }
}

pub fn site_packages(environment: &Path) -> Result<PathBuf> {
    glob::expand(&Disk, environment, "lib/python*/site-packages")
        .and_then(|found| found.into_iter().next())
        .context("the environment has no `site-packages`")
}
