/* The names of a class and of a method or source file, in modified UTF-8. */

#include "base/java_name.h"
#include "base/java_spelling.h"
#include "base/stable_names.h"
#include "tests/fuzz/fuzz.h"

/* As the helper does it: a class's name is not terminated, and the room may be too small. */
static void check_with_little_room(const char *class_name, const char *method)
{
    size_t length = strlen(class_name);
    char whole[SPELLED_METHOD_BYTES * SPELLING_MAX_GROWTH] = "";
    spell_method(&(Spelling){.bytes = whole, .capacity = sizeof whole - 1}, class_name, length,
                 method);
    g_autofree char *unterminated = g_memdup2(class_name, MAX(length, 1));
    for (size_t lacking = 0; lacking <= 1; lacking++) {
        size_t capacity = strlen(whole) - lacking;
        g_autofree char *bytes = g_malloc(MAX(capacity, 1));
        Spelling name = {.bytes = bytes, .capacity = capacity};
        spell_method(&name, unterminated, length, method);
        g_assert(name.overflowed == lacking && name.length == capacity);
        g_assert(memcmp(bytes, whole, capacity) == 0);
    }
}

static void check_source_path(const char *class_name, const char *source_name)
{
    g_autofree char *path = java_source_path(class_name, source_name);
    if (!path)
        return;
    assert_one_line(path);
    g_autofree char *enclosed = g_strconcat("/", path, "/", NULL);
    g_assert(path[0] != '/' && !strstr(enclosed, "/../"));
}

static void run(const uint8_t *data, size_t size)
{
    g_auto(GStrv) texts = fuzz_texts(data, size, 2);
    g_autofree char *name = java_name_format(texts[0], texts[1]);
    assert_one_line(name);
    check_with_little_room(texts[0], texts[1]);
    check_source_path(texts[0], texts[1]);
    g_autofree char *native = stable_native_name(name);
    assert_one_line(native ?: name);
    if (strlen(native ?: name) < size)
        fuzz_reached_depth();
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("shop/Cart$$Lambda$12+0x00007f3a\0run");
    FUZZ_SEED_TEXT("shop/Cart+0x7f3a\0../src/Cart.kt");
    FUZZ_SEED_TEXT("jdk/proxy2/$Proxy14\0pay$accessor$k3J9aa0P");
    FUZZ_SEED_TEXT("librocksdbjni8143605581226071935\0so+0x6c0a60");
    FUZZ_SEED_TEXT("a/Hidden_0x7f$$Lambda$3/1234567\0\xc3\xa9");
    FUZZ_SEED_TEXT("\xed\xa0\xbd\xed\xb8\x80\0\xc0\x80\xe2\x82\xac");
}

FUZZ_TARGET(java_name, .ci_runs = 30000)
