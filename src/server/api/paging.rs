//! Page tokens. A last page has none, not an empty one.

use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};

use crate::server::exchange::{Request, invalid};
use crate::store::{Listing, Resource, Store};

const PAGE: usize = 100;

/// Where a page starts, by `page_token` or the older `offset`.
pub(super) fn start(request: &Request) -> Result<usize> {
    let given = request.number("page_token")?.or(request.number("offset")?).unwrap_or(0);
    u32::try_from(given).map(|it| it as usize).map_err(|_| invalid("The page token is not valid."))
}

pub(super) fn size(request: &Request, name: &str, usual: usize, most: usize) -> Result<usize> {
    match request.number(name)? {
        None => Ok(usual),
        Some(0) => Ok(most),
        Some(asked) => usize::try_from(asked)
            .ok()
            .filter(|it| *it <= most)
            .ok_or_else(|| invalid(format!("`{name}` must be from 1 to {most}."))),
    }
}

/// One page of the jobs or pipelines, newest first, and where the next one starts.
pub(super) fn resources(
    store: &Store,
    kind: &str,
    like: Option<&str>,
    skip: usize,
    size: usize,
) -> Result<(Vec<Resource>, Option<i64>)> {
    let mut found =
        store.resources(Listing { kind, like, skip, limit: Some(size + 1), by_name: false })?;
    let next = (found.len() > size).then_some((skip + size) as i64);
    found.truncate(size);
    Ok((found, next))
}

/// The API leaves out an empty list.
pub(super) fn listing(name: &str, items: Vec<Json>, next: Option<i64>, version: &str) -> Json {
    let mut page = if items.is_empty() { json!({}) } else { json!({ name: items }) };
    next.into_iter().for_each(|token| page["next_page_token"] = token.to_string().into());
    if version != "2.2" {
        page["has_more"] = next.is_some().into();
    }
    page
}

/// Cuts each of an object's long lists to one page, and returns the token of the next.
pub(super) fn cut(object: &mut Json, lists: &[&str], start: usize) -> Option<String> {
    let mut has_more = false;
    for name in lists {
        if let Some(items) = object.get_mut(name).and_then(Json::as_array_mut) {
            has_more |= items.len() > start + PAGE;
            *items = items.drain(..).skip(start).take(PAGE).collect();
        }
    }
    object
        .as_object_mut()?
        .retain(|name, value| !lists.contains(&name.as_str()) || *value != json!([]));
    has_more.then(|| (start + PAGE).to_string())
}

pub(super) fn add_token(object: &mut Json, token: Option<String>, version: &str) -> Result<()> {
    ensure!(
        token.is_none() || version == "2.2",
        invalid("Resources with more than 100 tasks can only be handled by API 2.2 and above.")
    );
    token.into_iter().for_each(|token| object["next_page_token"] = token.into());
    Ok(())
}
