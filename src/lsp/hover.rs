//! What a field means, what a value becomes in each target, and when a cron fires next.

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::Query;
use super::cursor::Spot;
use super::document::range;
use crate::config::history;
use crate::language::cron::Cron;
use crate::language::sensitive::{Masker, secrets_of};
use crate::language::substitution::find_all;
use crate::language::time_zone;
use crate::syntax::Node;

const FIRE_TIMES: usize = 5;
const LONGEST_VALUE: usize = 600;

pub(super) fn hover(query: &Query) -> Result<Json> {
    let Some(spot) = Spot::at(&query.document.tree, query.offset) else { return Ok(Json::Null) };
    let (typed, start) = (&query.document.text()[spot.span.range()], spot.span.range().start);
    let reference = find_all(typed).find(|it| it.range.contains(&(query.offset - start)));
    let mut parts = Vec::new();
    if let Some((id, field)) = spot
        .field()
        .filter(|_| reference.is_none())
        .and_then(|(id, name)| Some((id, id.field(name)?)))
    {
        let allowed = id.values_of(field.name);
        parts.push(format!("**{}**: {}", field.name, field.ty.description()));
        parts.extend(id.description_of(field.name).map(String::from));
        parts.extend((!allowed.is_empty()).then(|| format!("One of `{}`.", allowed.join("`, `"))));
        parts.extend(field.embedded_only.then(|| "It works only on the embedded engine.".into()));
    }
    let variable = reference
        .as_ref()
        .and_then(|it| it.path.strip_prefix("var."))
        .map(|rest| rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())));
    let find = |tree: &'_ Node| match (variable, &reference, &spot.path()[..]) {
        (Some((name, rest)), ..) => {
            history::find(tree, &format!("variables.{name}.value{rest}")).pop().cloned()
        }
        (_, Some(found), _) => history::find(tree, found.path).pop().cloned(),
        (.., ["variables", name] | ["variables", name, "default"]) => {
            tree.get("variables")?.get(name)?.get("value").cloned()
        }
        _ => follow(tree, &spot, spot.trail.len())
            .filter(|it| !it.is_container() || !spot.node.is_container())
            .cloned(),
    };

    let (compilation, mut values, mut schedules) = (
        query.bundle.compile_for(&query.document.file().path).0,
        IndexMap::<String, Vec<&str>>::new(),
        Vec::new(),
    );
    for resolved in
        compilation.targets.iter().filter(|it| spot.target().is_none_or(|own| own == it.target))
    {
        if let Some(mut value) =
            find(&resolved.tree).filter(|it| !it.is_invalid()).map(|it| it.to_json())
        {
            Masker::new(secrets_of(&resolved.tree)).mask_settings(&mut value);
            values
                .entry(format!("{:.LONGEST_VALUE$}", value.to_string()))
                .or_default()
                .push(&resolved.target);
        }
        let schedule = follow(&resolved.tree, &spot, spot.trail.len().saturating_sub(1))
            .filter(|_| spot.path().last() == Some(&"quartz_cron_expression"));
        schedules.extend(schedule.and_then(fire_times).filter(|it| !schedules.contains(it)));
    }
    let lines: String = values
        .iter()
        .map(|(value, targets)| {
            format!("{}: {value}\n", targets.join(", ").replace(['`', '\n'], ""))
        })
        .collect();
    parts.extend((!lines.is_empty()).then(|| format!("```yaml\n{lines}```")));
    parts.extend(schedules);
    let place = range(
        query.document.file(),
        reference.map_or(spot.span.range(), |it| start + it.range.start..start + it.range.end),
    );
    Ok(if parts.is_empty() {
        Json::Null
    } else {
        json!({ "contents": { "kind": "markdown", "value": parts.join("\n\n") }, "range": place })
    })
}

/// What stands in a resolved tree where the first steps of the spot's trail lead. Items are found by their key.
fn follow<'a>(tree: &'a Node, spot: &Spot, depth: usize) -> Option<&'a Node> {
    (spot.trail.len() - spot.path().len()..depth).try_fold(tree, |node, at| {
        let (written, key) = spot.trail[at];
        let item = spot.trail.get(at + 1).map_or(spot.node, |(next, _)| next);
        let by_name = || {
            history::item_name(item).and_then(|name| {
                node.items().iter().find(|it| history::item_name(it) == Some(name))
            })
        };
        let by_place =
            || node.items().iter().find(|it| it.used_at.or(it.span).range() == item.span.range());
        if written.as_map().is_some() { node.get(key) } else { by_name().or_else(by_place) }
    })
}

fn fire_times(schedule: &Node) -> Option<String> {
    let (cron, id) = (
        schedule.known_at("quartz_cron_expression")?.parse::<Cron>().ok()?,
        schedule.known_at("timezone_id")?,
    );
    let zone = time_zone::parse(id)?;
    let times = cron.times_after(jiff::Timestamp::now(), &zone).take(FIRE_TIMES);
    let lines: String = times
        .map(|time| format!("\n- {}", zone.to_datetime(time).strftime("%a %Y-%m-%d %H:%M:%S")))
        .collect();
    Some(format!("Next, in `{id}`:\n{lines}"))
}
