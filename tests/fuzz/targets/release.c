/* A JVM's version string. */

#include "runtime/hotspot/jvm.h"
#include "tests/fuzz/fuzz.h"

static void run(const uint8_t *data, size_t size)
{
    g_autofree char *release = fuzz_text(data, size);
    for (int has_old_numbering = 0; has_old_numbering <= 1; has_old_numbering++) {
        JvmFacts facts = {.known = true, .dynamic_agent_loading = true};
        if (!jvm_parse_release(release, has_old_numbering, &facts))
            continue;
        g_assert(facts.version[strspn(facts.version, "0123456789.u-")] == '\0');
        if (gate_admits(&facts, HELPER_MODE_ALWAYS, NULL)) {
            g_assert(facts.feature >= 8);
            fuzz_reached_depth();
        }
    }
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("17.0.15+6-Debian-1");
    FUZZ_SEED_TEXT("25.472-b08");
}

FUZZ_TARGET(release, .ci_runs = 20000)
