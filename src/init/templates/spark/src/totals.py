# Databricks notebook source
from pyspark.sql import functions as F

schema = dbutils.widgets.get("schema")
spark.sql(f"CREATE SCHEMA IF NOT EXISTS {schema}")
totals = spark.table("main.raw.orders").groupBy("customer").agg(F.sum("amount").alias("total"))
totals.write.mode("overwrite").saveAsTable(f"{schema}.totals")
