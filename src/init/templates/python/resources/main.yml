# yaml-language-server: $schema=../bundle.schema.json
resources:
  jobs:
    main:
      name: "{{ name }}"
{%- raw %}
      schedule:
        quartz_cron_expression: 0 0 6 * * ?
        timezone_id: UTC
      parameters:
        - name: day
          default: "{{job.trigger.time.iso_date}}"
      tasks:
        - task_key: extract
          max_retries: 2
          notebook_task:
            notebook_path: ../src/extract.py
        - task_key: report
          depends_on:
            - task_key: extract
          notebook_task:
            notebook_path: ../src/report.py
            base_parameters:
              total: "{{tasks.extract.values.total}}"
{%- endraw %}
