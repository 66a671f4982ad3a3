#include "capture/losses.h"

#include <inttypes.h>

void losses_warn(const uint64_t lost[LOSS_CAUSE_COUNT], const uint64_t earlier[LOSS_CAUSE_COUNT],
                 GPtrArray *warnings)
{
    if (lost[LOSS_COLLECTOR_BEHIND] && !earlier[LOSS_COLLECTOR_BEHIND])
        g_ptr_array_add(
            warnings,
            g_strdup_printf("%" PRIu64
                            " samples were lost, as the collector fell behind: lower --frequency",
                            lost[LOSS_COLLECTOR_BEHIND]));
    if (lost[LOSS_CGROUP_UNKNOWN] && !earlier[LOSS_CGROUP_UNKNOWN])
        g_ptr_array_add(warnings,
                        g_strdup_printf("%" PRIu64
                                        " samples were lost before the collector learned of their "
                                        "cgroup, so a container may be missing: lower --frequency",
                                        lost[LOSS_CGROUP_UNKNOWN]));
    if (lost[LOSS_NO_MEMORY] && !earlier[LOSS_NO_MEMORY])
        g_ptr_array_add(warnings,
                        g_strdup_printf("%" PRIu64 " samples were lost, as the recording had no "
                                        "memory left for them: raise its memory limit",
                                        lost[LOSS_NO_MEMORY]));
}
