#!/bin/sh
# Git comes here from a linked worktree whose clone has moved, until kontext has followed the move.
# The relay that it leads to sets KONTEXT_RELAYING.
hook=$(git rev-parse --path-format=absolute --git-common-dir)/kontext/hooks/${0##*/}
if [ -x "$hook" ]; then exec "$hook" "$@"; fi
