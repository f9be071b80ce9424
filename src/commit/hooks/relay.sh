# Then the hook that git would have run: core.hooksPath as it is set without this relay.
folder=
while IFS= read -r setting; do
    case $setting in */kontext/hooks) ;; *) folder=$setting ;; esac
done <<END
$(git config --type=path --get-all core.hooksPath)
END
hook=${folder:-${0%/kontext/hooks/*}/hooks}/${0##*/}
if [ -f "$hook" ] && [ -x "$hook" ]; then exec "$hook" "$@"; fi
