#!/bin/sh
# Runs on the board, as the service's user. Usage: flash.sh SHA256 [BITRATE] <FIRMWARE, where a bit rate says that it is an ECU's.
# Hands a verified upload to launch.sh, and prints what is serving afterwards.
set -eu
sum=$1
bitrate=${2:-}

fail() {
    echo "$*" >&2
    exit 1
}

service() {
    systemctl show --property "$1" --value swashplate.service
}

is_the_upload() {
    [ -e "$1" ] && [ "$(sha256sum <"$1")" = "$sum  -" ]
}

machine=$(uname -m)
[ "$machine" = armv7l ] || fail "this is $machine, and the firmware is for armv7l. Nothing was changed."
user=$(service User)
[ -n "$user" ] || fail "the board is not set up. Run swashplate setup-board once."
[ "$user" = "$(id -un)" ] || fail "the board was set up for the user $user. Log in as that user."
case $(service ActiveState) in
active | activating) ;;
*) fail "the board's service is stopped. Start it there with: sudo systemctl start swashplate" ;;
esac
description=$(service Description 2>/dev/null || true)
case $bitrate:$description in
*:*" ECU at $bitrate bit/s") folder=$HOME/.swashplate/ecu ;;
:*" ECU at "*) fail "the board is set up as an ECU. Add --ecu, or run swashplate setup-board for PIL." ;;
:*) folder=$HOME/.swashplate ;;
*) fail "the board is not set up as an ECU on this bus. Run swashplate setup-board --ecu --bitrate $bitrate." ;;
esac

mkdir -p "$folder"
cd "$folder"
find . -name 'upload.*' -mmin +60 -delete # left by power cuts
upload=$(mktemp upload.XXXXXX)
trap 'rm -f "$upload"' EXIT
trap exit HUP PIPE TERM
cat >"$upload" || fail "the upload could not be stored. Nothing was changed."
is_the_upload "$upload" || fail "the upload arrived damaged. Nothing was changed."
sync "$upload"

# Only now, since a pulled cable can leave an upload waiting for hours.
exec 9>lock
flock --wait 30 9 || fail "another flash is under way. Nothing was changed."
running=$(service MainPID)
mv "$upload" candidate
# systemd starts the service again, and it finds the candidate. At 0 it is between two starts already.
[ "$running" = 0 ] || kill "$running" 2>/dev/null || true
tenths=0
until [ ! -e candidate ] && [ -s status ]; do
    sleep 0.1
    tenths=$((tenths + 1))
    if [ $tenths = 300 ]; then
        rm -f candidate
        fail "the service did not come back. See on the board: journalctl -u swashplate"
    fi
done

is_the_upload current || fail "the new firmware does not run: $(cat trial.log). The board is back to: $(cat status)."
grep '^serving build ' status || fail "the firmware is installed, but it stopped: $(cat status)."
