# Answers comments that start with /flakeward. flakeward itself asks GitHub whether their author may write.
name: flakeward reply

# Anyone can start this, and it holds a write token, so it must never check out or run a change's code.
on: # zizmor: ignore[dangerous-triggers]
  issue_comment:
    types: [created]

permissions: {}

concurrency: flakeward-reply-${{ github.event.comment.id }}

jobs:
  reply:
    name: reply
    if: startsWith(github.event.comment.body, '/flakeward')
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: read # to find the runs
      checks: write # to publish the check again
      contents: write # the history and quarantine branches
      issues: write # the answer
      pull-requests: write # the answer, and the quarantine pull request
    steps:
      __INSTALL__
      - name: Answer the comment
        run: flakeward github reply --comment "$COMMENT"
        env:
          COMMENT: ${{ github.event.comment.id }}
          GITHUB_TOKEN: ${{ github.token }}
          FLAKEWARD_SLACK_WEBHOOK: ${{ secrets.FLAKEWARD_SLACK_WEBHOOK }}
          __JIRA__
          FLAKEWARD_MODEL: ${{ vars.FLAKEWARD_MODEL }}
          OPENAI_BASE_URL: ${{ vars.FLAKEWARD_OPENAI_BASE_URL }}
          OPENAI_API_KEY: ${{ secrets.FLAKEWARD_OPENAI_API_KEY }}
