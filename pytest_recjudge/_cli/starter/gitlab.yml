# Gates each merge request by replaying its recording, and links the report from it. It needs no secret.
recjudge:
  image: python:%%python
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"  # the baseline is read from git's history
    FOLDER: %%folder
  script:
    - cd "$FOLDER"
    - %%install
    # The runner does not fetch the target branch, and a fork's copy of it may be old.
    - target="origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git update-ref "refs/remotes/$target" "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - %%{run}recjudge check
    - |
      %%{run}python -m pytest %%tests --recjudge-mode=replay --recjudge-baseline="git:$target" \
        --recjudge-html="$CI_PROJECT_DIR/recjudge.html" --junitxml="$CI_PROJECT_DIR/recjudge.xml"
  artifacts:
    when: always
    expose_as: recjudge report
    paths: [recjudge.html]
    reports:
      junit: recjudge.xml
