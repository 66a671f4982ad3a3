/* The sender's bookkeeping over a real store, with the responses made up here. */
#include "agent/push/sender.h"
#include "tests/unit/store_rig.h"

TestSuite(sender, .init = rig_set_up, .fini = rig_tear_down);

static void add_profile(Recording *window, const char *name, Event event, uint64_t count)
{
    Profile *profile =
        recording_add_profile(window, &(ProfileIdentity){.name = name}, measure_of(event));
    add_samples(window, profile, (Sample){.process = "java", .weight = 1 << 20},
                "N:start|2:Shop.main", count);
}

/* One life of the push process, in which the backend limits the series of `refused`. */
static void push(const char *format, EventSet refused)
{
    g_autoptr(StoreReader) reader = open_reader();
    g_auto(Sender) sender = {
        .store = reader, .format = wire_format_find(format), .counters = &counters};
    cr_assert(sender_start(&sender, "the backend", NULL));
    queue_find(&sender.queue, 1)->due_ns = 0;
    uint64_t wake_ns;
    for (const WireRequest *request; (request = sender_next_request(&sender, &wake_ns));) {
        bool is_refused = refused & EVENT_BIT(request->event);
        Response response = {request->body, is_refused ? ANSWER_SERIES_LIMIT : ANSWER_ACCEPTED,
                             .why = is_refused ? "too many series" : NULL};
        sender_handle_response(&sender, &response);
    }
    sender_count_queue(&sender);
}

static void expect_sent(uint64_t cpu, uint64_t alloc, uint64_t windows)
{
    cr_expect_eq(counters.samples[EVENT_CPU][SAMPLES_SENT], cpu);
    cr_expect_eq(counters.samples[EVENT_ALLOC][SAMPLES_SENT], alloc);
    cr_expect_eq(counters.push.sent_windows, windows);
    cr_expect_eq(counters.push.backlog_windows, 1 - windows);
}

static void check_events_are_sent_apart(const char *format)
{
    open_store();
    Recording *window = begin_window(1000);
    add_profile(window, "shop", EVENT_CPU, 1);
    add_profile(window, "shop", EVENT_ALLOC, 100);
    add_profile(window, "shop", EVENT_CPU, 2);
    add_profile(window, "billing", EVENT_CPU, 4);
    add_profile(window, "billing", EVENT_ALLOC, 200);
    write_window(window);

    push(format, EVENT_BIT(EVENT_ALLOC));
    expect_sent(7, 0, 0);
    push(format, 0);
    expect_sent(7, 300, 1);
}

Test(sender, a_refused_event_waits_through_a_restart_and_no_other_is_repeated_to_pyroscope)
{
    check_events_are_sent_apart("pyroscope");
}

Test(sender, a_refused_event_waits_through_a_restart_and_no_other_is_repeated_as_otlp)
{
    check_events_are_sent_apart("otlp");
}

#define MANY_SERIES 2000

/* One life of the push process, which is killed after that many responses. */
static void push_and_die(unsigned responses)
{
    g_autoptr(StoreReader) reader = open_reader();
    g_auto(Sender) sender = {.store = reader, .format = &OTLP_FORMAT, .counters = &counters};
    cr_assert(sender_start(&sender, "the backend", NULL));
    queue_find(&sender.queue, 1)->due_ns = 0;
    uint64_t wake_ns;
    for (const WireRequest *request;
         responses-- > 0 && (request = sender_next_request(&sender, &wake_ns));)
        sender_handle_response(&sender, &(Response){request->body, .answer = ANSWER_ACCEPTED});
    sender_count_queue(&sender);
}

Test(sender, each_of_many_series_is_sent_once_through_crashes)
{
    open_store();
    Recording *window = begin_window(1000);
    for (int i = 0; i < MANY_SERIES; i++) {
        g_autofree char *name = g_strdup_printf("job%d", i);
        add_profile(window, name, EVENT_CPU, 1);
    }
    write_window(window);
    push_and_die(3);
    push_and_die(MANY_SERIES / 2);
    expect_sent(3 + MANY_SERIES / 2, 0, 0);
    push_and_die(MANY_SERIES);
    expect_sent(MANY_SERIES, 0, 1);
}
