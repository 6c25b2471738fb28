//! Where references are filled in.

/// The fields of a task type that take references, as patterns under its key.
pub fn templated_fields(task_type: &str) -> &'static [&'static str] {
    match task_type {
        "notebook_task" => &["base_parameters.*"],
        "python_wheel_task" => &["parameters.*", "named_parameters.*"],
        "spark_python_task" | "spark_jar_task" | "spark_submit_task" | "sql_task"
        | "pipeline_task" => &["parameters.*"],
        "dbt_task" => &["commands.*"],
        "condition_task" => &["left", "right"],
        "for_each_task" => &["inputs"],
        "command_task" => &["command.*", "env.*"],
        "run_job_task" => &[
            "job_parameters.*",
            "notebook_params.*",
            "python_params.*",
            "python_named_params.*",
            "jar_params.*",
            "spark_submit_params.*",
            "sql_params.*",
            "dbt_commands.*",
            "conf.**",
            "trigger_run_id",
            "execution_date",
        ],
        "sensor_task" => &["file.path", "python.parameters.**", "sql.parameters.*", "partition.**"],
        _ => &[],
    }
}
