#include "agent/metrics/address.h"
#include "agent/metrics/exposition.h"
#include "base/clock.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>
#include <netdb.h>
#include <sys/mman.h>
#include <unistd.h>

Test(metrics, addresses_are_read_as_typed)
{
    static const char *const CASES[][3] = {
        {"127.0.0.1:9464", "127.0.0.1", "9464"}, {"0.0.0.0:1", "0.0.0.0", "1"},
        {"localhost:80", "127.0.0.1", "80"},     {"[::1]:65535", "::1", "65535"},
        {"[fd00::5]:80", "fd00::5", "80"},       {":9464", "::", "9464"},
        {"[10.0.0.7]:80", "10.0.0.7", "80"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Address address;
        char host[NI_MAXHOST];
        char port[NI_MAXSERV];
        cr_assert(address_parse(CASES[i][0], &address, NULL), "%s", CASES[i][0]);
        cr_assert_eq(getnameinfo(&address.any, sizeof address, host, sizeof host, port, sizeof port,
                                 NI_NUMERICHOST | NI_NUMERICSERV),
                     0);
        cr_expect_str_eq(host, CASES[i][1]);
        cr_expect_str_eq(port, CASES[i][2]);
    }
}

Test(metrics, a_wrong_address_is_refused_with_its_cause)
{
    static const char *const CASES[][2] = {
        {"9464", "localhost:9464 for this machine only, or :9464"},
        {"localhost", "1 to 65535"},
        {"localhost:", "1 to 65535"},
        {":0", "1 to 65535"},
        {":65536", "1 to 65535"},
        {":-1", "1 to 65535"},
        {":http", "1 to 65535"},
        {"[::1]", "1 to 65535"},
        {"127.0.0.1:80/metrics", "1 to 65535"},
        {"::1:80", "in brackets"},
        {"[::1:80", "in brackets"},
        {"[]:80", "in brackets"},
        {"[:80", "in brackets"},
        {"]:80", "in brackets"},
        {"[localhost]:80", "in brackets"},
        {"0:80", "not \"0\""},
        {"127.1:80", "not \"127.1\""},
        {"node-1:80", "not \"node-1\""},
        {"http://127.0.0.1:80", "not \"http://127.0.0.1\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Address address;
        g_autoptr(GError) error = NULL;
        cr_assert_not(address_parse(CASES[i][0], &address, &error), "%s", CASES[i][0]);
        cr_expect(strstr(error->message, CASES[i][1]), "%s", error->message);
    }
}

Test(metrics, every_counter_changes_the_page)
{
    Counters counters = {
        .push.is_enabled = true, .store.written_windows = 5, .collector.events = ALL_EVENTS};
    Usage usage = {0};
    g_autofree char *before = exposition_format(&counters, &usage);
    for (Counter *each = (Counter *)&counters; each < (Counter *)(&counters + 1); each++) {
        uint64_t old = *each;
        *each = old ? 0 : SECOND_NS;
        g_autofree char *after = exposition_format(&counters, &usage);
        cr_expect_str_neq(before, after, "counter %td is not shown", each - (Counter *)&counters);
        *each = old;
    }
}

static void add_to(Recording *window, Event event, const char *truncation, uint64_t count)
{
    Profile *profile =
        recording_add_profile(window, &(ProfileIdentity){.name = "shop"}, measure_of(event));
    add_samples(window, profile, (Sample){.weight = 4096, .truncation = truncation}, "N:f", count);
}

Test(metrics, the_plain_counts_of_samples_are_the_cpus_and_each_event_has_its_own)
{
    g_autoptr(Recording) window = recording_new();
    add_to(window, EVENT_CPU, NULL, 5);
    add_to(window, EVENT_CPU, "too deep", 2);
    add_to(window, EVENT_ALLOC, "too deep", 30);
    window->facts.losses[EVENT_ALLOC].by_cause[LOSS_COLLECTOR_BEHIND] = 9;
    Counters counters = {.collector.events = EVENT_BIT(EVENT_CPU) | EVENT_BIT(EVENT_ALLOC)};
    counters_add_window(&counters, window);
    g_autofree char *page = exposition_format(&counters, &(Usage){0});
    const char *const lines[] = {
        "\njprof_samples_total 7\n",
        "\njprof_truncated_samples_total 2\n",
        "\njprof_lost_samples_total{cause=\"collector_behind\"} 0\n",
        "\njprof_event_samples_total{event=\"cpu\"} 7\n",
        "\njprof_event_samples_total{event=\"alloc\"} 30\n",
        "\njprof_event_truncated_samples_total{event=\"alloc\"} 30\n",
        "\njprof_event_lost_samples_total{event=\"alloc\",cause=\"collector_behind\"} 9\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        cr_expect(strstr(page, lines[i]), "%s is not in\n%s", lines[i], page);
    cr_expect_null(strstr(page, "event=\"wall\""));
}

Test(metrics, unknown_usage_is_left_out)
{
    g_autofree char *page = exposition_format(&(Counters){0}, &(Usage){0});
    cr_expect_null(strstr(page, "cpu_seconds"));
    cr_expect_null(strstr(page, "open_fds"));
}

Test(metrics, only_missing_windows_are_a_stall)
{
    Counters counters = {.collector.window_ns = 2 * SECOND_NS};
    cr_expect_not(counters_show_stall(&counters), "it is starting");
    counters.collector.last_window_ns = clock_now_ns() - 6 * SECOND_NS;
    counters.store.is_failing = counters.push.errors = counters.push.backlog_windows = 1;
    cr_expect_not(counters_show_stall(&counters));
    counters.collector.last_window_ns = clock_now_ns() - 12 * SECOND_NS;
    cr_expect(counters_show_stall(&counters));
}

Test(metrics, the_servers_counters_cannot_be_made_writable)
{
    int fd = counters_create(NULL);
    const Counters *seen = counters_map_read_only(fd, NULL);
    counters_map(fd, NULL)->store.windows = 7;
    close(fd);
    cr_expect_eq(seen->store.windows, 7);
    cr_expect_neq(mprotect((void *)seen, sizeof *seen, PROT_READ | PROT_WRITE), 0);
}
