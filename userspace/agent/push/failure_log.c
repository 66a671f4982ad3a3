#include "agent/push/failure_log.h"

#include "base/clock.h"

#include <inttypes.h>

#define QUIET_NS (600 * SECOND_NS)

static void tell(News *news, Trouble trouble)
{
    const char *why = news->why[trouble];
    uint64_t count = news->untold[trouble];
    g_autofree char *windows =
        g_strdup_printf(count == 1 ? "%" PRIu64 " window" : "%" PRIu64 " windows", count);
    if (trouble == TROUBLE_UNREACHABLE)
        g_warning("cannot push to %s, so windows wait in the store: %s", news->backend, why);
    else if (trouble == TROUBLE_MISCONFIGURED)
        g_warning("%s refuses this URL, format, tenant or secret, so windows wait in the store: %s",
                  news->backend, why);
    else if (trouble == TROUBLE_LIMITED)
        g_warning("%s refuses some series for now, so those wait in the store: %s", news->backend,
                  why);
    else if (trouble == TROUBLE_UNREADABLE)
        g_warning("a window cannot be pushed for now: %s", why);
    else if (trouble == TROUBLE_UNSAVED)
        g_warning("a restart would push some windows again: %s", why);
    else if (trouble == TROUBLE_TOO_OLD)
        g_warning("left %s in the store only, as too old for %s: %s", windows, news->backend, why);
    else if (trouble == TROUBLE_REJECTED)
        g_warning("%s rejected %s, in whole or in part: %s", news->backend, windows, why);
    else if (trouble == TROUBLE_DAMAGED)
        g_warning("did not push %s because of damage: %s", windows, why);
    else
        g_warning("%s left the store unsent; raise --retain or --max-store", windows);
    news->untold[trouble] = 0;
    news->quiet_until_ns[trouble] = clock_now_ns() + QUIET_NS;
}

static void count_windows(Counters *counters, Trouble trouble, uint64_t windows)
{
    Counter *const of[TROUBLE_COUNT] = {
        [TROUBLE_TOO_OLD] = &counters->push.too_old_windows,
        [TROUBLE_REJECTED] = &counters->push.rejected_windows,
        [TROUBLE_DAMAGED] = &counters->push.damaged_windows,
        [TROUBLE_EXPIRED] = &counters->push.expired_windows,
    };
    if (of[trouble])
        *of[trouble] += windows;
}

static bool is_quiet(const News *news, Trouble trouble)
{
    return clock_now_ns() < news->quiet_until_ns[trouble];
}

void news_of_trouble(News *news, Trouble trouble, uint64_t windows, const char *why)
{
    count_windows(news->counters, trouble, windows);
    news->untold[trouble] += windows;
    g_free(news->why[trouble]);
    news->why[trouble] = g_strdup(why);
    if (is_quiet(news, trouble))
        return;
    tell(news, trouble);
    news->is_outage_told |= trouble == TROUBLE_UNREACHABLE || trouble == TROUBLE_MISCONFIGURED;
}

void news_of_success(News *news)
{
    if (news->is_outage_told)
        g_message("pushing to %s works again", news->backend);
    news->is_outage_told = false;
    for (Trouble trouble = 0; trouble < TROUBLE_COUNT; trouble++)
        if (news->untold[trouble] && !is_quiet(news, trouble))
            tell(news, trouble);
}

void news_finish(News *news)
{
    for (Trouble trouble = 0; trouble < TROUBLE_COUNT; trouble++) {
        if (news->untold[trouble])
            tell(news, trouble);
        g_clear_pointer(&news->why[trouble], g_free);
    }
}
