name: foldloop verify
description: Checks that a pull request breaks nothing, and that its tests fail without it and pin its lines.
branding: { icon: check-circle, color: green }

inputs:
  base:
    description: The branch or full commit id to compare with. The default is the base of the pull request or merge group.
    # The event's `base.sha` may be older than the commit that the pull request was merged onto for this run.
    default: ${{ github.base_ref || github.event.merge_group.base_sha }}
  kind:
    description: The kind of change, which is feature, fix, refactor, test, docs or chore.
    default: feature
  path:
    description: The folder that the repository is checked out in.
    default: .
  fence:
    description: Whether the change's code runs inside the fence. With false, it can write to all of the job's files.
    default: "true"

outputs:
  verdict:
    description: One of proved, unproved, reservations and failed. It is empty if the checks could not run.
    value: ${{ steps.verify.outputs.verdict }}
  reports:
    description: The folder that holds receipt.md, receipt.json and receipt.sarif.
    value: ${{ steps.verify.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Fetch the base
      id: fetch
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        BASE: ${{ inputs.base }}
        FENCE: ${{ inputs.fence }}
      run: |
        refuse() { echo "::error title=foldloop::$1"; exit 2; }
        [ "$GITHUB_EVENT_NAME" != pull_request_target ] ||
          refuse "Run this on pull_request. It runs the pull request's code, which pull_request_target would give your secrets."
        [ -n "$BASE" ] || refuse "This event has no base. Run the action on pull_request, or set its input 'base'."
        [[ $FENCE =~ ^(true|false)$ ]] || refuse "The input 'fence' must be true or false."
        git rev-parse --git-dir >/dev/null || refuse "There is no repository here. Run actions/checkout first."
        if [[ $BASE =~ ^[0-9a-f]{40,64}$ ]]; then
          ref=$BASE wanted=$BASE
        else
          ref=refs/remotes/origin/$BASE wanted=+refs/heads/$BASE:refs/remotes/origin/$BASE
        fi
        fetch() {
          git fetch --quiet --no-tags --no-recurse-submodules "$@" origin "$wanted" ||
            refuse "The base could not be fetched. Check its name, or give actions/checkout 'fetch-depth: 0'."
        }
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          fetch --unshallow
        elif ! git rev-parse --quiet --verify "$ref^{commit}" >/dev/null; then
          fetch
        fi
        base=$(git rev-parse --verify "$ref^{commit}")
        ! git merge-base --is-ancestor HEAD "$base" ||
          refuse "The base already holds the commit that is checked out, so there is no change to verify."
        echo "base=$base" >> "$GITHUB_OUTPUT"

    - name: Build foldloop
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        node -e 'const [major, minor] = process.versions.node.split("."); process.exit(+(major * 1000 + +minor < 20019))' ||
          { echo "::error title=foldloop::foldloop needs Node.js 20.19 or newer. Run actions/setup-node first."; exit 2; }
        [ -f dist/foldloop.cjs ] || npm run --silent prepare

    - name: Set up the fence
      shell: bash
      env:
        FENCE: ${{ inputs.fence }}
      run: |
        # GitHub's runners are thrown away after the job. Any other is its owner's to change, and verify says how.
        [ "$FENCE $RUNNER_ENVIRONMENT $RUNNER_OS" = "true github-hosted Linux" ] && command -v sudo >/dev/null || exit 0
        command -v bwrap >/dev/null || { sudo apt-get update -qq && sudo apt-get install -qq -y bubblewrap; }
        limit=kernel.apparmor_restrict_unprivileged_userns
        [ "$(sysctl -n "$limit" 2>/dev/null)" != 1 ] || sudo sysctl -w "$limit=0"

    - name: Verify
      id: verify
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        FOLDLOOP_BASE: ${{ steps.fetch.outputs.base }}
        FOLDLOOP_HEAD: ${{ github.event.pull_request.head.sha }}
        FOLDLOOP_KIND: ${{ inputs.kind }}
        FOLDLOOP_FENCE: ${{ inputs.fence }}
      run: |
        reports=$(mktemp -d "$RUNNER_TEMP/foldloop-XXXXXX")
        commit=$(git rev-parse HEAD)
        before=$(git symbolic-ref --quiet --short HEAD || echo "$commit")
        options=(--branch "$commit" --base "$FOLDLOOP_BASE" --base-settings --kind "$FOLDLOOP_KIND")
        [ "$FOLDLOOP_FENCE" = true ] && options+=(--fence) || options+=(--no-fence)
        # The run is of a merge commit, and GitHub shows annotations in the files of the pull request's head.
        if git rev-parse --quiet --verify "$FOLDLOOP_HEAD^{commit}" >/dev/null; then options+=(--lines-of "$FOLDLOOP_HEAD"); fi
        # What the checks print is no workflow command.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        # foldloop trusts the checkout's files, such as `.env` and those that `copy` names. So they must be the base's.
        checkout() { git -c core.hooksPath=/dev/null checkout --quiet --no-recurse-submodules "$@" -- 2>&1; }
        status=2 verdict=
        if GIT_LFS_SKIP_SMUDGE=1 checkout --detach "$FOLDLOOP_BASE"; then
          # A test runner must not add a summary for each mutant.
          env -u GITHUB_STEP_SUMMARY -u GITHUB_OUTPUT -u GITHUB_ENV -u GITHUB_PATH -u GITHUB_STATE \
            node "$GITHUB_ACTION_PATH/dist/foldloop.cjs" verify "${options[@]}" --format github --reports "$reports" \
            2>&1 >"$reports/annotations" && status=0 || status=$?
          verdict=$(node -p 'require(process.argv[1]).verdict' "$reports/receipt.json" 2>/dev/null) || true
          checkout "$before" || status=2
        fi
        echo "::$token::"
        if [ -z "$verdict" ] || [ "$status" -gt 1 ]; then
          printf '## foldloop: no verdict\n\nThe checks could not run. The log of this step says why.\n' >> "$GITHUB_STEP_SUMMARY"
          echo "::error title=foldloop::The checks could not run. The log of this step says why."
          exit 2
        fi
        cat "$reports/annotations"
        cat "$reports/receipt.md" >> "$GITHUB_STEP_SUMMARY"
        printf 'verdict=%s\nreports=%s\n' "$verdict" "$reports" >> "$GITHUB_OUTPUT"
        exit "$status"
