/* Files of other profilers, and bad ones. Each test changes a file of one sample of one frame. */

#include "format/pprof/format.h"
#include "tests/unit/pprof_files.h"

#include <criterion/criterion.h>

#define ROOM 200

static Pprof__Profile file = PPROF__PROFILE__INIT;
static Pprof__Facts facts = PPROF__FACTS__INIT;
static Pprof__ProfileFacts entry = PPROF__PROFILE_FACTS__INIT;
static Pprof__Mapping mapping = PPROF__MAPPING__INIT;
static Pprof__Location location = PPROF__LOCATION__INIT;
static Pprof__Function function = PPROF__FUNCTION__INIT;
static Pprof__Line line = PPROF__LINE__INIT;
static Pprof__Sample sample = PPROF__SAMPLE__INIT;
static Pprof__ValueType types[5];
static Pprof__ValueType period_type;

/* What the messages point to. */
static Pprof__ValueType *type_list[] = {types, types + 1, types + 2, types + 3, types + 4};
static Pprof__Mapping *mappings[] = {&mapping, &mapping};
static Pprof__Location *locations[] = {&location};
static Pprof__Function *functions[] = {&function};
static Pprof__ProfileFacts *entries[] = {&entry};
static Pprof__Line *lines[] = {&line, &line};
static uint64_t location_id = 7;
static int64_t values[G_N_ELEMENTS(types)];
static char *strings[ROOM];

/* The values of each sample, all of which are otherwise `sample`. */
static GStrv rows;

static int64_t text(const char *string)
{
    strings[file.n_strings] = (char *)g_intern_string(string);
    return (int64_t)file.n_strings++;
}

static Pprof__ValueType parse_type(const char *type_and_unit)
{
    const char *slash = strrchr(type_and_unit, '/');
    g_autofree char *name = g_strndup(type_and_unit, slash - type_and_unit);
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type = text(name);
    type.unit = text(slash + 1);
    return type;
}

/* As in ("samples/count cpu/seconds", "1 10,2 20"). */
static void set_values(const char *sample_types, const char *samples)
{
    g_auto(GStrv) names = g_strsplit(sample_types, " ", -1);
    file.n_sample_types = sample.n_values = g_strv_length(names);
    for (size_t i = 0; names[i]; i++)
        types[i] = parse_type(names[i]);
    g_strfreev(rows);
    rows = g_strsplit(samples, ",", -1);
}

static void set_period(const char *type, int64_t period)
{
    period_type = parse_type(type);
    file.period_type = &period_type;
    file.period = period;
}

static void set_up(void)
{
    file.strings = strings;
    text("");
    file.sample_types = type_list;
    file.mappings = mappings;
    file.locations = locations;
    file.functions = functions;
    file.n_mappings = file.n_locations = file.n_functions = 1;
    location.lines = lines;
    location.n_lines = 1;
    location.id = location_id;
    location.mapping_id = mapping.id = UINT64_MAX;
    line.function_id = function.id = 5;
    function.name = text("main");
    sample.location_ids = &location_id;
    sample.n_location_ids = 1;
    sample.values = values;
    facts.version = PPROF_VERSION;
    facts.profiles = entries;
    facts.n_profiles = 1;
    set_values("samples/count", "1");
}

TestSuite(pprof_reader, .init = set_up);

static void append_packed(GByteArray *bytes, const ProtobufCMessage *message)
{
    guint used = bytes->len;
    g_byte_array_set_size(bytes, used + protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, bytes->data + used);
}

static Recording *read_file(GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    append_packed(bytes, &file.base);
    for (char **row = rows; *row; row++) {
        char *at = *row;
        for (size_t i = 0; *at; i++)
            values[i] = g_ascii_strtoll(at, &at, 10);
        g_autoptr(GByteArray) packed = g_byte_array_new();
        append_packed(packed, &sample.base);
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.samples = &(ProtobufCBinaryData){packed->len, packed->data};
        part.n_samples = 1;
        append_packed(bytes, &part.base);
    }
    return pprof_read(bytes->data, bytes->len, error);
}

static Recording *read_good_file(void)
{
    g_autoptr(GError) error = NULL;
    Recording *recording = read_file(&error);
    cr_assert(recording, "%s", error->message);
    return recording;
}

static void expect_total(uint64_t samples, unsigned hz)
{
    g_autoptr(Recording) recording = read_good_file();
    uint64_t found = recording->totals[EVENT_CPU].count;
    unsigned found_hz = recording->facts.frequency_hz;
    cr_expect(found == samples && found_hz == hz, "%" PRIu64 " at %u Hz, not %" PRIu64 " at %u Hz",
              found, found_hz, samples, hz);
}

static void expect_sample(const char *expected)
{
    g_autoptr(Recording) recording = read_good_file();
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    const Profile *profile = g_ptr_array_index(profiles, 0);
    g_autofree char *found = describe_sample(profile, profile_sample(profile, 0));
    cr_expect_str_eq(found, expected, "%s\nis not\n%s", found, expected);
}

static void expect_error(const char *part)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = read_file(&error);
    cr_assert(!recording, "read in spite of: %s", part);
    cr_expect(strstr(error->message, part), "%s\nlacks\n%s", error->message, part);
}

Test(pprof_reader, counts_are_taken_where_each_is_worth_the_same)
{
    set_values("cpu/count", "2,3");
    expect_total(5, 0);
    set_values("cycles:u_sample/count cycles:u_event/count", "2 99999,3 12345");
    expect_total(5, 0);
    set_values("cpu-clock_sample/count cpu-clock_event/count", "2 500000,3 750000");
    expect_total(5, 4000);
    set_values("samples/count cpu/nanoseconds", "1 10101010,99 1000000000");
    expect_total(100, 99);
    set_period("cpu/microseconds", 10000);
    set_values("samples/count", "2,3");
    expect_total(5, 100);
}

Test(pprof_reader, otherwise_cpu_time_is_divided_into_samples)
{
    set_values("cpu/milliseconds", "20,30");
    expect_total(5, 100);
    set_values("cpu/seconds", "6,9");
    expect_total(15, 1);
    set_values("cpu/nanoseconds", "1234567,7654321");
    expect_total(8889, 1000000);
    set_values("samples/count cpu/nanoseconds", "1 10000000,1 4000000");
    expect_total(7, 500);
    set_period("cpu/nanoseconds", 10101010);
    set_values("cpu/nanoseconds", "20202020,40404040");
    expect_total(6, 99);
    set_values("sample/count wall-time/nanoseconds cpu-time/nanoseconds", "1 9 10101010,8 9 0");
    expect_total(1, 99);
}

Test(pprof_reader, counts_that_are_called_nanoseconds_are_not_rounded_away)
{
    set_values("cpu/nanoseconds", "1,1,3");
    expect_total(5, 0);
}

/* As "EVENT COUNT WEIGHT UNIT" for each event. */
static void expect_events(const char *expected)
{
    g_autoptr(Recording) recording = read_good_file();
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = profiles->pdata[i];
        Measure measure = profile->measure;
        g_string_append_printf(found, "%s%s %" PRIu64 " %" PRIu64 " %s", i ? ", " : "",
                               EVENTS[measure.event].name, profile->totals.count,
                               profile->totals.weight, UNIT_NAMES[measure.unit]);
    }
    cr_expect_str_eq(found->str, expected, "%s\nis not\n%s", found->str, expected);
}

Test(pprof_reader, other_events_have_their_own_units)
{
    set_values("alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes",
               "2 64 1 32,1 4096 0 0");
    expect_events("alloc 3 4160 bytes");
    set_values("contentions/count delay/nanoseconds", "3 5000000,1 2000");
    expect_events("lock 4 5002 microseconds");
    set_values("samples/count wall/milliseconds", "2 40");
    expect_events("wall 2 40000 microseconds");
    set_values("locks/nanoseconds", "5000,7000");
    expect_events("lock 2 12 microseconds");
    set_values("sample/count wall-time/nanoseconds cpu-time/nanoseconds",
               "1 9000 10101010,8 9000 0");
    expect_events("cpu 1 1 samples, wall 9 18 microseconds");
    set_values("samples/count time/nanoseconds", "2 20000000");
    set_period("wallclock/nanoseconds", 10000000);
    expect_events("wall 2 20000 microseconds");
}

Test(pprof_reader, a_count_is_never_taken_for_bytes_or_time)
{
    set_values("allocations/count", "2,3");
    expect_events("alloc 5 5 samples");
    set_values("locks/count", "2,3");
    expect_events("lock 5 5 samples");
    set_values("samples/count", "4");
    set_period("wall/nanoseconds", 1000);
    expect_events("wall 4 4 samples");
}

Test(pprof_reader, short_waits_are_not_rounded_away)
{
    set_values("contentions/count delay/nanoseconds", "1 400,1 400,1 400,1 400,1 400");
    expect_events("lock 5 2 microseconds");
    set_values("contentions/count delay/nanoseconds", "1 600,1 600,1 600,1 600,1 600");
    expect_events("lock 5 3 microseconds");
}

Test(pprof_reader, what_is_no_known_event_is_refused_by_name)
{
    set_values("inuse_objects/count inuse_space/bytes", "1 1");
    expect_error(
        "locks or allocations: its sample types are [inuse_objects/count, inuse_space/bytes]");
    set_values("goroutine/count", "1");
    expect_error("[goroutine/count]");
    set_values("cache-misses_sample/count cache-misses_event/count", "1 1");
    expect_error("[cache-misses_sample/count, ");
    set_values("\033[2J/count", "1");
    expect_error("[\\033[2J/count]");
    set_values("samples/count", "1");
    set_period("gpu/nanoseconds", 1000);
    expect_error("[samples/count by gpu/nanoseconds]");
}

Test(pprof_reader, values_out_of_range_are_refused)
{
    set_values("samples/count", "1,-1");
    expect_error("sample 2: its value is negative");
    set_values("samples/count", "9007199254740992");
    expect_total(MAX_SAMPLE_COUNT, 0);
    set_values("samples/count", "9007199254740992,1");
    expect_error("sample 2: the samples add up to more than");
    set_values("cpu/seconds", "9007199254740992");
    expect_error("sample 1: its time is out of range");
    set_values("alloc_space/bytes", "9007199254740992,1");
    expect_error("sample 2: the samples add up to more than");
    set_values("delay/nanoseconds", "1,-1");
    expect_error("sample 2: its value is negative");
    sample.n_values = 2;
    expect_error("sample 1: it has 2 values for 1 sample types");
}

Test(pprof_reader, java_is_known_by_its_name_unless_a_file_says_otherwise)
{
    function.name = text("java/util/HashMap.get");
    line.number = 564;
    expect_sample("|J:java.util.HashMap.get:564");
    location.n_lines = 2;
    expect_sample("|J:java.util.HashMap.get:564|I:java.util.HashMap.get:564");

    line.number = -1;
    function.name = text("shop.Cart.add");
    function.source_file = text("cart.go");
    expect_sample("|N:shop.Cart.add file='cart.go'|N:shop.Cart.add file='cart.go'");
    location.n_lines = 1;
    function.source_file = 0;
    mapping.file = text("/bin/shop");
    expect_sample("|N:shop.Cart.add binary='/bin/shop'");
    mapping.file = text("/tmp/perf-12.map");
    expect_sample("|J:shop.Cart.add binary='/tmp/perf-12.map'");

    location.mapping_id = 0;
    function.name = text("a.b");
    expect_sample("|N:a.b");
    function.source_file = text("a.kt");
    expect_sample("|J:a.b file='a.kt'");
}

Test(pprof_reader, async_profilers_converter_ends_stacks_in_a_class)
{
    function.name = text("shop.Cart");
    set_values("allocations/bytes", "64");
    expect_sample("|N:shop.Cart");
    mapping.file = text("async-profiler");
    expect_sample(" class='shop.Cart'|O:shop.Cart");
    set_values("locks/count", "2");
    expect_sample(" state='lock' class='shop.Cart'|O:[lock shop.Cart]");
}

Test(pprof_reader, the_kernel_is_known_by_a_mapping_or_a_suffix)
{
    function.name = text("vfs_read_[k]");
    expect_sample("|K:vfs_read");
    function.name = 0;
    function.system_name = text("vfs_read");
    mapping.file = text("[kernel.kallsyms]_text");
    expect_sample("|K:vfs_read binary='[kernel.kallsyms]_text'");
    mapping.file = text("/lib/ext4.ko.zst");
    expect_sample("|K:vfs_read binary='/lib/ext4.ko.zst'");
}

Test(pprof_reader, a_location_without_a_name_is_called_by_its_place_in_the_file)
{
    location.n_lines = 0;
    expect_sample("|N:[unknown]");
    location.address = 0x7f0000000a30;
    expect_sample("|N:0x7f0000000a30");
    mapping.file = text("/lib/libz.so.1");
    mapping.build_id = text("ab12");
    mapping.start = 0x7f0000000000;
    mapping.file_offset = 0x5000;
    expect_sample("|N:libz.so.1+0x5a30 binary='/lib/libz.so.1' id='ab12'");
}

Test(pprof_reader, threads_and_truncation_are_understood)
{
    Pprof__Label label = PPROF__LABEL__INIT;
    label.key = text("thread");
    label.text = text("[main tid=12]");
    sample.labels = (Pprof__Label *[]){&label};
    sample.n_labels = 1;
    function.name = text("[truncated]");
    expect_sample(" thread='main tid=12' truncated='not given in the pprof file'");
}

Test(pprof_reader, a_reference_to_nothing_is_refused_with_its_place)
{
    function.name = ROOM;
    expect_error("sample 1: location 7: there is no string 200");
    line.function_id = 6;
    expect_error("sample 1: location 7: there is no function 6");
    location.mapping_id = 2;
    expect_error("sample 1: location 7: there is no mapping 2");
    location_id = 8;
    expect_error("sample 1: there is no location 8");
    types[0].unit = -1;
    expect_error("there is no string -1");
    function.id = 0;
    expect_error("a function has the id 0");
    file.n_mappings = 2;
    expect_error("a mapping has the id 18446744073709551615");
}

Test(pprof_reader, our_additions_are_checked)
{
    file.facts = &facts;
    sample.time_steps_ns = (uint64_t[]){5, 5};
    sample.n_time_steps_ns = 1;
    expect_sample(" ns=5|N:main");
    sample.n_time_steps_ns = 2;
    expect_error("sample 1: its times do not agree with its count");
    sample.n_time_steps_ns = 1;
    sample.tid_steps = (int32_t[]){3, 4};
    sample.n_tid_steps = 2;
    expect_error("sample 1: its times do not agree with its count, weight or threads");
    entry.event = "alloc";
    entry.unit = "bytes";
    expect_error("the unit of profile 0 is not that of its sample type");
    entry.unit = "samples";
    expect_error("sample 1: there is no profile 0 of cpu");
    entry.unit = "joules";
    expect_error("it has an event or a unit that is not known");
    entry.event = "";
    sample.profile_index = 1;
    expect_error("sample 1: there is no profile 1");
    entry.limit_cores = g_ascii_strtod("nan", NULL);
    expect_error("a number that describes the recording is out of range");
    facts.version = PPROF_VERSION + 1;
    expect_error("it has version 4 of");
}

static void *repeat(void *pointer, size_t count)
{
    void **copies = g_new(void *, count);
    for (size_t i = 0; i < count; i++)
        copies[i] = pointer;
    return copies;
}

Test(pprof_reader, a_small_file_that_stands_for_too_much_is_refused)
{
    g_autofree Pprof__Line **many_lines = repeat(&line, 70000);
    location.lines = many_lines;
    location.n_lines = 70000;
    expect_error("sample 1: its stack is deeper than 65536 frames");

    location.n_lines = 60000;
    g_autofree uint64_t *steps = g_new0(uint64_t, 40000);
    sample.time_steps_ns = steps;
    sample.n_time_steps_ns = 40000;
    expect_error("or 2000000000 frames in all of them");

    sample.n_time_steps_ns = 0;
    location.n_lines = 1;
    Pprof__Label label = PPROF__LABEL__INIT;
    g_autofree char *long_text = g_strnfill(1 << 20, 'x');
    label.text = text(long_text);
    g_autofree Pprof__Label **labels = repeat(&label, 3000);
    sample.labels = labels;
    sample.n_labels = 3000;
    expect_error("sample 1: the names and labels in use add up to more than 2 GiB");

    g_autofree Pprof__ProfileFacts **many_entries = repeat(&entry, PPROF_MAX_PROFILES + 1);
    facts.profiles = many_entries;
    facts.n_profiles = PPROF_MAX_PROFILES + 1;
    file.facts = &facts;
    expect_error("it holds more than 200000 profiles");
}
