#include "format/dump/writers.h"

#include <criterion/criterion.h>
#include <jansson.h>

#define HOSTILE "a\"\n\tat Fake.frame(\033[2J\xff\u2028%s"
#define CLEANED "a\"??at Fake.frame(?[2J\ufffd?%s"

static Recording *recording;
static ThreadDump *dump;
static DumpedJvm *jvm;

static void set_up(void)
{
    g_setenv("TZ", "UTC", true);
    recording = recording_new();
    dump = thread_dump_new(recording);
    jvm = thread_dump_add_jvm(dump);
    jvm->pid = 4242;
    jvm->profile = "shop/checkout/server";
    jvm->version = "17.0.15";
    jvm->title = "OpenJDK 64-Bit Server VM (17.0.15+6)";
}

static char *written_by(void (*write_dump)(const ThreadDump *, FILE *))
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    write_dump(dump, out);
    fclose(out);
    return text;
}

static void tear_down(void)
{
    thread_dump_free(dump);
    recording_free(recording);
}

TestSuite(thread_dump, .init = set_up, .fini = tear_down);

static DumpedThread *add_thread(const char *name, const char *java_state, const char *detail)
{
    DumpedThread *thread = dumped_jvm_add_thread(jvm);
    thread->id = jvm->threads->len;
    thread->own_tid = 25 + thread->id;
    thread->tid = 4242 + thread->id;
    thread->address = 0x7000 + thread->id;
    thread->priority = 5;
    thread->name = thread_dump_text(dump, name);
    thread->java_state = java_state;
    thread->java_detail = detail;
    return thread;
}

static void add_callee(DumpedThread *thread, Frame frame)
{
    frame.language = LANGUAGE_JAVA;
    FrameId id = recording_intern_frame(recording, &frame);
    g_array_append_val(thread->frames, id);
}

static void block(DumpedThread *waiter, DumpedObject lock, DumpedThread *owner)
{
    waiter->state = STATE_LOCK;
    waiter->wait = lock.is_synchronizer ? DUMPED_WAIT_PARK : DUMPED_WAIT_ENTER;
    waiter->awaited = lock;
    waiter->owner = owner;
    g_array_append_val(owner->held, lock);
}

static void take_cycles_for_deadlocks(void)
{
    g_ptr_array_unref(jvm->deadlocks);
    jvm->deadlocks = dumped_jvm_find_cycles(jvm);
}

static void add_deadlock(void)
{
    DumpedThread *pay = add_thread("pay", "BLOCKED", "on object monitor");
    add_callee(pay, (Frame){.name = "shop.Api$$Lambda.run"});
    add_callee(pay, (Frame){.name = "shop.Api.pay", .source_file = "shop/Api.java", .line = 41});
    DumpedThread *audit = add_thread("audit", "WAITING", "parking");
    audit->is_daemon = true;
    audit->stack_pointer = 0x12345;
    add_callee(audit, (Frame){.name = "Audit.run", .source_file = "Audit.java"});
    add_callee(audit,
               (Frame){.name = "Unsafe.park", .source_file = "U.java", .is_native_method = true});
    block(pay, (DumpedObject){0xa0, "shop.Ledger", .monitor = 0xb0}, audit);
    block(audit, (DumpedObject){0xc0, "Sync", .is_synchronizer = true}, pay);
    take_cycles_for_deadlocks();
}

#define PAY_STACK                                                                                  \
    "\tat shop.Api.pay(Api.java:41)\n"                                                             \
    "\t- waiting to lock <0x00000000000000a0> (a shop.Ledger)\n"                                   \
    "\t- owned by \"audit\"\n"                                                                     \
    "\tat shop.Api$$Lambda.run(Unknown Source)\n"
#define AUDIT_STACK                                                                                \
    "\tat Unsafe.park(Native Method)\n"                                                            \
    "\t- parking to wait for  <0x00000000000000c0> (a Sync)\n"                                     \
    "\t- owned by \"pay\"\n"                                                                       \
    "\tat Audit.run(Audit.java)\n"                                                                 \
    "\t- locked <0x00000000000000a0> (a shop.Ledger)\n"

Test(thread_dump, text_has_the_layout_of_jstack)
{
    add_deadlock();
    g_autofree char *text = written_by(thread_dump_write_text);
    cr_assert_str_eq(
        text,
        "4242: shop/checkout/server\n"
        "1970-01-01 00:00:00\n"
        "Full thread dump OpenJDK 64-Bit Server VM (17.0.15+6):\n\n"
        "\"pay\" #1 prio=5 os_prio=0 tid=0x0000000000007001 nid=0x1a waiting for monitor entry "
        "[0x0000000000000000]\n"
        "   java.lang.Thread.State: BLOCKED (on object monitor)\n" PAY_STACK "\n"
        "   Locked ownable synchronizers:\n"
        "\t- <0x00000000000000c0> (a Sync)\n\n"
        "\"audit\" #2 daemon prio=5 os_prio=0 tid=0x0000000000007002 nid=0x1b waiting on condition "
        "[0x0000000000012000]\n"
        "   java.lang.Thread.State: WAITING (parking)\n" AUDIT_STACK "\n\n"
        "Found one Java-level deadlock:\n"
        "=============================\n"
        "\"pay\":\n"
        "  waiting to lock monitor 0x00000000000000b0 (object 0x00000000000000a0, a shop.Ledger),\n"
        "  which is held by \"audit\"\n\n"
        "\"audit\":\n"
        "  waiting for ownable synchronizer 0x00000000000000c0, (a Sync),\n"
        "  which is held by \"pay\"\n\n"
        "Java stack information for the threads listed above:\n"
        "===================================================\n"
        "\"pay\":\n" PAY_STACK "\"audit\":\n" AUDIT_STACK "\n"
        "Found 1 deadlock.\n\n");
}

static json_t *written_json(void)
{
    g_autofree char *text = written_by(thread_dump_write_json);
    for (const char *at = text; *at; at++)
        cr_assert(g_ascii_isprint(*at) || *at == '\n');
    json_t *json = json_loads(text, 0, NULL);
    cr_assert_not_null(json, "%s", text);
    return json;
}

static json_t *first_thread_in(const json_t *json)
{
    const json_t *process = json_array_get(json_object_get(json, "processes"), 0);
    return json_array_get(json_object_get(process, "threads"), 0);
}

static void assert_json(const json_t *json, const char *with_single_quotes)
{
    g_autofree char *text = g_strdelimit(json_dumps(json, JSON_COMPACT), "\"", '\'');
    cr_assert_str_eq(text, with_single_quotes);
}

Test(thread_dump, json_has_frames_from_the_root_and_owners_by_name)
{
    add_deadlock();
    json_auto_t *json = written_json();
    assert_json(json, "{'format':1,'processes':[{'pid':4242,'profile':'shop/checkout/server',"
                      "'version':'17.0.15','has_virtual_threads':false,'threads':["
                      "{'tid':4243,'name':'pay','state':'lock','java_state':'BLOCKED',"
                      "'virtual_thread':null,"
                      "'lock':{'class':'shop.Ledger','owner':'audit','owner_tid':4244},"
                      "'frames':['shop.Api$$Lambda.run','shop.Api.pay:41'],'truncated':null},"
                      "{'tid':4244,'name':'audit','state':'lock','java_state':'WAITING',"
                      "'virtual_thread':null,"
                      "'lock':{'class':'Sync','owner':'pay','owner_tid':4243},"
                      "'frames':['Audit.run','Unsafe.park'],'truncated':null}],"
                      "'deadlocks':[['pay','audit']]}]}");
}

Test(thread_dump, what_is_not_known_is_left_out)
{
    DumpedThread *thread = add_thread("cut", NULL, NULL);
    thread->state = STATE_LOCK;
    thread->wait = DUMPED_WAIT_ENTER;
    thread->truncation = "too deep";
    g_autofree char *text = written_by(thread_dump_write_text);
    cr_assert(g_str_has_suffix(text, "\n\"cut\" os_prio=0 tid=0x0000000000007001 nid=0x1a unknown "
                                     "state [0x0000000000000000]\n"
                                     "\t- waiting to lock <no object reference available>\n"
                                     "\t... (truncated: too deep)\n\n"),
              "%s", text);
    json_auto_t *json = written_json();
    assert_json(first_thread_in(json),
                "{'tid':4243,'name':'cut','state':'lock','java_state':null,'virtual_thread':null,"
                "'lock':{'class':null,'owner':null,'owner_tid':null},'frames':[],"
                "'truncated':'too deep'}");
}

Test(thread_dump, a_condition_is_no_lock)
{
    DumpedThread *thread = add_thread("waiter", "WAITING", "parking");
    thread->state = STATE_WAIT;
    thread->wait = DUMPED_WAIT_PARK;
    thread->awaited = (DumpedObject){.address = 0xa0, .class_name = "Condition"};
    json_auto_t *json = written_json();
    cr_assert(json_is_null(json_object_get(first_thread_in(json), "lock")));
}

static guint count(const char *text, const char *part)
{
    g_auto(GStrv) pieces = g_strsplit(text, part, -1);
    return g_strv_length(pieces) - 1;
}

Test(thread_dump, hostile_names_stay_text)
{
    const char *name = jvm->profile = jvm->title = jvm->version = thread_dump_text(dump, HOSTILE);
    DumpedThread *threads[] = {add_thread(HOSTILE, "BLOCKED", NULL),
                               add_thread(HOSTILE, "BLOCKED", NULL)};
    add_callee(threads[0], (Frame){.name = HOSTILE, .source_file = HOSTILE, .line = 1});
    for (int i = 0; i < 2; i++)
        block(threads[i], (DumpedObject){1, name, .is_synchronizer = i}, threads[1 - i]);
    take_cycles_for_deadlocks();

    g_autofree char *text = written_by(thread_dump_write_text);
    cr_assert(g_utf8_validate(text, -1, NULL));
    cr_assert_gt(count(text, "Fake"), 20);
    cr_assert_eq(count(text, CLEANED), count(text, "Fake"));
    json_auto_t *json = written_json();
    cr_assert_str_eq(json_string_value(json_object_get(first_thread_in(json), "name")), name);
}

Test(thread_dump, only_those_in_a_cycle_are_in_a_deadlock)
{
    /* 0 waits behind the cycle of 1, 2 and 3, and 4 behind 0. 5 waits for itself. */
    static const guint OWNERS[] = {1, 2, 3, 1, 0, 5, 7, 6};
    for (guint i = 0; i < G_N_ELEMENTS(OWNERS); i++)
        add_thread((char[]){(char)('0' + i), '\0'}, "BLOCKED", NULL);
    for (guint i = 0; i < G_N_ELEMENTS(OWNERS); i++)
        block(jvm->threads->pdata[i], (DumpedObject){0}, jvm->threads->pdata[OWNERS[i]]);
    take_cycles_for_deadlocks();

    json_auto_t *json = written_json();
    assert_json(json_object_get(json_array_get(json_object_get(json, "processes"), 0), "deadlocks"),
                "[['1','2','3'],['6','7']]");
    g_autofree char *text = written_by(thread_dump_write_text);
    cr_assert(g_str_has_suffix(text, "\nFound 2 deadlocks.\n\n"));
}
