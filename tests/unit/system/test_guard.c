#include "system/process/guard.h"

#include <criterion/criterion.h>

#define ROOT "30 20 0:50 / / rw - overlay overlay rw,lowerdir=/a\n"
#define PROC "31 30 0:51 / /proc rw shared:1 - proc proc rw\n"

static bool mounts_are_local(const char *mountinfo)
{
    return mount_traits(mountinfo).are_local;
}

Test(guard, a_usual_host_has_only_local_filesystems)
{
    MountTraits host =
        mount_traits(ROOT PROC "32 31 0:52 / /proc/sys/fs/binfmt_misc rw - autofs systemd-1 rw\n"
                               "33 30 0:5 / /dev rw - devtmpfs udev rw\n");
    cr_expect(host.are_local && host.has_host_devices);
}

Test(guard, one_bound_device_does_not_make_a_host)
{
    cr_expect_not(mount_traits(ROOT "32 30 0:52 / /dev rw - tmpfs tmpfs rw\n"
                                    "33 32 0:5 /fuse /dev/fuse rw - devtmpfs udev rw\n")
                      .has_host_devices);
}

Test(guard, a_usual_container_has_only_local_filesystems)
{
    cr_expect(mounts_are_local(ROOT PROC "32 30 8:1 /volumes/x /data rw - ext4 /dev/sda1 rw\n"));
}

Test(guard, any_served_or_unknown_filesystem_counts)
{
    cr_expect_not(mounts_are_local(ROOT "32 30 0:52 / /data rw - nfs4 server:/x rw\n" PROC));
    cr_expect_not(mounts_are_local(ROOT PROC "32 30 0:52 / /data rw - fuse.ext4 ext4 rw\n"));
    cr_expect_not(mounts_are_local(ROOT PROC "32 30 0:52 / /data rw - newfs none rw\n"));
}

Test(guard, a_root_that_is_not_listed_may_be_anything)
{
    cr_expect_not(mounts_are_local(PROC));
    cr_expect_not(mounts_are_local(""));
}
