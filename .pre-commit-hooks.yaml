- id: bundle-validate
  name: bundle validate
  description: Check each Databricks bundle that the commit touches, on all of its targets, offline.
  entry: bundle validate --all-targets --staged
  language: rust
  # One call gets every file, so that each bundle is checked once.
  require_serial: true
  # A commit that only deletes a file passes no file to a hook, and can still break a bundle.
  always_run: true
