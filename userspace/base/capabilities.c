#include "base/capabilities.h"

#include <glib.h>
#include <grp.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534

/* The lower and the upper 32 bits. */
typedef struct __user_cap_data_struct Sets[_LINUX_CAPABILITY_U32S_3];

static bool call(long number, Sets sets)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    return syscall(number, &header, sets) == 0;
}

uint64_t capabilities_effective(void)
{
    Sets sets = {0};
    call(SYS_capget, sets);
    return (uint64_t)sets[1].effective << 32 | sets[0].effective;
}

bool capabilities_use(uint64_t mask)
{
    Sets sets = {0};
    if (!call(SYS_capget, sets))
        return false;
    sets[0].effective = sets[0].permitted & (uint32_t)mask;
    sets[1].effective = sets[1].permitted & (uint32_t)(mask >> 32);
    return call(SYS_capset, sets);
}

bool capabilities_drop(void)
{
    return call(SYS_capset, (Sets){0});
}

bool capabilities_drop_as_nobody(void)
{
    const uint64_t to_change_user = UINT64_C(1) << CAP_SETUID | UINT64_C(1) << CAP_SETGID;
    bool must_change =
        geteuid() == 0 || (capabilities_effective() & to_change_user) == to_change_user;
    if (must_change && (setgroups(0, NULL) < 0 || setgid(NOBODY) < 0 || setuid(NOBODY) < 0))
        return false;
    return capabilities_drop();
}

id_t sudo_id(const char *variable)
{
    const char *text = g_getenv(variable);
    guint64 id;
    if (getuid() != 0 || !text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, &id, NULL))
        return SUDO_NO_ID;
    return id;
}
