use crate::check::Check;
use crate::check::value::constraints::OUT_OF_RANGE;
use crate::model::{Job, Task};

const LONGEST_INPUTS: usize = 5_000;
const MOST_PARAMETER_BYTES: usize = 1 << 20;

pub(super) fn check(check: &Check, _: &Job, task: &Task) {
    let Some(body) = task.body else { return };
    if let Some(inputs) = body
        .value
        .get("inputs")
        .filter(|it| it.as_str().is_some_and(|it| it.chars().count() > LONGEST_INPUTS))
    {
        let problem =
            OUT_OF_RANGE.at(inputs, "`inputs` typed in place may have at most 5,000 characters");
        check.add(problem.help("pass them in a task value, which may hold 48 KB"));
    }
    if let Some(entry) = body.value.entry("base_parameters") {
        let size: usize = entry
            .value
            .entries()
            .iter()
            .map(|it| it.key.len() + it.value.as_str().map_or(0, str::len))
            .sum();
        if size > MOST_PARAMETER_BYTES {
            check.add(OUT_OF_RANGE.at(entry, "`base_parameters` may hold at most 1 MB"));
        }
    }
}
