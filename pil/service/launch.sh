#!/bin/sh
# The board's service. Usage: launch.sh DEVICE [WRAPPER...], where a wrapper such as qemu-arm runs the firmware.
# New firmware replaces `current` by one rename, and only after it has been seen to run. The service does this rather
# than the SSH session, so neither a cut connection nor a power cut can leave the board without working firmware.
set -eu
device=$1
shift
folder=$HOME/.swashplate/${SWASHPLATE_FOLDER:-} # An ECU has its own, so that neither service starts the other's firmware.
mkdir -p "$folder"
cd "$folder"

# It must open the port, and still be running when its time is up.
passes_trial() {
    chmod +x trial
    ended=0
    timeout --kill-after=1 2 "$@" ./trial "$device" >trial.log 2>&1 || ended=$?
    if [ $ended != 124 ]; then
        echo "it ended with status $ended" >>trial.log
        return 1
    fi
    grep -q '^serving build ' trial.log || {
        echo "it hung before it had opened $device" >>trial.log
        return 1
    }
}

: >status
if [ -e candidate ]; then
    mv candidate trial # so that it is tried once only, even if it brings the board down
    if passes_trial "$@"; then
        mv trial current
        sync .
    fi
fi
rm -f trial
if [ ! -e current ]; then
    echo "no firmware" >status
    exec sleep infinity
fi
exec "$@" ./current "$device" >status 2>&1
