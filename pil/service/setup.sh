#!/bin/sh
# Runs on the board, as root. Usage: setup.sh install|install-ecu DEVICE LAUNCHER_TEXT UNIT_TEXT, or setup.sh undo
set -eu
trap '' HUP # a dropped connection must not leave it half done
unit=/etc/systemd/system/swashplate.service
kept=/usr/local/lib/swashplate

fail() {
    echo "$*" >&2
    exit 1
}

undo() {
    [ -d $kept ] || return 0
    if [ -e $unit ]; then
        systemctl --quiet disable --now swashplate.service
    fi
    rm -f $unit
    systemctl daemon-reload
    if [ -e $kept/masked ]; then
        systemctl --quiet unmask "$(cat $kept/masked)"
    fi
    if [ -e $kept/stopped ]; then
        systemctl start "$(cat $kept/stopped)"
    fi
    rm -r $kept
}

# Masked, since an upgrade enables a getty that is only disabled. What is changed is noted first, for undo.
take_from_getty() {
    getty=serial-getty@${1##*/}.service
    if systemctl --quiet is-active "$getty"; then
        echo "$getty" >$kept/stopped
    fi
    if [ "$(systemctl is-enabled "$getty")" != masked ]; then
        echo "$getty" >$kept/masked
    fi
    systemctl --quiet mask --now "$getty"
    # A getty leaves the port to root alone. This is how udev sets it at boot.
    chgrp dialout "$1"
    chmod 660 "$1"
}

# The BeagleBone's DCAN1 is can0 or can1, depending on the image, so it is found by its address.
dcan1() {
    for each in /sys/class/net/*; do
        case $(readlink -f "$each/device") in */481d0000.*) echo "${each##*/}" ;; esac
    done
}

check_can() {
    [ -n "$1" ] || fail "the board's DCAN1 is not enabled. Load the overlay BB-CAN1-00A0, or BBORG_COMMS-00A2 for the" \
        "Comms cape, in /boot/uEnv.txt, and restart. Or name another CAN interface with --device."
    [ "$(cat "/sys/class/net/$1/type" 2>/dev/null)" = 280 ] || fail "the board has no CAN interface $1."
    [ -c /dev/watchdog ] || fail "the board has no /dev/watchdog."
    command -v ip >/dev/null || fail "the board has no ip command. Install iproute2 on it."
}

[ -d /run/systemd/system ] || fail "the board does not run systemd."
if [ "$1" = undo ]; then
    [ -d $kept ] || fail "the board is not set up, so there is nothing to undo."
    undo
    exit
fi
if [ "$1" = install-ecu ]; then
    device=${2:-$(dcan1)}
    check_can "$device"
else
    device=$2
    [ -c "$2" ] || fail "the board has no serial port $2. Name another with --device; a header UART needs its overlay."
fi
[ -d $kept ] || [ ! -e $unit ] || fail "$unit exists, and Swashplate did not write it."
undo
mkdir -p $kept
printf '%s' "$3" >$kept/launch.sh
printf '%s' "$4" | sed "s|@USER@|$SUDO_USER|; s|@DEVICE@|$device|" >$unit
chmod a+rX $kept $kept/launch.sh $unit
[ "$1" = install-ecu ] || take_from_getty "$(readlink -f "$2")"
systemctl --quiet enable --now swashplate.service
sync
