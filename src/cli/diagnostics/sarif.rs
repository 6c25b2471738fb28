//! Diagnostics as a SARIF 2.1 log.

use percent_encoding::utf8_percent_encode;
use serde_json::{Value, json};

use super::{Finding, Location};
use crate::check::catalogue::RULES;
use crate::workspace::rest::ESCAPED_IN_PATH;

pub fn log(findings: &[Finding]) -> Value {
    let used =
        RULES.iter().filter(|rule| findings.iter().any(|it| it.diagnostic.rule.code == rule.code));
    let rules: Value = used
        .map(|rule| {
            json!({
                "id": rule.code,
                "shortDescription": { "text": rule.summary() },
                "help": { "text": rule.page(), "markdown": rule.page() },
                "defaultConfiguration": { "level": rule.severity },
            })
        })
        .collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "bundle", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(result).collect::<Value>(),
        }],
    })
}

fn result(finding: &Finding) -> Value {
    let related = finding.diagnostic.related.iter().enumerate().filter_map(|(id, label)| {
        Some(json!({ "id": id, "message": { "text": label.text }, "physicalLocation": physical(&finding.locate(label.span)?) }))
    });
    json!({
        "ruleId": finding.diagnostic.rule.code,
        "level": finding.diagnostic.severity,
        "message": { "text": finding.message_with_help() },
        "locations": [{ "physicalLocation": physical(&finding.location()) }],
        "relatedLocations": related.collect::<Value>(),
    })
}

fn physical(Location { file, start, end }: &Location) -> Value {
    json!({
        "artifactLocation": { "uri": utf8_percent_encode(file, ESCAPED_IN_PATH).to_string() },
        "region": { "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column },
    })
}
