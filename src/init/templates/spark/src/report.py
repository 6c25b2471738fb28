# Databricks notebook source
totals = spark.table(f"{dbutils.widgets.get('schema')}.totals").orderBy("total", ascending=False)
display(totals)
dbutils.notebook.exit(f"the best customer is {totals.first().customer}")
