#include "runtime/hotspot/attach/gate.h"

#include <criterion/criterion.h>
#include <string.h>

static JvmFacts jdk(int feature, int update)
{
    return (JvmFacts){
        .known = true, .feature = feature, .update = update, .dynamic_agent_loading = true};
}

static void expect_skipped(JvmFacts facts, HelperMode mode, const char *advice)
{
    g_autoptr(GError) error = NULL;
    cr_assert_not(gate_admits(&facts, mode, &error), "admitted, instead of: %s", advice);
    cr_expect_eq(verdict_of(error), VERDICT_SKIPPED);
    cr_expect(strstr(error->message, advice), "%s", error->message);
}

static bool admits(JvmFacts facts, HelperMode mode)
{
    return gate_admits(&facts, mode, NULL);
}

Test(gate, admits_each_floor_and_nothing_below)
{
    cr_expect(admits(jdk(8, 382), HELPER_MODE_AUTO));
    cr_expect(admits(jdk(11, 15), HELPER_MODE_AUTO));
    cr_expect(admits(jdk(17, 15), HELPER_MODE_AUTO));
    expect_skipped(jdk(8, 381), HELPER_MODE_ALWAYS, "8u382");
    expect_skipped(jdk(11, 14), HELPER_MODE_ALWAYS, "11.0.15");
    expect_skipped(jdk(17, 14), HELPER_MODE_ALWAYS, "17.0.15");
}

Test(gate, skips_releases_without_long_term_fixes)
{
    const int features[] = {7, 9, 10, 12, 16, 18, 20};
    for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
        expect_skipped(jdk(features[i], 999), HELPER_MODE_ALWAYS, "use JDK 8, 11, 17, 21");
}

Test(gate, from_21_needs_the_flag_or_always)
{
    JvmFacts facts = jdk(21, 0);
    expect_skipped(facts, HELPER_MODE_AUTO, "-XX:+EnableDynamicAgentLoading");
    cr_expect(admits(facts, HELPER_MODE_ALWAYS));
    facts.dynamic_agent_loading_source = FLAG_FROM_ELSEWHERE;
    expect_skipped(facts, HELPER_MODE_AUTO, "JDK_JAVA_OPTIONS");
    cr_expect(admits(facts, HELPER_MODE_ALWAYS));
    facts.dynamic_agent_loading_source = FLAG_ON_COMMAND_LINE;
    cr_expect(admits(facts, HELPER_MODE_AUTO));
}

Test(gate, an_untested_release_needs_always_even_with_the_flag)
{
    JvmFacts facts = jdk(NEWEST_TESTED_RELEASE, 0);
    facts.dynamic_agent_loading_source = FLAG_ON_COMMAND_LINE;
    cr_expect(admits(facts, HELPER_MODE_AUTO));
    facts.feature++;
    expect_skipped(facts, HELPER_MODE_AUTO, "untested");
    cr_expect(admits(facts, HELPER_MODE_ALWAYS));
}

Test(gate, always_lifts_no_other_rule)
{
    expect_skipped((JvmFacts){0}, HELPER_MODE_ALWAYS, "not HotSpot");
    JvmFacts facts = jdk(25, 0);
    facts.code_cache_fullness = 0.66;
    cr_expect(admits(facts, HELPER_MODE_ALWAYS));
    facts.code_cache_fullness = 0.67;
    expect_skipped(facts, HELPER_MODE_ALWAYS, "ReservedCodeCacheSize");
    facts.dynamic_agent_loading = false;
    expect_skipped(facts, HELPER_MODE_ALWAYS, "-XX:-EnableDynamicAgentLoading");
    facts.disable_attach_mechanism = true;
    expect_skipped(facts, HELPER_MODE_ALWAYS, "DisableAttachMechanism");
}

Test(gate, never_is_a_skip)
{
    expect_skipped(jdk(17, 15), HELPER_MODE_NEVER, "--helper never");
}
