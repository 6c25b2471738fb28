//! Workspace files and volumes. A notebook is stored with its extension, and answers to its name with or without it.

use std::io::{BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use axum::response::Response;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use super::no_route;
use crate::config::files::{Disk, Files};
use crate::language::notebook::{self, EXTENSIONS};
use crate::server::Call;
use crate::server::exchange::{self, Request, decoded, invalid, missing, refuse};
use crate::workspace::{Workspace, in_workspace};

/// Each language, its extension and its comment marker.
const LANGUAGES: [[&str; 3]; 4] =
    [["PYTHON", "py", "#"], ["SQL", "sql", "--"], ["SCALA", "scala", "//"], ["R", "r", "#"]];

pub(super) fn route(call: &Call, method: &str, segments: &[&str]) -> Result<Response> {
    let (request, workspace) = (call.request, &call.server.workspace);
    let path = match segments {
        ["workspace", _] => request.required("path")?,
        ["workspace-files", "import-file", rest @ ..] | ["fs", "files", rest @ ..] => {
            format!("/{}", decoded(rest))
        }
        _ => return Err(no_route(call)),
    };
    let is_plain =
        path.starts_with('/') && !path.contains('\0') && path.split('/').all(|name| name != "..");
    ensure!(is_plain, invalid(format!("`{path}` is not an absolute path in the workspace.")));
    // A deploy reads this before it compares any file.
    if method == "GET" && path.ends_with("/deployment.json") {
        workspace.collect_task_files()?;
    }
    let answer = || match (method, segments) {
        ("POST", ["workspace", "mkdirs"]) => {
            Ok(workspace.make_folder(&path).map(|()| json!({}))?)
        }
        ("POST", ["workspace", "import"]) => import(call, &path),
        ("POST", ["workspace-files", ..]) | ("PUT", ["fs", ..]) => {
            write(call, &path, content_of(request)?)
        }
        ("POST", ["workspace", "delete"]) | ("DELETE", ["fs", ..]) => delete(call, &path),
        ("GET", ["workspace", "export"]) => {
            Ok(json!({ "content": BASE64_STANDARD.encode(std::fs::read(find(call, &path)?.1)?) }))
        }
        ("GET", ["workspace", "get-status"]) => {
            find(call, &path).map(|(path, place)| status(&path, &place))
        }
        ("GET", ["workspace", "list"]) => {
            let ((path, place), mut names) =
                (find(call, &path)?, Disk.list(&workspace.place(&path)));
            names.sort();
            let inside = names.iter().map(|name| {
                status(&format!("{}/{name}", path.trim_end_matches('/')), &place.join(name))
            });
            Ok(
                json!({ "objects": if place.is_dir() { inside.collect() } else { vec![status(&path, &place)] } }),
            )
        }
        _ => Err(no_route(call)),
    };
    let is_download = method == "GET" && (segments[0] == "fs" || request.flag("direct_download"));
    let response = if is_download {
        find(call, &path).and_then(|(_, place)| exchange::download(&place))
    } else {
        answer().map(|it| exchange::json(200, &it))
    };
    response.map_err(|error| {
        match error.chain().find_map(|it| it.downcast_ref::<std::io::Error>()).map(std::io::Error::kind) {
            Some(ErrorKind::AlreadyExists | ErrorKind::NotADirectory | ErrorKind::IsADirectory) => refuse(
                400,
                "RESOURCE_ALREADY_EXISTS",
                format!("A file is where `{path}` needs a folder, or a folder where it needs a file."),
            ),
            Some(ErrorKind::InvalidFilename) => invalid("A name in the path is too long."),
            _ => error,
        }
    })
}

fn is_notebook(place: &Path) -> bool {
    let has_extension = place.extension().is_some_and(|own| EXTENSIONS.iter().any(|it| own == *it));
    has_extension
        && Disk.text(place).is_some_and(|text| notebook::recognise(place, &text, false).is_ok())
}

/// The path as it is stored, and its place on disk.
fn find(call: &Call, path: &str) -> Result<(String, PathBuf)> {
    let stored = |path: String| (path.clone(), call.server.workspace.place(&path));
    let notebook = || {
        EXTENSIONS
            .iter()
            .map(|it| stored(format!("{path}.{it}")))
            .find(|(_, place)| is_notebook(place))
    };
    let exact = Some(stored(path.into()))
        .filter(|(_, place)| place.exists() || in_workspace(path) == "/Workspace");
    exact.or_else(notebook).ok_or_else(|| missing(format!("Path ({path})")))
}

fn status(path: &str, place: &Path) -> Json {
    let mut status = json!({ "path": path, "object_type": "DIRECTORY", "object_id": crate::plan::local_id(&in_workspace(path)) });
    if let Some((stem, extension)) = path.rsplit_once('.').filter(|_| is_notebook(place)) {
        let language = LANGUAGES.iter().find(|it| it[1] == extension).unwrap_or(&LANGUAGES[0])[0];
        (status["path"], status["object_type"], status["language"]) =
            (stem.into(), "NOTEBOOK".into(), language.into());
    } else if let Some(metadata) = place.metadata().ok().filter(|it| it.is_file()) {
        (status["object_type"], status["size"]) = ("FILE".into(), metadata.len().into());
    }
    let changed = place.metadata().and_then(|it| it.modified()).ok();
    if let Some(time) = changed.and_then(|it| jiff::Timestamp::try_from(it).ok()) {
        status["modified_at"] = time.as_millisecond().into();
    }
    status
}

fn write(call: &Call, path: &str, content: impl Read) -> Result<Json> {
    let is_written =
        call.server.workspace.write_from(path, content, call.request.flag("overwrite"))?;
    ensure!(
        is_written,
        refuse(409, "RESOURCE_ALREADY_EXISTS", format!("Path ({path}) already exists."))
    );
    Ok(json!({}))
}

fn content_of(request: &Request) -> Result<Box<dyn BufRead>> {
    if let Some(upload) = &request.upload {
        return Ok(Box::new(BufReader::new(upload.reopen()?)));
    }
    let encoded = request.text("content").unwrap_or_default().replace(char::is_whitespace, "");
    let bytes =
        BASE64_STANDARD.decode(encoded).map_err(|_| invalid("`content` is not base 64."))?;
    Ok(Box::new(Cursor::new(bytes)))
}

fn import(call: &Call, path: &str) -> Result<Json> {
    let request = call.request;
    let mut content = content_of(request)?;
    let with_extension = |extension: &str| {
        format!("{}.{extension}", path.strip_suffix(&format!(".{extension}")).unwrap_or(path))
    };
    match (
        request.text("format").as_deref().unwrap_or("SOURCE"),
        LANGUAGES.iter().find(|it| request.arguments["language"] == it[0]),
    ) {
        ("AUTO" | "RAW", _) => write(call, path, content),
        ("JUPYTER", _) => write(call, &with_extension("ipynb"), content),
        ("SOURCE", Some([_, extension, marker])) => {
            let header = format!("{marker} {}", notebook::HEADER);
            let start = if content.fill_buf()?.starts_with(header.as_bytes()) {
                String::new()
            } else {
                header + "\n"
            };
            write(call, &with_extension(extension), start.as_bytes().chain(content))
        }
        ("SOURCE", None) => Err(invalid(
            "A notebook's source needs its `language`; use the format AUTO for a file.",
        )),
        (other, _) => Err(invalid(format!("The format {other} is not supported."))),
    }
}

fn delete(call: &Call, path: &str) -> Result<Json> {
    let (path, place) = find(call, path)?;
    ensure!(
        in_workspace(&path).matches('/').count() > 1,
        invalid("A top folder cannot be deleted.")
    );
    ensure!(
        call.request.flag("recursive") || Disk.list(&place).is_empty(),
        refuse(400, "DIRECTORY_NOT_EMPTY", format!("Folder ({path}) is not empty."))
    );
    call.server.workspace.delete(&path, crate::workspace::Deletion::Tree).map(|()| json!({}))
}
