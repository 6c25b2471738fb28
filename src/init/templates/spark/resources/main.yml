# yaml-language-server: $schema=../bundle.schema.json
resources:
  jobs:
    main:
      name: "{{ name }}"
      schedule:
        quartz_cron_expression: 0 0 6 * * ?
        timezone_id: UTC
      parameters:
        - name: schema
          default: ${var.schema}
      tasks:
        - task_key: totals
          notebook_task:
            notebook_path: ../src/totals.py
        - task_key: report
          depends_on:
            - task_key: totals
          notebook_task:
            notebook_path: ../src/report.py
