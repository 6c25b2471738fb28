"""The official SDK as a client of `bundle serve`."""

import io

from databricks.sdk import WorkspaceClient, errors
from databricks.sdk.service import jobs, workspace

w = WorkspaceClient()
CODE = b"""
if dbutils.widgets.get("mood") == "bad":
    raise ValueError("bad mood")
print("working")
dbutils.notebook.exit(dbutils.widgets.get("mood"))
"""


def raises(kind, words, call):
    try:
        call()
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"nothing raised `{words}`")


def task(key, *after):
    depends_on = [jobs.TaskDependency(it) for it in after]
    return jobs.Task(task_key=key, depends_on=depends_on, notebook_task=jobs.NotebookTask("/Users/me/work"))


def latest(run, key):
    return max((it for it in run.tasks if it.task_key == key), key=lambda it: it.attempt_number)


assert w.current_user.me().user_name == "local@example.com"
w.workspace.mkdirs("/Users/me")
w.workspace.upload("/Users/me/work", io.BytesIO(CODE), language=workspace.Language.PYTHON)
assert [(it.path, it.object_type.value) for it in w.workspace.list("/Users/me")] == [("/Users/me/work", "NOTEBOOK")]
assert w.workspace.download("/Workspace/Users/me/work").read().endswith(CODE)

mood = [jobs.JobParameterDefinition("mood", "good")]
job = w.jobs.create(name="Main", tasks=[task("a"), task("b", "a")], parameters=mood).job_id
large = w.jobs.create(name="Large", tasks=[task(f"t{n}") for n in range(230)], max_concurrent_runs=0).job_id
others = [w.jobs.create(name=f"Other {n}", tasks=[task("a")]).job_id for n in range(25)]
assert [it.job_id for it in w.jobs.list(limit=7)] == [*others[::-1], large, job]
assert [len(it.settings.tasks) for it in w.jobs.list(name="large", expand_tasks=True)] == [230]
skipped = w.jobs.run_now(large).result()
assert (skipped.state.life_cycle_state.value, len(skipped.tasks)) == ("SKIPPED", 230)
raises(errors.InvalidParameterValue, "dependency-cycle", lambda: w.jobs.create(tasks=[task("a", "b"), task("b", "a")]))

w.jobs.update(job, new_settings=jobs.JobSettings(tasks=[task("c", "b")], timeout_seconds=60))
w.jobs.update(job, fields_to_remove=["tasks/c"])
assert [it.task_key for it in w.jobs.get(job).settings.tasks] == ["a", "b"]

run = w.jobs.run_now(job, job_parameters={"mood": "bad"}, idempotency_token="once").result()
assert w.jobs.run_now(job, idempotency_token="once").run_id == run.run_id
assert run.state.result_state == jobs.RunResultState.FAILED
assert "bad mood" in w.jobs.get_run_output(latest(run, "a").run_id).error
raises(errors.InvalidParameterValue, "multiple tasks", lambda: w.jobs.get_run_output(run.run_id))
run = w.jobs.repair_run(run.run_id, rerun_all_failed_tasks=True, job_parameters={"mood": "fine"}).result()
output = w.jobs.get_run_output(latest(run, "b").run_id)
assert (run.state.result_state.value, output.notebook_output.result, output.logs) == ("SUCCESS", "fine", "working\n")
assert [it.type.value for it in w.jobs.get_run(run.run_id, include_history=True).repair_history] == [
    "ORIGINAL",
    "REPAIR",
]
raises(errors.InvalidState, "latest_repair_id", lambda: w.jobs.repair_run(run.run_id, rerun_tasks=["b"]))

w.workspace.upload("/Users/me/slow.py", b"import time; time.sleep(600)", format=workspace.ImportFormat.AUTO)
slow = jobs.SubmitTask("slow", existing_cluster_id="c", spark_python_task=jobs.SparkPythonTask("/Users/me/slow.py"))
once = w.jobs.submit(run_name="Slow", tasks=[slow]).run_id
assert [(it.run_id, it.run_type.value) for it in w.jobs.list_runs(active_only=True)] == [(once, "SUBMIT_RUN")]
raises(errors.InvalidState, "under way", lambda: w.jobs.delete_run(once))
assert w.jobs.cancel_run(once).result().state.result_state == jobs.RunResultState.CANCELED
w.jobs.delete_run(once)
raises(errors.ResourceDoesNotExist, "does not exist", lambda: w.jobs.get_run(once))

many = [w.jobs.run_now(large).run_id for _ in range(30)]
assert [it.run_id for it in w.jobs.list_runs(job_id=large, limit=4)] == [*many[::-1], skipped.run_id]
assert [it.run_id for it in w.jobs.list_runs(start_time_to=skipped.start_time)] == [skipped.run_id]
w.jobs.delete(job)
raises(errors.ResourceDoesNotExist, "does not exist", lambda: w.jobs.get(job))
