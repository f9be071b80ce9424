# Then the hook that git would have run: core.hooksPath as it is set without this relay.
# A global hook may pass on to the repository's hooks in turn, which would lead back here.
[ "${KONTEXT_RELAYING-}" = "$PWD ${0##*/}" ] && exit 0
export KONTEXT_RELAYING="$PWD ${0##*/}"
folder=
while IFS= read -r setting; do
    case $setting in */kontext/hooks) ;; *) folder=${setting:-/dev/null} ;; esac
done <<END
$(git config --type=path --get-all core.hooksPath)
END
hook=${folder:-${0%/kontext/hooks/*}/hooks}/${0##*/}
if [ -f "$hook" ] && [ -x "$hook" ]; then exec "$hook" "$@"; fi
