//! What a task's files show will not run locally, so that the plan can say so first.

use super::Action;
use super::planner::Planner;
use crate::config::settings::SparkEngine;
use crate::language::notebook;

const FOREIGN_LANGUAGES: [&str; 2] = ["scala", "r"];

impl Planner<'_> {
    pub(super) fn caveat(&self, action: &Action) -> Option<String> {
        let (Action::Notebook { path, .. } | Action::Script { path, .. }) = action else {
            return None;
        };
        let bundle = self.bundle.compilation();
        let file = bundle.root.join(path);
        let cells = notebook::cells(&file, &self.files.text(&file)?).ok()?;
        let is_sail = bundle.settings.spark.engine() == SparkEngine::Sail;
        cells.iter().find_map(|cell| {
            let code = || {
                cell.source
                    .lines()
                    .filter(|line| cell.magic == "python" && !line.trim_start().starts_with('#'))
            };
            let cause = if FOREIGN_LANGUAGES.contains(&cell.magic.as_str()) {
                format!("a `%{}` cell cannot run locally", cell.magic)
            } else if is_sail && code().any(|line| line.contains(".writeStream")) {
                "Sail cannot run Structured Streaming".into()
            } else if code()
                .any(|line| line.contains(".rdd.") || line.contains("sparkContext.parallelize"))
            {
                "RDDs need a `spark_submit_task`".into()
            } else {
                return None;
            };
            Some(format!("{cause} ({path}:{})", cell.line))
        })
    }
}
