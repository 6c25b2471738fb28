# Databricks notebook source
amounts = [120, 80, 45]
print(f"read {len(amounts)} orders for {dbutils.widgets.get('day')}")
dbutils.jobs.taskValues.set("total", sum(amounts))
