//! Real runs: real processes, real Python and a real database.

mod children;
mod faults;
mod history;
mod planning;
mod python;
mod sensors;

use crate::support::{Scratch, eventually};

/// A task that runs a line of shell, with further settings in `more`.
fn shell(key: &str, line: &str, more: &str) -> String {
    format!(
        "{{task_key: {key}, command_task: {{command: [sh, -c, {}]}}, {more}}}",
        serde_json::json!(line)
    )
}

fn job(key: &str, settings: &str, tasks: &[String]) -> String {
    format!("{key}: {{tasks: [{}], {settings}}}\n", tasks.join(", "))
}

fn after(key: &str) -> String {
    format!("depends_on: [{{task_key: {key}}}]")
}

/// Shell that says it has started, and then waits for the test to make the file `go`.
const HOLD: &str = "echo x >> started; until [ -e go ]; do sleep 0.02; done";

fn wait_for_file(bundle: &Scratch, name: &str) {
    eventually(name, || !bundle.read(name).is_empty());
}

/// A zombie has ended, though nothing may have collected it yet.
fn is_alive(bundle: &Scratch, pid: &str) -> bool {
    let state = bundle.shell(&format!("cat /proc/{pid}/stat 2>/dev/null | cut -d' ' -f3")).stdout;
    !state.trim().is_empty() && state.trim() != "Z"
}
