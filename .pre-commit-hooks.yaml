- id: envvars-check
  name: envvars check
  description: Fail when the environment variables that the code reads and their documentation disagree.
  entry: envvars check
  language: python
  # Drift lies between files, and deleting one can cause it, so the whole project is always checked.
  pass_filenames: false
  always_run: true
