/* Which methods are the answer. */
#include "profile/causes.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>
#include <inttypes.h>

#define TOMCAT "C:java.lang.Thread.run|C:org.apache.Valve.invoke|"
#define GC_THREAD "N:thread_native_entry|N:WorkerThread::run|N:G1ParTask::work"

static Recording *recording;
static Profile *profile;

static void set_up(void)
{
    recording = recording_new();
    profile = add_named_profile(recording, "shop");
}

static void tear_down(void)
{
    recording_free(recording);
}

TestSuite(causes, .init = set_up, .fini = tear_down);

static void add(const char *frames, uint64_t count)
{
    add_samples(recording, profile, (Sample){0}, frames, count);
}

static void add_helpers(const char *caller, int helpers, uint64_t count)
{
    for (int i = 0; i < helpers; i++) {
        g_autofree char *frames = g_strdup_printf("%s|C:Helper.step%d", caller, i);
        add(frames, count);
    }
}

/* A line is `WEIGHT[/TOTAL] NAME[ > MOSTLY]`. */
static void expect(const char *expected)
{
    g_auto(Answer) answer = answer_find((const Profile *[]){profile}, 1, false);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < answer.causes->len; i++) {
        const Cause *cause = &g_array_index(answer.causes, Cause, i);
        g_string_append_printf(text, "%" PRIu64, cause->weight);
        if (cause->total != cause->weight)
            g_string_append_printf(text, "/%" PRIu64, cause->total);
        g_string_append_printf(text, " %s%s%s\n", cause->name, cause->mostly ? " > " : "",
                               cause->mostly ?: "");
    }
    cr_expect_str_eq(text->str, expected, "\n%s", text->str);
}

Test(causes, a_slow_method_has_its_libraries_time_and_its_controller_is_no_answer)
{
    add(TOMCAT
        "C:Api.get|C:Prices.match|C:java.util.regex.Pattern.compile|C:java.util.regex.Pattern.atom",
        300);
    add(TOMCAT "C:Api.get|C:Prices.match", 100);
    add(TOMCAT "C:Api.get", 5);
    add(TOMCAT "C:org.apache.Channel.write|C:sun.nio.ch.SocketDispatcher.write0|K:send", 595);
    expect("595 org.apache.Channel.write > sun.nio.ch.SocketDispatcher.write0\n"
           "400 Prices.match > java.util.regex.Pattern.compile\n");
}

Test(causes, the_controller_is_no_answer_at_any_share)
{
    add("C:Other.work", 1000);
    add("C:Api.get", 4);
    add("C:Api.get|C:Prices.match", 29);
    for (int weight = 30; weight < 200; weight++) {
        add("C:Api.get|C:Prices.match", 1);
        g_autofree char *expected = g_strdup_printf("1000 Other.work\n%d Prices.match\n", weight);
        expect(expected);
    }
}

Test(causes, small_helpers_add_up_in_their_caller)
{
    add_helpers("C:Main.main|C:Report.render", 20, 20);
    add("C:Main.main|C:Other.work", 600);
    expect("600 Other.work\n400 Report.render\n");
}

Test(causes, but_not_in_a_method_that_has_everything)
{
    add_helpers("C:Main.main", 20, 50);
    expect(
        "50 Helper.step0\n50 Helper.step1\n50 Helper.step10\n50 Helper.step11\n50 Helper.step12\n");
}

Test(causes, a_caller_shows_only_its_own_part_if_its_callee_has_more)
{
    add("C:Batch.run|C:Parser.parse", 350);
    add("C:Batch.run", 250);
    add("C:Other.work", 400);
    expect("400 Other.work\n350 Parser.parse\n250/600 Batch.run\n");
}

Test(causes, garbage_collection_is_a_cause_of_its_own)
{
    add(GC_THREAD, 810);
    add("C:Main.main|C:Cache.fill", 190);
    expect("810 [garbage collection]\n190 Cache.fill\n");
}

Test(causes, hidden_and_unnamed_frames_count_for_their_callers)
{
    add("C:Api.get|C:java.lang.invoke.LambdaForm$MH.invoke", 10);
    add("C:Api.get|C:Api$$Lambda.apply", 10);
    add("C:Api.get|C:Prices$$SpringCGLIB.quote", 10);
    add("C:Api.get|C:jdk.proxy.$Proxy.find|C:[unknown java]", 10);
    expect("40 Api.get\n");
}

Test(causes, a_filter_or_an_aspect_does_not_get_what_it_wraps)
{
    add("C:Auth.doFilter|C:Auth.next|C:org.apache.Chain.doFilter|C:org.apache.Json.write", 500);
    add("C:Api.get|C:org.springframework.Aop.invoke|C:Timing.around|C:org.aspectj.Point.proceed|C:"
        "org.hibernate.Tx.commit",
        300);
    add("C:Auth.doFilter|C:java.security.Signature.verify", 200);
    expect("500 org.apache.Json.write\n300 Api.get > org.springframework.Aop.invoke\n"
           "200/700 Auth.doFilter > java.security.Signature.verify\n");
}

Test(causes, a_stream_s_time_is_mostly_in_its_step)
{
    add("C:Shop.search|C:java.util.stream.ReferencePipeline.collect|C:java.util.ArrayList$"
        "ArrayListSpliterator.forEachRemaining|C:java.util.regex.Matcher.find|C:java.util.regex."
        "Matcher.search",
        10);
    expect("10 Shop.search > java.util.regex.Matcher.find\n");
}

Test(causes, recursion_counts_once)
{
    add("C:Tree.walk|C:Tree.walk|C:Tree.walk", 10);
    expect("10 Tree.walk\n");
}

Test(causes, the_application_s_largest_is_never_crowded_out)
{
    for (int i = 0; i < 6; i++) {
        g_autofree char *frames = g_strdup_printf("C:org.apache.Part%d.run", i);
        add(frames, 150);
    }
    add("C:Api.get", 100);
    expect("150 org.apache.Part0.run\n150 org.apache.Part1.run\n150 org.apache.Part2.run\n"
           "150 org.apache.Part3.run\n100 Api.get\n");
}

Test(causes, the_user_says_what_the_application_is)
{
    add("C:com.shop.Api.get|C:com.vendor.Client.call|C:org.h2.Query.run|C:org.h2.Sort.sort", 10);
    expect("10 com.vendor.Client.call > org.h2.Query.run\n");
    for (const char *const *prefix = (const char *[]){"com.shop", "com.shop.*", "com/shop/", NULL};
         *prefix; prefix++) {
        recording->application = (const char *[]){*prefix, NULL};
        expect("10 com.shop.Api.get > com.vendor.Client.call\n");
    }
    recording->application = (const char *[]){"com.shop", "org.h2", NULL};
    expect("10 org.h2.Sort.sort\n");
}

Test(causes, scripts_and_native_programs_have_theirs_too)
{
    add("P:serve /app/shop.py|P:get /usr/lib/python3/dist-packages/requests/api.py|N:recv", 60);
    add("N:main|N:compress|N:__memcpy_avx|K:page_fault", 40);
    expect("60 serve /app/shop.py > get /usr/lib/python3/dist-packages/requests/api.py\n"
           "40 compress > __memcpy_avx\n");
}

Test(causes, overloads_are_told_apart_by_as_little_as_it_takes)
{
    const char *const signatures[] = {"(I[[Ljava/lang/String;)V", "(Ljava/util/Date;)V",
                                      "(Ljava/sql/Date;)V", "()V", "()I"};
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
        FrameId frame = recording_intern_frame(
            recording, &(Frame){"A.f", LANGUAGE_JAVA, .signature = signatures[i]});
        profile_add_samples(profile, &(Sample){.frames = &frame, .frame_count = 1}, 50 - 10 * i);
    }
    expect("50 A.f(int, String[][])\n40 A.f(java.util.Date)\n30 A.f()\n30 A.f(java.sql.Date)\n");
}
