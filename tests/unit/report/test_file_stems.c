#include "report/file_stems.h"

#include <criterion/criterion.h>

static void expect_stem(FileStems *stems, const char *name, const char *expected)
{
    g_autofree char *stem = file_stems_claim(stems, name);
    cr_assert_str_eq(stem, expected);
}

Test(file_stems, are_plain_names_within_the_folder)
{
    g_autoptr(FileStems) stems = file_stems_new();
    expect_stem(stems, "shop/checkout-7d9f/server", "shop_checkout-7d9f_server");
    expect_stem(stems, "sshd.service", "sshd.service");
    expect_stem(stems, "../../etc/passwd", "etc_passwd");
    expect_stem(stems, "-rf $(x)\n\x1b", "rf_x_");
    expect_stem(stems, "javascript:a#b?c%2f", "javascript_a_b_c_2f");
    expect_stem(stems, "..", "profile");
    expect_stem(stems, "商店", "profile-2");
}

Test(file_stems, avoid_the_reports_own_files)
{
    g_autoptr(FileStems) stems = file_stems_new();
    expect_stem(stems, "index", "index-2");
    expect_stem(stems, "/Summary", "Summary-2");
}

Test(file_stems, are_unique_in_any_case)
{
    g_autoptr(FileStems) stems = file_stems_new();
    expect_stem(stems, "app-2", "app-2");
    expect_stem(stems, "app", "app");
    expect_stem(stems, "APP", "APP-3");
    expect_stem(stems, "app-3", "app-3-2");
}

Test(file_stems, keep_both_ends_of_a_long_name)
{
    g_autoptr(FileStems) stems = file_stems_new();
    g_autofree char *middle = g_strnfill(5000, 'x');
    g_autofree char *name = g_strconcat("start", middle, "end", NULL);
    expect_stem(stems, name, "startxxxxxxxxxxxxxxxxxxx_xxxxxxxxxxxxxxxxxxxxend");
    name[2500] = 'y';
    expect_stem(stems, name, "startxxxxxxxxxxxxxxxxxxx_xxxxxxxxxxxxxxxxxxxxend-2");
}
