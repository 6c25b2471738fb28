# Databricks notebook source
dbutils.notebook.exit(f"{dbutils.widgets.get('day')}: the total is {dbutils.widgets.get('total')}")
