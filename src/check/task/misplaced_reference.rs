use crate::check::Check;
use crate::model::Use;
use crate::model::{Job, Task};
use crate::syntax::rule;

rule! {
    /// A `{{...}}` stands in a field where nothing fills it in.
    ///
    /// References work in parameters, conditions, for-each inputs and dbt commands, but not in paths, ids or cluster
    /// settings. In a sensor's SQL, pass the value under `parameters` and write `:name`, so that it is never read as SQL.
    MISPLACED_REFERENCE: Warning = "misplaced-reference"
}

const FIELDS: [&str; 6] =
    ["notebook_path", "python_file", "warehouse_id", "pipeline_id", "package_name", "entry_point"];

pub(super) fn check(check: &Check, _: &Job, task: &Task) {
    let Some(body) = task.body else { return };
    let plain = body
        .value
        .entries()
        .iter()
        .filter(|entry| FIELDS.contains(&entry.key.as_str()))
        .map(|entry| &entry.value);
    for used in plain.flat_map(Use::all_in).filter(|used| used.reference().is_some()) {
        check.add(
            MISPLACED_REFERENCE
                .at(check.place_of(&used), format!("`{}` is not filled in here", used.found.text)),
        );
    }
    for used in body
        .value
        .at("sql.query")
        .into_iter()
        .flat_map(Use::all_in)
        .filter(|used| used.reference().is_some())
    {
        let problem = MISPLACED_REFERENCE.at(
            check.place_of(&used),
            format!("`{}` is not filled into SQL text", used.found.text),
        );
        check.add(
            problem
                .error_if(true)
                .help("write `:name` here, and pass the reference under `parameters`"),
        );
    }
}
