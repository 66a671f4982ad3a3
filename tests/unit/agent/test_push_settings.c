/* URLs, options and secrets. */

#include "agent/push/credentials.h"
#include "agent/push/endpoint.h"
#include "agent/push/push.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define PATH "/push.v1.PusherService/Push"

Test(endpoint, appends_the_path_unless_it_is_there)
{
    const char *cases[][3] = {
        {"http://a:4040", "http://a:4040" PATH, "http://a:4040"},
        {"HTTPS://a//", "https://a" PATH, "https://a"},
        {"https://a/b%2Fc/", "https://a/b%2Fc" PATH, "https://a"},
        {"http://[::1]:1/b" PATH "/?key=%40", "http://[::1]:1/b" PATH "?key=%40", "http://[::1]:1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Endpoint) endpoint = {0};
        cr_assert(endpoint_parse(cases[i][0], wire_format_find("pyroscope"), &endpoint, NULL));
        cr_expect_str_eq(endpoint.url, cases[i][1]);
        cr_expect_str_eq(endpoint.origin, cases[i][2]);
    }
}

static void expect_refusal(PushOptions options, const char *cause)
{
    g_autoptr(GError) error = NULL;
    cr_assert_not(push_check_options(&options, &error), "%s", options.url);
    cr_expect(strstr(error->message, cause), "%s", error->message);
    cr_expect_not(strstr(error->message, "hush"), "%s", error->message);
}

Test(push_options, refuse_a_bad_url_without_quoting_it)
{
    char *malformed[] = {"a:4040/hush",     "ftp://a/hush",        "file:///hush",
                         "http:///hush",    "http://a:99999/hush", "http://a:0",
                         "http://a/hush x", "http://a/hush\r\nX:", "http://a#hush",
                         "http://a\\hush",  "http://a%2fhush",     "http://a%0d%0ahush"};
    for (size_t i = 0; i < G_N_ELEMENTS(malformed); i++)
        expect_refusal((PushOptions){.url = malformed[i]}, "takes a URL");
    expect_refusal((PushOptions){.url = "https://ann:hush@a"}, "--push-secret");
    expect_refusal((PushOptions){.url = "https://ann:12/hush@a"}, "--push-secret");
    expect_refusal((PushOptions){.url = "http://a/hush/v1development/profiles"}, "format otlp");
}

Test(push_options, need_a_url)
{
    expect_refusal((PushOptions){.format = "otlp"}, "--push-format does nothing");
    expect_refusal((PushOptions){.labels = (char *[]){"a=b", NULL}}, "--label does nothing");
    expect_refusal((PushOptions){.tenant = "a"}, "--push-tenant does nothing");
    expect_refusal((PushOptions){.ca_file = "a"}, "--push-ca does nothing");
    expect_refusal((PushOptions){.secret_file = "a"}, "--push-secret does nothing");
}

Test(push_options, refuse_bad_values)
{
    expect_refusal((PushOptions){.url = "http://a", .format = "xml"}, "pyroscope or otlp");
    expect_refusal((PushOptions){.url = "http://a", .tenant = "a\r\nX:1"}, "--push-tenant");
    expect_refusal((PushOptions){.url = "http://a", .labels = (char *[]){"a", NULL}}, "--label");
    expect_refusal((PushOptions){.url = "http://a", .ca_file = "a"}, "https");
}

Test(push_options, keep_unencrypted_credentials_on_the_machine)
{
    char *safe[] = {"https://a", "http://localhost:1", "http://127.9.0.1", "http://[::1]"};
    char *exposed[] = {"http://a", "http://localhost.a", "http://127.0.0.1.a", "http://[::2]"};
    for (size_t i = 0; i < G_N_ELEMENTS(safe); i++) {
        cr_expect(push_check_options(&(PushOptions){.url = safe[i], .secret_file = "a"}, NULL));
        expect_refusal((PushOptions){.url = exposed[i], .secret_file = "a"}, "unencrypted");
    }
}

Test(push_options, take_the_secret_from_the_environment_even_without_a_url)
{
    static char variable[] = SECRET_VARIABLE "=hush";
    putenv(variable);
    cr_assert(push_check_options(&(PushOptions){0}, NULL));
    cr_expect_null(getenv(SECRET_VARIABLE));
    cr_expect_str_eq(variable, SECRET_VARIABLE "=");
    expect_refusal((PushOptions){.url = "http://a"}, SECRET_VARIABLE " would cross");
}

Test(secret, is_one_line)
{
    cr_expect(secret_check("a-b.c_d~e+f/g==", "it", NULL));
    cr_expect(secret_check("ann:pä ss", "it", NULL));
    const char *bad[] = {"", "Bearer abc", "abc\ndef", "ann:a\rb", "tök"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        cr_expect_not(secret_check(bad[i], "it", NULL), "%s", bad[i]);
}

Test(secret, is_masked_however_it_is_repeated)
{
    const char *cases[][3] = {
        {"zq7Xk2vW", "bad token zq7Xk2vW.", "bad token ********."},
        {"zq7Xk2vW", "bad token zq7Xk...", "bad token *****..."},
        {"zq7X/k2vW", "\"zq7X\\/k2vW\"", "\"****\\*****\""},
        {"ann:x y", "Basic YW5uOnggeQ==", "Basic ************"},
        {"ann:x y", "ann%3Ax%20y has x y", "*********** has ***"},
        {"", "no secret", "no secret"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) forms = g_ptr_array_new_with_free_func(g_free);
        secret_add_forms(cases[i][0], forms);
        g_autofree char *masked = secret_mask(cases[i][1], forms);
        cr_expect_str_eq(masked, cases[i][2]);
    }
}
