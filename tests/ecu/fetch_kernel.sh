#!/bin/sh
# Takes Debian's ARM kernel, a few of its modules and BusyBox from this computer's own package sources, for
# test_linux.py. It installs nothing, and needs no root.
set -eu
folder=${XDG_CACHE_HOME:-$HOME/.cache}/swashplate-tests/arm-kernel
# In the order in which they are loaded.
modules="virtio_mmio virtio_blk virtio_console crc16 crc32c_generic mbcache jbd2 ext4 can can-raw can-dev slcan softdog"
[ ! -e "$folder" ] || exit 0
mkdir -p "${folder%/*}"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p lists/partial cache result/modules

for_arm() {
    "$@" -o APT::Architecture=armhf -o APT::Architectures=armhf -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" -o Dir::State::status=/dev/null
}

for_arm apt-get -qq update
image=$(for_arm apt-cache depends linux-image-armmp | awk '/Depends: linux-image/ { print $2 }')
for_arm apt-get -qq download busybox-static "$image"
dpkg-deb --extract busybox-static_*.deb root
dpkg-deb --extract linux-image-*.deb root

find root -name busybox -type f -path '*bin/*' -exec cp {} result/ \;
cp root/boot/vmlinuz-* result/kernel
place=10
for module in $modules; do # One that is built into the kernel has no file.
    find root -name "$module.ko*" -exec sh -c 'cp "$1" "result/modules/$2-${1##*/}"' sh {} $place \;
    place=$((place + 1))
done
mv result "$folder"
