//! `condition_task`. False is an outcome, not a failure.

use super::{Fault, Report};

pub fn condition(op: &str, left: &str, right: &str) -> Report {
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    let holds = match (op, number(left), number(right)) {
        ("EQUAL_TO", ..) => left == right,
        ("NOT_EQUAL", ..) => left != right,
        ("GREATER_THAN", Some(left), Some(right)) => left > right,
        ("GREATER_THAN_OR_EQUAL", Some(left), Some(right)) => left >= right,
        ("LESS_THAN", Some(left), Some(right)) => left < right,
        ("LESS_THAN_OR_EQUAL", Some(left), Some(right)) => left <= right,
        _ => {
            return Report::failed(
                Fault::Configuration,
                format!("`{op}` compares numbers, and it got `{left:.100}` and `{right:.100}`"),
            );
        }
    };
    let mut report = Report::succeeded(String::new());
    report.output.result = Some(holds.to_string());
    report
}
