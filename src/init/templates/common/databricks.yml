# yaml-language-server: $schema=bundle.schema.json
bundle:
  name: "{{ name }}"

include:
  - resources/*.yml

sync:
  exclude: [bundle.schema.json]
{%- if template == "spark" %}

variables:
  schema:
    description: Where the job writes its tables.
    default: main.sales_dev
{%- endif %}

targets:
  dev:
    default: true
    mode: development
  prod:
    mode: production
    workspace:
      # host: https://YOUR-WORKSPACE.cloud.databricks.com
      root_path: /Workspace/Production/${bundle.name}
{%- if template == "spark" %}
    variables:
      schema: main.sales
{%- endif %}
