#include "base/java_name.h"
#include "base/java_spelling.h"

#include <criterion/criterion.h>
#include <glib.h>

static void expect_name(const char *class_name, const char *method_name, const char *expected)
{
    g_autofree char *name = java_name_format(class_name, method_name);
    cr_expect_str_eq(name, expected, "%s gave %s", class_name, name);
}

Test(java_name, joins_class_and_method_with_dots)
{
    expect_name("java/util/HashMap$TreeNode", "<init>", "java.util.HashMap$TreeNode.<init>");
    expect_name("Shop", "lambda$main$0", "Shop.lambda$main$0");
}

Test(java_name, merges_lambdas_of_every_jdk_and_source)
{
    const char *classes[] = {
        "Shop$$Lambda$1",
        "Shop$$Lambda$1/123",
        "Shop$$Lambda$1/834600351",
        "Shop$$Lambda$1/0x0000000840060840",
        "Shop$$Lambda$14+0x0000000800c01234",
        "Shop$$Lambda$14.0x00007f3a54000a08",
        "Shop$$Lambda+0x800000001",
        "Shop$$Lambda.0x000000000b040210",
        "Shop_0x00007f3a54000400$$Lambda$2+0x00007f3a54001000",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        expect_name(classes[i], "run", "Shop$$Lambda.run");
}

Test(java_name, merges_other_hidden_classes)
{
    const char *expected = "java.lang.invoke.LambdaForm$MH.invoke";
    expect_name("java/lang/invoke/LambdaForm$MH+0x0000000800c00400", "invoke", expected);
    expect_name("java/lang/invoke/LambdaForm$MH/321", "invoke", expected);
    expect_name("shop/Generated/1044036744", "run", "shop.Generated.run");
}

Test(java_name, keeps_numbers_that_are_part_of_a_name)
{
    expect_name("Shop$1", "run", "Shop$1.run");
    expect_name("obfuscated/12", "a", "obfuscated.12.a");
    expect_name("Opcode_0x1f", "run", "Opcode_0x1f.run");
    expect_name("Shop$$Lambda$1Helper", "run", "Shop$$Lambda$1Helper.run");
    expect_name("Shop+0xcart", "run", "Shop+0xcart.run");
}

Test(java_name, turns_surrogate_pairs_into_utf8)
{
    expect_name("caf\xc3\xa9/\xe5\xba\x97", "\xed\xa0\xb5\xed\xb2\xb3",
                "caf\u00e9.\u5e97.\U0001d4b3");
}

Test(java_name, gives_one_valid_line_for_any_bytes)
{
    expect_name("A\n", "\xc0\x80", "A_._");
    expect_name("\xed\xa0\xb5Z", "\xed\xb2\xb3", "\ufffdZ.\ufffd");
    expect_name("\xe5\xba", "\xff\x80", "\ufffd.\ufffd\ufffd");
    expect_name("", "", ".");
}

Test(java_name, spelling_reports_a_buffer_that_is_too_small)
{
    char buffer[4];
    Spelling out = {.bytes = buffer, .capacity = sizeof buffer};
    spell_text(&out, "four");
    cr_expect_not(out.overflowed);
    spell_text(&out, "!");
    cr_expect(out.overflowed);
}

Test(java_name, a_source_path_is_the_package_and_the_recorded_file)
{
    static const struct {
        const char *class_name, *source_name, *path;
    } cases[] = {
        {"java/util/HashMap$Node", "HashMap.java", "java/util/HashMap.java"},
        {"Helper", "Shop.java", "Shop.java"},
        {"shop/CartKt+0x00007f3a", "Cart.kt", "shop/Cart.kt"},
        {"shop/Cart", "/home/build/Cart.groovy", "shop/Cart.groovy"},
        {"shop/Cart", "C:\\src\\Cart.groovy", "shop/Cart.groovy"},
        {"\xed\xa1\x82\xed\xbe\xb7/A", "\x1b[2J.java", "\xf0\xa0\xae\xb7/_[2J.java"},
        {"java/lang/invoke/LambdaForm$MH", "LambdaForm$MH012", NULL},
        {"Shop$$EnhancerByCGLIB$$1f", "<generated>", NULL},
        {"shop/Cart", "..", NULL},
        {"shop/Cart", "..\xc0\xaf..\xc0\xafid.pub", "shop/id.pub"},
        {"\xc0\xae\xc0\xae/Cart", "Cart.java", NULL},
        {"/etc/Cart", "resolv.conf", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = java_source_path(cases[i].class_name, cases[i].source_name);
        cr_expect_str_eq(path ?: "none", cases[i].path ?: "none");
    }
}

static char *repeated(const char *text, int count, const char *ending)
{
    GString *all = g_string_new(NULL);
    while (count--)
        g_string_append(all, text);
    return g_string_free(g_string_append(all, ending), false);
}

Test(java_name, cuts_only_the_name_that_is_too_long_and_between_characters)
{
    static const struct {
        const char *given, *spelled;
        int fitting;
    } characters[] = {
        {"a", "a", 1024},
        {"\xc3\xa9", "\u00e9", 512},
        {"\xe5\xba\x97", "\u5e97", 341},
        {"\xed\xa0\xb5\xed\xb2\xb3", "\U0001d4b3", 170},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(characters); i++) {
        for (int excess = 0; excess <= 1; excess++) {
            int count = characters[i].fitting;
            g_autofree char *given = repeated(characters[i].given, count + excess, "");
            g_autofree char *shown = repeated(characters[i].spelled, count, excess ? "\u2026" : "");
            g_autofree char *of_class = g_strconcat(shown, ".run", NULL);
            g_autofree char *of_method = g_strconcat("Shop.", shown, NULL);
            expect_name(given, "run", of_class);
            expect_name("Shop", given, of_method);
        }
    }
}

Test(java_name, an_address_does_not_count_towards_the_limit)
{
    g_autofree char *given = repeated("a", 1020, "+0x00007f3a54000400");
    g_autofree char *shown = repeated("a", 1020, ".run");
    expect_name(given, "run", shown);
}

Test(java_name, the_longest_names_fit_the_room_that_is_promised)
{
    g_autofree char *longest = repeated("a", 65535, "");
    g_autofree char *name = java_name_format(longest, longest);
    cr_expect_leq(strlen(name), SPELLED_METHOD_BYTES);
}
