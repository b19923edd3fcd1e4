#!/bin/sh
# Runs on the board, as root. Usage: setup.sh install DEVICE LAUNCHER_TEXT UNIT_TEXT, or setup.sh undo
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

[ -d /run/systemd/system ] || fail "the board does not run systemd."
if [ "$1" = undo ]; then
    [ -d $kept ] || fail "the board is not set up, so there is nothing to undo."
    undo
    exit
fi
[ -c "$2" ] || fail "the board has no serial port $2. Name another with --device; a header UART needs its overlay."
[ -d $kept ] || [ ! -e $unit ] || fail "$unit exists, and Swashplate did not write it."
undo
mkdir -p $kept
printf '%s' "$3" >$kept/launch.sh
printf '%s' "$4" | sed "s|@USER@|$SUDO_USER|; s|@DEVICE@|$2|" >$unit
chmod a+rX $kept $kept/launch.sh $unit
take_from_getty "$(readlink -f "$2")"
systemctl --quiet enable --now swashplate.service
sync
