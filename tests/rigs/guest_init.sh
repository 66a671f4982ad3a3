#!/bin/busybox sh
# shellcheck shell=dash
# Pid 1 of a guest: builds a root from the host's shares, runs /out/job.sh and powers off.
set -e
/bin/busybox --install -s /bin

for module in /*.ko; do
    insmod "$module"
done

mount_share() {
    mkdir -p "$2"
    mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

# Under an overlay, as a container's files are on a real node.
mount_overlaid_share() {
    local layers="/layers/$1"
    mount_share "$1" "$layers/lower" ro,cache=loose
    mkdir -p "$layers/upper" "$layers/work" "$2"
    mount -t overlay -o "lowerdir=$layers/lower,upperdir=$layers/upper,workdir=$layers/work" \
        overlay "$2"
}

mkdir -p /guest /layers
mount -t tmpfs layers /layers
mount -t tmpfs -o mode=755 root /guest
cd /guest
mkdir proc sys dev run tmp
ln -s usr/bin usr/sbin usr/lib usr/lib64 .
cp /bin/busybox .
mount_overlaid_share usr usr
mount_overlaid_share etc etc
mount_overlaid_share build "/guest${build:?is set on the kernel command line}"
mount_share out out rw
mount -t proc proc proc
mount -t sysfs sys sys
mount -t devtmpfs dev dev
ln -s /proc/self/fd dev/fd
mount -t cgroup2 cgroup2 sys/fs/cgroup

export PATH=/usr/sbin:/usr/bin
exec /bin/switch_root /guest /bin/bash -c \
    'cd /out; bash -e job.sh; echo $? > status; sync; /busybox poweroff -f'
