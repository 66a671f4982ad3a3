#include "runtime/hotspot/attach/gate.h"

#include "base/fd.h"
#include "jvmhelper/safe_releases.h"
#include "profile/recording.h"

#include <fcntl.h>

#define FIRST_JDK_THAT_WARNS 21
#define VERDICT_ERROR g_quark_from_static_string("jprof-bpf-verdict")

bool verdict_set(GError **error, Verdict verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(VERDICT_ERROR, (int)verdict, format, arguments));
    va_end(arguments);
    return false;
}

Verdict verdict_of(const GError *error)
{
    if (!error)
        return VERDICT_LOADED;
    return error->domain == VERDICT_ERROR ? (Verdict)error->code : VERDICT_FAILED;
}

static bool release_is_safe(const JvmFacts *facts, GError **error)
{
    int oldest = oldest_safe_update(facts->feature);
    if (facts->update >= oldest)
        return true;
    if (oldest == NEVER_SAFE)
        return verdict_skip(error, "the helper can crash JDK %s; use JDK 8, 11, 17, 21 or later",
                            facts->version);
    g_autofree char *name =
        g_strdup_printf(facts->feature == 8 ? "%du%d" : "%d.0.%d", facts->feature, oldest);
    return verdict_skip(error, "the helper can crash JDK %s; update it to %s or later",
                        facts->version, name);
}

static bool loads_silently(const JvmFacts *facts, GError **error)
{
    FlagSource source = facts->dynamic_agent_loading_source;
    if (facts->feature < FIRST_JDK_THAT_WARNS || source == FLAG_ON_COMMAND_LINE)
        return true;
    if (source == FLAG_FROM_ELSEWHERE)
        return verdict_skip(
            error,
            "JDK %d warns despite -XX:+EnableDynamicAgentLoading in "
            "JAVA_TOOL_OPTIONS or the like; move it to JDK_JAVA_OPTIONS or the command line",
            facts->feature);
    return verdict_skip(error,
                        "JDK %d prints a warning when the helper is loaded; start it with "
                        "-XX:+EnableDynamicAgentLoading, or use --helper always",
                        facts->feature);
}

static bool flags_allow(const JvmFacts *facts, HelperMode mode, GError **error)
{
    if (facts->disable_attach_mechanism)
        return verdict_skip(error, "it runs with -XX:+DisableAttachMechanism; remove that flag, "
                                   "or give it the helper with -agentpath");
    if (!facts->dynamic_agent_loading)
        return verdict_skip(error, "it runs with -XX:-EnableDynamicAgentLoading; remove that "
                                   "flag, or give it the helper with -agentpath");
    if (facts->feature > NEWEST_TESTED_RELEASE && mode != HELPER_MODE_ALWAYS)
        return verdict_skip(
            error, "the helper is untested on JDK %d; update jprof-bpf, or use --helper always",
            facts->feature);
    return mode == HELPER_MODE_ALWAYS || loads_silently(facts, error);
}

bool gate_admits_larger_code(double code_cache_fullness, const char *cause, GError **error)
{
    if (code_cache_fullness > MAX_CODE_CACHE_FULLNESS)
        return verdict_skip(error,
                            "its code cache is %.0f%% full, and %s makes new code larger; raise "
                            "-XX:ReservedCodeCacheSize",
                            code_cache_fullness * 100, cause);
    return true;
}

bool gate_admits(const JvmFacts *facts, HelperMode mode, GError **error)
{
    if (mode == HELPER_MODE_NEVER)
        return verdict_skip(error, HELPER_NOT_WANTED);
    if (!facts->known)
        return verdict_skip(error, "it is not HotSpot, or its version and flags cannot be read");
    return release_is_safe(facts, error) && flags_allow(facts, mode, error) &&
           gate_admits_larger_code(facts->code_cache_fullness, "the helper", error);
}

static CircuitBreaker state; /* of this run */

void circuit_breaker_trip(pid_t pid, const JvmTraits *traits, bool has_crashed)
{
    if (state.pid_in_other_cgroup)
        return;
    if (state.pid && traits->cgroup != state.traits.cgroup)
        state.pid_in_other_cgroup = pid;
    else if (!state.pid || (has_crashed && !state.has_crashed))
        state = (CircuitBreaker){.pid = pid, .traits = *traits, .has_crashed = has_crashed};
}

CircuitBreaker circuit_breaker_state(void)
{
    return state;
}

static guint hash_start_of(int proc_fd, const char *name)
{
    char start[4096];
    scoped_fd int fd = openat(proc_fd, name, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, start, sizeof start);
    g_autoptr(GBytes) bytes = g_bytes_new_static(start, MAX(length, 0));
    return g_bytes_hash(bytes);
}

void jvm_traits_read(int proc_fd, JvmTraits *traits)
{
    traits->cgroup = hash_start_of(proc_fd, "cgroup");
    traits->command = hash_start_of(proc_fd, "cmdline");
}

static const char *shared_trait(const CircuitBreaker *breaker, const JvmTraits *traits)
{
    if (traits->cgroup == breaker->traits.cgroup)
        return "cgroup";
    if (traits->command == breaker->traits.command)
        return "command line";
    if (breaker->has_crashed && traits->release == breaker->traits.release)
        return "JDK release";
    return NULL;
}

bool circuit_breaker_admits(const CircuitBreaker *breaker, const JvmTraits *traits, GError **error)
{
    if (breaker->pid_in_other_cgroup)
        return verdict_skip(error,
                            "the JVMs with pids %d and %d may have been harmed by the helper, so "
                            "this run loads no more",
                            breaker->pid, breaker->pid_in_other_cgroup);
    const char *shared = breaker->pid ? shared_trait(breaker, traits) : NULL;
    return !shared || verdict_skip(error,
                                   "the JVM with pid %d, which has the same %s, may have been "
                                   "harmed by the helper",
                                   breaker->pid, shared);
}
