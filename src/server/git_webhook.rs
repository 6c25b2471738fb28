//! The webhook for `git_push` triggers, in GitHub's form, which Gitea and Forgejo share.

use anyhow::{Result, ensure};
use axum::response::Response;
use serde_json::{Value as Json, json};

use super::Call;
use super::access::{is_same, signature};
use super::exchange::{self, header, invalid, refuse};

pub(super) fn receive(Call { server, request, .. }: &Call) -> Result<Response> {
    let secret = server.access.webhook_secret.as_ref().ok_or_else(|| {
        refuse(403, "PERMISSION_DENIED", "The server has no BUNDLE_SERVER_WEBHOOK_SECRET.")
    })?;
    let signed = signature(secret, &request.content);
    let is_signed =
        is_same(header(&request.headers, "x-hub-signature-256"), &format!("sha256={signed}"));
    ensure!(is_signed, refuse(401, "UNAUTHENTICATED", "The signature is missing or wrong."));

    let in_form = form_urlencoded::parse(&request.content)
        .find(|(name, _)| name == "payload")
        .map(|(_, text)| serde_json::from_str(&text));
    let push: Json = serde_json::from_slice(&request.content)
        .or_else(|error| in_form.unwrap_or(Err(error)))
        .map_err(|_| invalid("The body is not JSON."))?;
    let branch = push["ref"]
        .as_str()
        .and_then(|it| it.strip_prefix("refs/heads/"))
        .filter(|_| push["deleted"] != true)
        .map(String::from);
    let commit = push["after"].as_str().unwrap_or("a commit").to_string();
    // The signature stands for the delivery, since the header that names one is not signed.
    let runs = server.engine.ask(move |service| {
        service.refresh_triggers()?;
        branch.map_or(Ok(Vec::new()), |branch| {
            service.triggers.on_push(&mut service.engine, &branch, &commit, &signed)
        })
    })?;
    Ok(exchange::json(200, &json!({ "run_ids": runs })))
}
