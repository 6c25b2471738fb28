//! `bundle init`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};

use super::global::Global;
use super::style::inert;
use super::{Verdict, print_json, usage};
use crate::config::presets::slug;
use crate::config::root::ROOT_FILES;
use crate::syntax::quoted_list;

#[derive(clap::Args)]
pub struct Args {
    /// Plain notebooks, Spark tables with sample data, or a sensor and a child job
    #[arg(default_value = "python", value_parser = ["python", "spark", "sensors"])]
    template: String,
    /// The folder to write to, which is made if need be [default: the working directory]
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// The bundle's name [default: that of its folder]
    #[arg(long)]
    name: Option<String>,
}

pub fn run(global: &Global, args: &Args) -> Verdict {
    let (wants_json, here) = (global.wants_json()?, global.working_directory()?);
    let folder = path_clean::clean(here.join(args.output_dir.clone().unwrap_or_default()));
    let name = slug(&deunicode::deunicode(
        &args
            .name
            .clone()
            .unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into()),
    ));
    let files =
        crate::init::files(&args.template, if name.is_empty() { "my_bundle" } else { &name })?;

    let exists = |path: &&str| folder.join(path).symlink_metadata().is_ok();
    let needed = files
        .iter()
        .filter(|it| !it.is_optional)
        .map(|it| it.path.as_str())
        .chain(ROOT_FILES.into_iter().skip(1));
    let folders =
        files.iter().flat_map(|it| it.path.match_indices('/').map(|(at, _)| &it.path[..at]));
    let not_folders = folders.filter(|path| exists(path) && !folder.join(path).is_dir());
    let in_the_way =
        quoted_list(needed.filter(exists).chain(not_folders).collect::<indexmap::IndexSet<_>>());
    ensure!(
        in_the_way.is_empty(),
        usage(format!(
            "nothing was written: `{}` already has {in_the_way}; `--output-dir` names another folder",
            folder.display()
        ))
    );
    let (kept, new): (Vec<_>, Vec<_>) = files.iter().partition(|it| exists(&it.path.as_str()));
    for file in &new {
        let path = folder.join(&file.path);
        let written = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| std::fs::File::create_new(&path)?.write_all(file.text.as_bytes()));
        written.with_context(|| format!("cannot write `{}`", path.display()))?;
    }

    let [kept, new] =
        [kept, new].map(|files| files.iter().map(|it| it.path.as_str()).collect::<Vec<_>>());
    if wants_json {
        return print_json(&serde_json::json!({ "folder": folder, "written": new, "kept": kept }))
            .map(|()| true);
    }
    let lines = new
        .iter()
        .map(|path| format!("wrote {path}\n"))
        .chain(kept.iter().map(|path| format!("kept your own {path}\n")));
    let enter = args
        .output_dir
        .as_ref()
        .and_then(|it| Some(format!("cd {} && ", inert(&shlex::try_quote(it.to_str()?).ok()?))))
        .unwrap_or_default();
    writeln!(
        anstream::stdout(),
        "{}\nNext: {enter}bundle validate && bundle run main",
        lines.collect::<String>()
    )?;
    Ok(true)
}
