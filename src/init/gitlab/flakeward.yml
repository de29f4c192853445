# flakeward's jobs. They run last, and never start a pipeline by themselves.

# A job that runs tests starts its script with: - !reference [.flakeward, install]
.flakeward:
  install:
    - export PATH="$HOME/.local/bin:$PATH"
    - __INSTALL__

.flakeward-job:
  stage: .post
  image: __IMAGE__
  inherit:
    default: [tags]
__TAGS__  # Your own top-level hooks, such as one that installs your project, are not needed here.
  before_script:
    - !reference [.flakeward, install]
  after_script: []

# Judges every try of every job before it. This job fails when the result is red.
flakeward:
  extends: .flakeward-job
  rules:
    # A child pipeline is judged with its parent.
    - if: $CI_PIPELINE_SOURCE == "parent_pipeline"
      when: never
    - when: always
__NEEDS__  allow_failure:
    exit_codes: 3
  script:
    # No note starts a pipeline, so the commands that wait are carried out here.
    - if [ -n "$GITLAB_TOKEN" ]; then flakeward gitlab reply || true; fi
    - flakeward gitlab triage --harmless-exit 3

# Looks after the quarantine list's entries, and keeps the weekly digest.
flakeward-sync:
  extends: .flakeward-job
  rules:
    - if: $GITLAB_TOKEN && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "parent_pipeline"
      when: always
  allow_failure: true
  resource_group: flakeward-sync
  needs: []
  script:
    - flakeward gitlab sync

# Fails when a change leaves the quarantine list with an entry that is malformed or has expired.
flakeward-list:
  extends: .flakeward-job
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: [".flakeward/*"]
      when: always
    # A branch's first push counts as a change to every file, so there this only warns.
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH
      changes: [".flakeward/*"]
      when: always
      allow_failure: true
  needs: []
  script:
    - flakeward quarantine check
