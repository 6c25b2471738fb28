"""Airflow's own operator as a client of `bundle serve`. It runs in a DAG test, with no scheduler."""

from airflow.providers.databricks.operators.databricks import DatabricksRunNowOperator
from airflow.sdk import DAG

with DAG("trial") as dag:
    for currency in ["USD", "XXX"]:
        parameters = {"currency": currency}
        DatabricksRunNowOperator(
            task_id=currency, job_name="Daily sales", job_parameters=parameters, polling_period_seconds=1
        )

if __name__ == "__main__":
    print("states:", sorted((it.task_id, str(it.state)) for it in dag.test().get_task_instances()))
