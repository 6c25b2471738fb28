//! `bundle generate`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::Method;

use crate::cli::context::{Global, Project, Remote, Terminal, site};
use crate::cli::exit::{Verdict, usage};
use crate::cli::output::style::inert;
use crate::cli::output::{print_json, print_text};
use crate::config::files::relative;
use crate::generate::{Draft, Layout, content_file, draft};
use crate::language::reference::as_text;
use crate::operations::deploy::{self, Leave};
use crate::resources::{ApiCall, Kind};
use crate::workspace::Workspace;

const WATCH_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Subcommand)]
pub enum Command {
    /// A job, with its notebooks
    Job(Args),
    /// A pipeline, with its code
    Pipeline(Args),
    /// A dashboard, with its `.lvdash.json`
    Dashboard(Args),
    /// A Genie space, with its `.geniespace.json`
    GenieSpace(Args),
    /// An alert, with its `.dbalert.json`
    Alert(Args),
    /// An app, with its source
    App(Args),
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("object").required(true).args(["existing_id", "existing_path", "resource"])))]
pub struct Args {
    /// The object's id, or an app's name
    #[arg(long, value_name = "ID", visible_aliases = ["existing-job-id", "existing-pipeline-id", "existing-app-name"])]
    existing_id: Option<String>,
    /// A dashboard's path in the workspace
    #[arg(long, value_name = "PATH")]
    existing_path: Option<String>,
    /// Fetch into its `file_path` the content of this deployed dashboard or Genie space
    #[arg(long, value_name = "KEY")]
    resource: Option<String>,
    /// With `--resource`: go on, and fetch each edit
    #[arg(long, requires = "resource")]
    watch: bool,
    /// The resource's key [default: from its name]
    #[arg(long)]
    key: Option<String>,
    /// Where the YAML goes, from the bundle root
    #[arg(
        short = 'd',
        long,
        alias = "resource-dir",
        default_value = "resources",
        value_name = "DIR"
    )]
    config_dir: PathBuf,
    /// Where its files go [default: src, and src/app for an app]
    #[arg(short, long, alias = "dashboard-dir", value_name = "DIR")]
    source_dir: Option<PathBuf>,
    /// Also fetch the files of a job's Python scripts
    #[arg(long)]
    download_spark_python_files: bool,
    /// Overwrite files that exist
    #[arg(short, long)]
    force: bool,
    /// Also bind the resource to the object, so that a deploy updates it
    #[arg(long, conflicts_with = "resource")]
    bind: bool,
}

pub fn run(global: &Global, command: &Command) -> Result<Verdict> {
    let (group, args) = match command {
        Command::Job(args) => ("jobs", args),
        Command::Pipeline(args) => ("pipelines", args),
        Command::Dashboard(args) => ("dashboards", args),
        Command::GenieSpace(args) => ("genie_spaces", args),
        Command::Alert(args) => ("alerts", args),
        Command::App(args) => ("apps", args),
    };
    let root = global.root_file()?.with_file_name("");
    let generator = Generator {
        global,
        args,
        kind: Kind::named(group),
        remote: Remote::connect(global)?,
        root,
    };
    match &args.resource {
        Some(key) => generator.refresh(key)?,
        None => generator.add()?,
    }
    Ok(Verdict::Success)
}

struct Generator<'a> {
    global: &'a Global,
    args: &'a Args,
    kind: Kind<'static>,
    remote: Remote<'a>,
    root: PathBuf,
}

impl Generator<'_> {
    fn add(&self) -> Result<()> {
        let Generator { args, kind, .. } = *self;
        let is_a_key =
            |key: &String| key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        ensure!(
            args.key.iter().all(is_a_key),
            usage("a key has only letters, digits, `_` and `-`")
        );
        let id = self.id()?;
        let usual = if kind.name() == "apps" { "src/app" } else { "src" };
        let layout = Layout {
            key: args.key.clone(),
            config_folder: path_clean::clean(self.root.join(&args.config_dir)),
            source_folder: path_clean::clean(
                self.root.join(args.source_dir.clone().unwrap_or(usual.into())),
            ),
            wants_scripts: args.download_spark_python_files,
        };
        let draft = draft(self.remote.rest().api(), kind, &self.live(&id)?, &layout)?;
        self.write(&draft.files, args.force)?;
        self.include_and_bind(&draft, &id)
    }

    fn id(&self) -> Result<String> {
        let Some(path) = &self.args.existing_path else {
            return Ok(self.args.existing_id.clone().unwrap_or_default());
        };
        let call = ApiCall::new(Method::GET, "2.0/workspace/get-status").query("path", path);
        let status = self.remote.rest().api().send(&call)?;
        status
            .get("resource_id")
            .map(as_text)
            .with_context(|| format!("`{path}` is no {}", self.kind.singular()))
    }

    fn live(&self, id: &str) -> Result<serde_json::Value> {
        let found = self.remote.rest().get(self.kind, id)?;
        found.with_context(|| format!("the workspace has no {} `{id}`", self.kind.singular()))
    }

    fn include_and_bind(&self, draft: &Draft, id: &str) -> Result<()> {
        let project = Project::load_despite_errors(self.global, None)?;
        let name = format!("{}.{}", self.kind.name(), draft.key);
        if project.tree()?.at(&format!("resources.{name}")).is_none() {
            let advice = format!(
                "no `include` of the bundle matches `{}`; add one",
                relative(&draft.config_file, &self.root)
            );
            ensure!(!self.args.bind, "{advice}, and then `bundle deployment bind {name} {id}`");
            self.global.say(inert(&advice));
        } else if self.args.bind {
            let deployment = site::open(self.remote.rest(), self.global, &project)?;
            let leave = Leave { auto_approve: false, force_lock: false };
            deploy::bind(&deployment, &name, id, leave, &Terminal(self.global))?;
            self.global.say(inert(&format!("Bound {name} to {id}.")));
        }
        Ok(())
    }

    fn refresh(&self, key: &str) -> Result<()> {
        let has_content = self.kind.facts().is_some_and(|facts| facts.edited_content.is_some());
        ensure!(has_content, usage("`--resource` is for a dashboard or a Genie space"));
        let deployed = self.remote.deployed(&format!("{}.{key}", self.kind.name()))?;
        let project = self.remote.project().context("there is no bundle here")?;
        let file = project.tree()?.str_at(&format!("{}.file_path", deployed.node));
        let file = file.ok_or_else(|| usage(format!("`{key}` has no `file_path` to write to")))?;
        let place = project.checked()?.resolved().sync_root.join(file);
        let mut written = None;
        loop {
            let content =
                content_file(self.kind, &self.live(&deployed.id)?)?.map(|file| file.content);
            if content != written {
                let present = std::fs::read(&place).ok();
                if present.is_some() && present != written && present != content {
                    self.keep_copy(&place)?;
                }
                self.write(
                    &BTreeMap::from([(place.clone(), content.clone().unwrap_or_default())]),
                    true,
                )?;
                written = content;
            }
            if !self.args.watch {
                return Ok(());
            }
            std::thread::sleep(WATCH_INTERVAL);
        }
    }

    /// The file may hold edits that are nowhere else.
    fn keep_copy(&self, file: &Path) -> Result<()> {
        let removed = self.root.join(".databricks/removed");
        std::fs::create_dir_all(&removed)?;
        std::fs::write(removed.join(".gitignore"), "*\n")?;
        let folder = tempfile::Builder::new().prefix("").tempdir_in(&removed)?.keep();
        let kept = folder.join(file.file_name().unwrap_or_default());
        std::fs::copy(file, &kept).with_context(|| format!("cannot copy `{}`", file.display()))?;
        let name = relative(file, &self.root);
        self.global
            .say(inert(&format!("The old {name} is kept at {}", relative(&kept, &self.root))));
        Ok(())
    }

    /// Nothing is written if anything is in the way.
    fn write(&self, files: &BTreeMap<PathBuf, Vec<u8>>, may_overwrite: bool) -> Result<()> {
        let names: Vec<String> = files.keys().map(|path| relative(path, &self.root)).collect();
        for ((path, content), name) in files.iter().zip(&names) {
            let is_in_the_way = path.exists() && std::fs::read(path).ok().as_ref() != Some(content);
            ensure!(
                may_overwrite || !is_in_the_way,
                "`{name}` exists, so nothing was written; `--force` overwrites it"
            );
        }
        for (path, content) in files {
            std::fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
            std::fs::write(path, content)
                .with_context(|| format!("cannot write `{}`", path.display()))?;
        }
        if self.global.wants_json()? {
            return print_json(&names);
        }
        print_text(&names.iter().map(|name| format!("Wrote {}\n", inert(name))).collect::<String>())
    }
}
