# Databricks notebook source
print(f"the orders of {dbutils.widgets.get('day')} have arrived")
