format: jb-book
root: index
parts:
  - caption: The replication
    chapters:
      - file: ordinal/study
      - file: ordinal/one_fit
      - file: ordinal/tables
      - file: ordinal/engine
      - file: mixed/study
      - file: mixed/one_fit
      - file: mixed/tables
      - file: readings
      - file: article
  - caption: Findings
    chapters:
      - file: findings/explanations
      - file: findings/readings
      - file: findings/maximum-likelihood
      - file: findings/claims
      - file: findings/mixed
  - caption: The course
    chapters:
      - glob: lessons/*
      - file: explorers
      - file: laboratory
      - file: projects
      - file: survey
      - file: instructors
      - file: notation
  - caption: Manual
    chapters:
      - file: manual/commands
      - file: manual/notebooks
      - file: manual/studies
      - file: manual/surveys
      - file: manual/questions
      - file: manual/sampling
      - file: manual/evasion
      - file: manual/groups
      - file: manual/mixed
      - file: manual/priors
      - file: manual/calibration
      - file: manual/from-r
      - file: manual/api
      - file: manual/benchmarks
  - caption: Appendix
    chapters:
      - file: appendix/index
      - file: references
