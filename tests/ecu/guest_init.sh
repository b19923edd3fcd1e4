#!/busybox sh
# shellcheck shell=sh
# The first program of test_linux.py's machine. Its second serial port becomes can0, and its console takes commands.
/busybox mkdir -p /bin /proc /sys /disk /run/systemd/system /etc/systemd/system
/busybox mount -t proc none /proc
/busybox --install -s /bin
export PATH=/bin HOME=/disk SWASHPLATE_FOLDER=ecu
mount -t sysfs none /sys
mount -t devtmpfs none /dev
for module in /modules/*; do insmod "$module"; done
until mount -t ext4 /dev/vda /disk; do sleep 0.1; done
until [ -c /dev/hvc0 ]; do sleep 0.1; done
/attach_slcan /dev/hvc0 &
until ip link set can0 qlen 32 up; do sleep 0.1; done
stty -echo
echo "done: 0"
while read -r command; do
    eval "$command"
    echo "done: $?"
done
