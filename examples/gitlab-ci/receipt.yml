# Add this job to .gitlab-ci.yml, and put the repository that holds Belay in place of OWNER/belay. The image needs Node
# and your project's toolchain. The job's own container is the only sandbox, so give the job no secrets.
receipt:
  image: node:24
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
  before_script:
    - npm install -g git+https://github.com/OWNER/belay.git
  script:
    # In a fork's pipeline, `origin` is the fork, whose author could change what the merge request is compared with.
    - if [ "$CI_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ]; then target=origin; else target="$CI_MERGE_REQUEST_PROJECT_URL.git"; fi
    - git fetch "$target" "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - belay verify --against FETCH_HEAD --trust-base --sandbox none --junit belay-receipt.xml
  artifacts:
    when: always
    reports:
      junit: belay-receipt.xml
