#include "cli/options.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>

static bool parse(Options *options, const char *arguments, GError **error)
{
    static char **argv; /* the options point into it */
    g_clear_pointer(&argv, g_strfreev);
    g_autofree char *line = g_strconcat("jprof-bpf ", arguments, NULL);
    cr_assert(g_shell_parse_argv(line, NULL, &argv, NULL));
    return options_parse(options, argv, error);
}

static void assert_refused(const char *arguments, const char *expected)
{
    g_auto(Options) options = {0};
    g_autoptr(GError) error = NULL;
    cr_assert_not(parse(&options, arguments, &error), "%s", arguments);
    cr_assert(g_regex_match_simple(expected, error->message, 0, 0), "%s: %s", arguments,
              error->message);
}

Test(options, defaults)
{
    g_auto(Options) options = {0};
    cr_assert(parse(&options, "--all", NULL));
    cr_assert_eq(options.collector.frequency_hz, 99);
    cr_assert_eq(options.collector.helper_mode, HELPER_MODE_AUTO);
    cr_assert_eq(options.duration_seconds, 0);
    cr_assert(options.collector.events == EVENT_BIT(EVENT_CPU) && !options.events);
    cr_assert(g_regex_match_simple("^jprof-\\d{8}-\\d{6}$", options.output, 0, 0));
}

Test(options, selectors_may_be_repeated)
{
    g_auto(Options) options = {0};
    cr_assert(parse(&options, "-p 7 --pid=8 --cgroup /a --cgroup /b", NULL));
    cr_assert_eq(options.collector.targets.pids->len, 2);
    cr_assert_eq(g_array_index(options.collector.targets.pids, pid_t, 1), 8);
    cr_assert_str_eq(options.collector.targets.cgroups[1], "/b");
}

Test(options, names_are_kept_as_typed)
{
    g_auto(Options) options = {0};
    cr_assert(parse(&options,
                    "--pod 'shop/a*' --pod=b=c -n x -ny -n=z --container '[a,b]' "
                    "--exclude '*/proxy' --host-root /host",
                    NULL));
    const Targets *targets = &options.collector.targets;
    cr_assert(
        g_strv_equal((const char **)targets->names.pods, (const char *[]){"shop/a*", "b=c", NULL}));
    cr_assert(g_strv_equal((const char **)targets->names.namespaces,
                           (const char *[]){"x", "y", "z", NULL}));
    cr_assert_str_eq(targets->names.containers[0], "[a,b]");
    cr_assert_str_eq(targets->names.excludes[0], "*/proxy");
    cr_assert_str_eq(targets->host_root, "/host");
}

Test(options, files_stand_anywhere_among_the_options)
{
    g_auto(Options) options = {0};
    cr_assert(parse(&options, "render a --threads - -o out b -- -c --lines", NULL));
    cr_assert(g_strv_equal((const char **)options.files,
                           (const char *[]){"a", "-", "b", "-c", "--lines", NULL}));
    cr_assert(options.report.threads && !options.report.lines);
    cr_assert_str_eq(options.output, "out");
}

Test(options, render_and_diff_need_their_files)
{
    assert_refused("render -o out", "say what to read");
    assert_refused("render a ''", "a file name is empty");
    assert_refused("render a -o -", "cannot be stdout");
    assert_refused("--all -o -", "cannot be stdout");
    assert_refused("query --store s -o -", "cannot be stdout");
    assert_refused("--format jfr -o - -- true", "cannot be stdout with -- COMMAND");
    assert_refused("render a --format svg", "report, pprof or jfr");
    assert_refused("render a --all", "--all is only for recording, list, threads, agent and query");
    assert_refused("diff a -o out", "two files or report folders, BEFORE and AFTER, not 1$");
    assert_refused("diff a b c", "not 3; to compare several");
    assert_refused("diff - -", "stdin can be read only once");
    g_auto(Options) options = {0};
    cr_assert(parse(&options, "diff a b", NULL));
    cr_assert(g_str_has_suffix(options.output, ".html"));
}

Test(options, list_and_doctor_need_no_target)
{
    g_auto(Options) list = {0};
    cr_assert(parse(&list, "list --exclude x --helper never", NULL));
    cr_assert(list.command == COMMAND_LIST && !list.json);
    cr_assert_eq(list.collector.helper_mode, HELPER_MODE_NEVER);

    g_auto(Options) doctor = {0};
    cr_assert(parse(&doctor, "doctor --json --assume-fixed-kernel --btf types", NULL));
    cr_assert_str_eq(doctor.collector.btf_path, "types");
    cr_assert(doctor.command == COMMAND_DOCTOR && doctor.json && doctor.assume_fixed_kernel);
}

Test(options, threads_needs_a_target_and_loads_no_helper)
{
    g_auto(Options) options = {0};
    cr_assert(parse(&options, "threads --pod shop/checkout --json", NULL));
    cr_assert(options.command == COMMAND_THREADS && options.json);
    cr_assert_eq(options.collector.helper_mode, HELPER_MODE_NEVER);
    assert_refused("threads", "say whose threads to dump");
    assert_refused("threads 4242", "did you mean --pid 4242");
    assert_refused("threads --all --helper always", "--helper is only for");
}

Test(options, all_after_the_dashes_is_the_programs)
{
    g_auto(Options) options = {0};
    cr_assert(parse(&options, "-F999 -- list --help '' -- -d", NULL));
    cr_assert(options.command == COMMAND_RECORD && !options.show_help);
    cr_assert_eq(options.collector.frequency_hz, 999);
    cr_assert(g_strv_equal((const char **)options.program,
                           (const char *[]){"list", "--help", "", "--", "-d", NULL}));
}

Test(options, no_value_may_be_empty_or_missing)
{
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const char *const endings[][2] = {{" ''", "is empty"},
                                          {"=", "is empty"},
                                          {"", "needs a value"},
                                          {" --all", "needs a value"},
                                          {" -- sh", "needs a value"}};
        for (size_t i = 0; option_syntax[id].value && i < G_N_ELEMENTS(endings); i++) {
            CommandId first = g_bit_nth_lsf(option_syntax[id].commands, -1);
            g_autofree char *line = g_strconcat(command_syntax[first].name ?: "--all", " ",
                                                option_syntax[id].name, endings[i][0], NULL);
            assert_refused(line, endings[i][1]);
        }
    }
}

Test(options, durations_have_units)
{
    const struct {
        const char *arguments;
        double seconds;
    } cases[] = {{"--all -d 60", 60},
                 {"--all -d 90s", 90},
                 {"--all -d 5m", 300},
                 {"--all -d 1h", 3600},
                 {"--all -d 0.5", 0.5}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Options) options = {0};
        cr_assert(parse(&options, cases[i].arguments, NULL));
        cr_assert_eq(options.duration_seconds, cases[i].seconds);
    }
}

Test(options, a_mistake_is_named)
{
    const char *cases[][2] = {
        {"-d 5", "--all"},
        {"--all -d 5ms", "--duration"},
        {"--all -d 0", "--duration"},
        {"--all -d -1", "--duration"},
        {"--all -d 0x10", "--duration"},
        {"--all -d nan", "--duration"},
        {"--all -d 9999h", "--duration"},
        {"--all -F 0", "--frequency"},
        {"--all -F 99Hz", "--frequency"},
        {"--all --helper sometimes", "not \"sometimes\"$"},
        {"-hx", "unknown option \"-hx\""},
        {"--all=yes", "--all takes no value"},
        {"--exclude x", "add --all"},
        {"--json --all", "--json is only for list, threads, doctor, summary and diff"},
        {"list -d 5", "--duration is only for recording"},
        {"--pod a/b/c", "add --container"},
        {"--pod /b", "NAMESPACE/NAME"},
        {"--pod a/", "NAMESPACE/NAME"},
        {"--", "needs a program"},
        {"-- ''", "needs a program"},
        {"-- -d 5 sh", "before the --"},
        {"-p 7 -- sh", "--pid cannot go with"},
        {"list -- sh", "list runs no program"},
        {"doctor x", "unexpected argument \"x\"$"},
        {"--xyzzy", "unknown option \"--xyzzy\"$"},
        {"--cpu", "unknown option \"--cpu\"$"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

Test(options, what_was_meant_is_suggested)
{
    const char *cases[][2] = {
        {"lsit", "mean list"},
        {"docter", "mean doctor"},
        {"help", "mean --help"},
        {"record --all", "only the options"},
        {"--list", "mean jprof-bpf list"},
        {"--host-root / list", "command comes first"},
        {"--all --thread", "mean --threads"},
        {"--pdo x", "mean --pod"},
        {"--name x", "mean --namespace"},
        {"--Duration=5", "mean --duration"},
        {"list --jsno", "mean --json"},
        {"--all -f 99", "mean --frequency"},
        {"--all -output", "mean --output"},
        {"-namespace=shop", "mean --namespace"},
        {"\u2013all", "--all with plain dashes"},
        {"--all --helper nevre", "mean never"},
        {"4242", "mean --pid 4242"},
        {"--pid 12,13", "repeat it"},
        {"--pid 12 13", "repeat --pid"},
        {"-n a,b", "repeat it"},
        {"-n shop billing", "repeat --namespace"},
        {"-n shop/checkout", "mean --pod"},
        {"--exclude /bin /etc", "expanded a glob"},
        {"sh -c x", "write -- sh"},
        {"--pod x sh -c x", "write -- sh"},
        {"no-such-java -jar x", "write -- no-such-java"},
        {"-d 5 no-such-java -jar x", "put -- before"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

Test(options, the_agent_has_defaults_of_its_own)
{
    g_auto(Options) options = {0};
    cr_assert(parse(&options, "agent --store s", NULL));
    cr_assert_eq(options.collector.frequency_hz, 19);
    cr_assert_eq(options.collector.helper_mode, HELPER_MODE_NEVER);
    cr_assert_eq(options.window_seconds, 15);
    cr_assert_str_eq(options.store.path, "s");
    cr_assert_eq(options.store.retain_seconds, 7 * 24 * 3600);
    cr_assert_eq(options.store.max_bytes, 1 << 30);
    cr_assert(!options.push.url && !options.listen && options.duration_seconds == 0);
}

Test(options, the_agent_takes_a_backend_and_limits)
{
    g_auto(Options) options = {0};
    cr_assert(parse(&options,
                    "agent --store s --window 1m --retain 1.5d --push https://localhost:4318 "
                    "--push-format otlp --push-tenant t --push-ca ca.pem --push-secret token "
                    "--label zone=a --label rack=b=c --listen 127.0.0.1:9464",
                    NULL));
    cr_assert(options.window_seconds == 60 && options.store.retain_seconds == 36 * 3600);
    const PushOptions *push = &options.push;
    cr_assert(g_strv_equal((const char *[]){push->url, push->format, push->tenant, push->ca_file,
                                            push->secret_file, options.listen, NULL},
                           (const char *[]){"https://localhost:4318", "otlp", "t", "ca.pem",
                                            "token", "127.0.0.1:9464", NULL}));
    cr_assert(
        g_strv_equal((const char **)push->labels, (const char *[]){"zone=a", "rack=b=c", NULL}));
}

Test(options, sizes_are_powers_of_1024_however_they_are_spelled)
{
    const struct {
        const char *text;
        uint64_t kib;
    } cases[] = {{"65536", 64},    {"64k", 64},       {"500M", 500 << 10}, {"500MB", 500 << 10},
                 {"2Gi", 2 << 20}, {"2GiB", 2 << 20}, {"1.5g", 3 << 19},   {"1T", 1 << 30}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Options) options = {0};
        g_autofree char *line = g_strconcat("agent --store s --max-store ", cases[i].text, NULL);
        cr_assert(parse(&options, line, NULL), "%s", line);
        cr_assert_eq(options.store.max_bytes, cases[i].kib * 1024, "%s", line);
    }
}

Test(options, a_limit_that_is_unclear_or_out_of_range_is_refused)
{
    const char *const cases[][12] = {
        {"--window", "0", "0.05", "11m", "15ms", "nan", "1e1"},
        {"--retain", "7", "0d", "3651d", "1w", "7days", "inf", "1d12h"},
        {"--max-store", "0", "1", "500", "63K", "G", "1X", "1GG", "1e9", "0x100000", "9999999999T"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (const char *const *value = cases[i] + 1; *value; value++) {
            g_autofree char *line = g_strdup_printf("agent --store s %s %s", cases[i][0], *value);
            g_autofree char *expected = g_strdup_printf("^%s takes .*\"%s\"", cases[i][0], *value);
            assert_refused(line, expected);
        }
    }
}

Test(options, agent_and_query_need_a_store_and_keep_to_their_options)
{
    assert_refused("agent", "--store DIR");
    assert_refused("query --since 1h", "--store DIR");
    assert_refused("agent --store s -o out", "--output is only for");
    assert_refused("agent --store s --since 1h", "--since is only for query");
    assert_refused("agent --store s -- sh", "agent runs no program");
    assert_refused("query --store s --retain 1d", "--retain is only for agent");
    assert_refused("--all --store s", "--store is only for agent and query");
}

Test(options, events_add_up_from_lists_and_repeats)
{
    g_auto(Options) options = {0};
    cr_assert(parse(&options, "diff a b -e 'wall, lock' --event=alloc --unit bytes", NULL));
    cr_assert_eq(options.events,
                 EVENT_BIT(EVENT_WALL) | EVENT_BIT(EVENT_LOCK) | EVENT_BIT(EVENT_ALLOC));
    cr_assert_str_eq(options.unit, "bytes");
    assert_refused("render a -e wall,lck", "rss or holder, not \"lck\": did you mean lock");
    assert_refused("render a -e wall,", "--event takes .* not \"\"");
    assert_refused("render a --unit nano", "mean nanoseconds");
    assert_refused("--all --unit bytes", "only for render, summary and diff");
    assert_refused("--all -exclude x", "mean --exclude");
}

Test(options, locks_are_sampled_with_their_holders_and_only_ticks_need_the_helper)
{
    const struct {
        const char *arguments, *sampled;
        HelperMode helper;
    } cases[] = {
        {"--all -e cpu", "cpu", HELPER_MODE_AUTO},
        {"--all -e wall", "wall, lock, holder", HELPER_MODE_NEVER},
        {"--all -e lock", "lock, holder", HELPER_MODE_NEVER},
        {"--all -e holder", "lock, holder", HELPER_MODE_NEVER},
        {"--all -e lock,cpu", "cpu, lock, holder", HELPER_MODE_AUTO},
        {"--all -e wall --helper auto", "wall, lock, holder", HELPER_MODE_AUTO},
        {"agent --store s -e cpu,wall", "cpu, wall, lock, holder", HELPER_MODE_NEVER},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Options) options = {0};
        cr_assert(parse(&options, cases[i].arguments, NULL));
        g_autofree char *sampled = event_set_format(options.collector.events);
        cr_assert_str_eq(sampled, cases[i].sampled, "%s", cases[i].arguments);
        cr_assert_eq(options.collector.helper_mode, cases[i].helper, "%s", cases[i].arguments);
    }
}

Test(options, the_stores_of_a_query_add_up)
{
    g_auto(Options) options = {0};
    cr_assert(parse(&options, "query --store a --store b", NULL));
    cr_assert(g_strv_equal((const char **)options.stores, (const char *[]){"a", "b", NULL}));
}

Test(options, a_second_place_or_time_is_refused_without_quoting_either)
{
    const char *const repeats[] = {"agent --store",       "agent --push",
                                   "agent --listen",      "agent --push-secret",
                                   "agent --push-ca",     "agent --push-tenant",
                                   "agent --push-format", "query --since",
                                   "query --until",       "render -o",
                                   "diff --output",       "diff --unit",
                                   "list --host-root",    "--btf"};
    for (size_t i = 0; i < G_N_ELEMENTS(repeats); i++) {
        const char *option = strrchr(repeats[i], ' ') ?: repeats[i];
        g_autofree char *line = g_strdup_printf("%s a %s b", repeats[i], option);
        assert_refused(line, "^--[a-z-]+ was given twice, with different values: keep one$");
    }
}

Test(options, a_later_setting_overrides_an_earlier_one_and_says_so, .init = cr_redirect_stderr)
{
    g_auto(Options) options = {0};
    cr_assert(parse(&options, "agent --store s -F 9 -F 7 --store s -F7 --all --all", NULL));
    cr_assert_eq(options.collector.frequency_hz, 7);
    fflush(stderr);
    cr_assert_stderr_eq_str("note: --frequency 7 overrides the earlier --frequency 9\n");
}

Test(options, the_answer_and_the_gate_take_what_users_type)
{
    g_auto(Options) options = {0};
    cr_assert(
        parse(&options, "diff a b --fail-above 2.5% --compare totals --app a.* --app b", NULL));
    cr_assert_float_eq(options.fail_above_percent, 2.5, 1e-9);
    cr_assert_eq(options.basis, BASIS_TOTALS);
    cr_assert_str_eq(options.report.application[1], "b");
    assert_refused("diff a b --fail-above 2,5", "--fail-above takes a percentage");
    assert_refused("diff a b --compare total", "totals");
    assert_refused("summary a --app a,b", "repeat it for each");
    assert_refused("summary a --app *.shop", "one start of names");
}
