repos:
  - repo: local
    hooks:
      - id: bundle-validate
        name: bundle validate
        entry: bundle validate --all-targets --staged
        language: system
        require_serial: true
        always_run: true
