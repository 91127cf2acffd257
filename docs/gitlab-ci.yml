# Reviews each merge request. Include it in .gitlab-ci.yml and set RENNET_SOURCE.
rennet:
  image: condaforge/miniforge3
  needs: []
  interruptible: true
  timeout: 30 minutes
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # Your clone of Rennet, pinned to a commit. It is not on PyPI.
    RENNET_SOURCE: git+https://gitlab.com/GROUP/PROJECT@COMMIT
    RENNET_HOME: $CI_PROJECT_DIR/.git/rennet # it can be cached, and no commit can write there
    GITLAB_HOST: $CI_SERVER_URL
    GIT_DEPTH: 0 # the merge base must be here
  cache:
    key: rennet-$CI_MERGE_REQUEST_IID
    paths: [.git/rennet]
    when: always # a failed run's drafts were paid for
  before_script:
    - conda install -qy git glab
    - pip install -q "$RENNET_SOURCE"
  script:
    - |
      # A fork's pipeline has no key. It gets the rules' findings, and the verdict INCOMPLETE.
      [ -n "$ANTHROPIC_API_KEY" ] || export RENNET_MODEL=none
      # With no token, the same commits are reviewed without the description, threads and jobs.
      change="$CI_MERGE_REQUEST_DIFF_BASE_SHA..${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      [ -z "$GITLAB_TOKEN" ] || change="$CI_MERGE_REQUEST_PROJECT_URL/-/merge_requests/$CI_MERGE_REQUEST_IID"
      status=0
      rennet review "$change" --boards flagged --fail-on high --format codequality > rennet-quality.json || status=$?
      [ ! -s rennet-quality.json ] || rennet show --format markdown > rennet-review.md
      exit $status
  artifacts:
    when: always
    expose_as: Rennet review
    paths: [rennet-review.md]
    reports:
      codequality: rennet-quality.json

# GitLab shows a merge request's findings by comparing them with a report from its target branch.
rennet-baseline:
  image: busybox
  needs: []
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_STRATEGY: none
  script:
    - echo '[]' > rennet-quality.json
  artifacts:
    reports:
      codequality: rennet-quality.json
