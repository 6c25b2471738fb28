//! The language server. Requests are answered here, from single files; diagnostics are made on other threads.

mod bundle;
mod completion;
mod cursor;
mod diagnostics;
mod document;
mod fixes;
mod hover;
mod navigation;
mod symbols;
mod workspace;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value as Json, json};

use crate::config::Options;
use bundle::Bundle;
use diagnostics::Checker;
use document::Document;
use workspace::Workspace;

/// What a request is about.
struct Query<'a> {
    bundle: &'a Bundle,
    document: &'a Arc<Document>,
    params: &'a Json,
    offset: usize,
}

pub fn serve(options: Options) -> Result<()> {
    let (connection, threads) = Connection::stdio();
    let (id, client) = connection.initialize_start()?;
    let capabilities = json!({
        "textDocumentSync": { "openClose": true, "change": 2, "save": true },
        "completionProvider": { "triggerCharacters": ["{", ".", "/"] },
        "hoverProvider": true, "definitionProvider": true, "renameProvider": { "prepareProvider": true },
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
    });
    connection.initialize_finish(id, json!({ "capabilities": capabilities, "serverInfo": { "name": "bundle", "version": env!("CARGO_PKG_VERSION") } }))?;
    if client["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        let watched =
            json!({ "watchers": [{ "globPattern": "**/*.{yml,yaml,json,toml,py,sql,ipynb}" }] });
        let registration = json!({ "id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": watched });
        connection.sender.send(
            Request::new(
                0.into(),
                "client/registerCapability".into(),
                json!({ "registrations": [registration] }),
            )
            .into(),
        )?;
    }

    let mut workspace =
        Workspace::new(Options { all_targets: options.target.is_none(), ..options });
    let sender = connection.sender.clone();
    let checker = Checker::start(move |message| drop(sender.send(message)))?;
    for message in &connection.receiver {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => break,
            Message::Request(Request { id, method, params }) => {
                let response = match answer(&workspace, &method, &params) {
                    Some(Ok(result)) => Response::new_ok(id, result),
                    Some(Err(error)) => {
                        Response::new_err(id, ErrorCode::RequestFailed as i32, format!("{error:#}"))
                    }
                    None => Response::new_err(
                        id,
                        ErrorCode::MethodNotFound as i32,
                        format!("`{method}` is not supported"),
                    ),
                };
                connection.sender.send(response.into())?;
            }
            Message::Notification(Notification { method, .. }) if method == "exit" => break,
            Message::Notification(Notification { method, params }) => {
                workspace
                    .take_in(&method, &params)
                    .into_iter()
                    .for_each(|path| checker.check(&workspace, path));
            }
            Message::Response(_) => {}
        }
    }
    checker.stop();
    drop(connection);
    Ok(threads.join()?)
}

/// A file that no bundle includes gets no answer.
fn answer(workspace: &Workspace, method: &str, params: &Json) -> Option<Result<Json>> {
    let handler: fn(&Query) -> Result<Json> = match method.strip_prefix("textDocument/")? {
        "completion" => completion::complete,
        "hover" => hover::hover,
        "definition" => navigation::definition,
        "prepareRename" => navigation::prepare_rename,
        "rename" => navigation::rename,
        "codeAction" => fixes::actions,
        _ => return None,
    };
    let answered = || {
        let path = path_of(&params["textDocument"]["uri"]).ok()?;
        let bundle = workspace.bundle_holding(&path)?;
        let document = bundle.document(&path)?;
        Some(handler(&Query {
            bundle: &bundle,
            document,
            params,
            offset: document::offset(document.file(), &params["position"]),
        }))
    };
    answered().or(Some(Ok(Json::Null)))
}

fn path_of(uri: &Json) -> Result<PathBuf> {
    reqwest::Url::parse(uri.as_str().unwrap_or_default())?
        .to_file_path()
        .ok()
        .context("this is not a file")
}
