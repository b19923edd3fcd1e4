#!/bin/sh
# Usage: fakeroot sh make_image.sh FOLDER
# Makes a Debian for qemu's Cubieboard, a Cortex-A8: kernel, tree, initrd, disk, and the keys to log in with.
# The packages are only unpacked, since configuring them under emulation is slow. So this writes what they would.
set -eu
PATH=$PATH:/usr/sbin:/sbin
mkdir -p "$1"
cd "$1"
rm -rf root early key key.pub

mmdebstrap --quiet --mode=chrootless --variant=extract --architectures=armhf \
    --include=base-files,base-passwd,bash,busybox-static,coreutils,dash,dbus,findutils,grep,libc-bin,login,mount \
    --include=openssh-server,sed,sudo,systemd,udev,util-linux,linux-image-armmp bookworm root

version=$(ls root/lib/modules)
cp "root/boot/vmlinuz-$version" kernel
cp "root/usr/lib/linux-image-$version/sun4i-a10-cubieboard.dtb" tree

mkdir -p early/dev early/disk early/modules
cp root/bin/busybox early/
depmod --basedir root "$version"
modprobe --dirname root --set-version "$version" --show-depends --all \
    sunxi-mmc crc32c_generic ext4 mdio-sun4i sun4i-emac | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >modules
while read -r module; do
    cp "$module" early/modules/
    basename "$module"
done <modules >early/order
cat >early/init <<'END'
#!/busybox sh
/busybox mount -t devtmpfs none /dev
for module in $(/busybox cat /order); do /busybox insmod "/modules/$module"; done
until /busybox mount -t ext4 /dev/mmcblk0 /disk; do /busybox sleep 1; done
until /busybox ifconfig eth0 10.0.2.15 up; do /busybox sleep 1; done
exec /busybox switch_root /disk /lib/systemd/systemd
END
chmod +x early/init
(cd early && find . | cpio --quiet --create --format=newc) >initrd
rm -r root/boot root/lib/modules root/usr/lib/linux-image-* root/usr/share/doc root/usr/share/locale root/usr/share/man

cp root/usr/share/base-passwd/passwd.master root/etc/passwd
cp root/usr/share/base-passwd/group.master root/etc/group
cat >>root/etc/passwd <<'END'
messagebus:*:100:100::/:/bin/false
sshd:*:101:65534::/run/sshd:/bin/false
debian:*:1000:1000::/home/debian:/bin/bash
END
printf '%s\n' 'messagebus:*:100:' 'debian:*:1000:' >>root/etc/group
for step in auth account password session; do
    echo "$step required pam_unix.so" >"root/etc/pam.d/common-$step"
done
cp root/etc/pam.d/common-session root/etc/pam.d/common-session-noninteractive
echo 'debian ALL=(ALL) NOPASSWD: ALL' >root/etc/sudoers.d/debian
echo board >root/etc/hostname
echo '127.0.0.1 localhost board' >root/etc/hosts
od -An -N16 -tx1 /dev/urandom | tr -d ' ' >root/etc/machine-id

ssh-keygen -q -t ed25519 -N '' -f key
ssh-keygen -q -t ed25519 -N '' -f root/etc/ssh/ssh_host_ed25519_key
echo "board $(cat root/etc/ssh/ssh_host_ed25519_key.pub)" >known_hosts
echo 'PasswordAuthentication no' >root/etc/ssh/sshd_config
install -D key.pub root/home/debian/.ssh/authorized_keys

units=root/etc/systemd/system
mkdir -p $units/multi-user.target.wants $units/getty.target.wants
ln -s /lib/systemd/system/ssh.service $units/multi-user.target.wants/
ln -s /lib/systemd/system/serial-getty@.service $units/getty.target.wants/serial-getty@ttyS0.service
# These only shorten the boot.
for unneeded in getty-static systemd-firstboot systemd-journal-flush systemd-logind systemd-modules-load; do
    ln -s /dev/null $units/$unneeded.service
done
sed -i '/^ExecStart/s/$/ --subsystem-match=tty/' root/lib/systemd/system/systemd-udev-trigger.service

chown -R 0:0 root
chown -R 1000:1000 root/home/debian
chmod 4755 root/usr/bin/sudo
mke2fs -q -F -t ext4 -d root disk.partial 512M
mv disk.partial disk
rm -r root early modules
