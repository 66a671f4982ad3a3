#include "format/folded/java_names.h"

#include <criterion/criterion.h>
#include <glib.h>

static void assert_spelled(const char *name, bool is_marked, const char *expected)
{
    g_autofree char *method = java_names_recognize(name, is_marked);
    cr_assert_eq(g_strcmp0(method, expected), 0, "%s gives %s", name, method ?: "NULL");
}

Test(java_names, our_own_spelling_stays)
{
    const char *names[] = {
        "java.util.HashMap.get",
        "Shop.main",
        "Shop$$Lambda.run",
        "shop.Cart.<init>",
        "Shop.<clinit>",
        "Shop.lambda$main$0",
        "clojure.core$map.invoke",
        "MainKt.box-impl",
        "com.sun.tools.javac.tree.TreeMaker.Ident",
        "Größe.mess",
        "Shop.\U0001d4b3run",
        "Shop.func",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_spelled(names[i], false, names[i]);
}

Test(java_names, others_spellings_become_ours)
{
    const char *cases[][2] = {
        {"java/util/HashMap.get", "java.util.HashMap.get"},
        {"Shop$$Lambda$2.0x00007f4a88000c28.apply", "Shop$$Lambda.apply"},
        {"a/b/Shop$$Lambda/0x00007f4a88000c28.apply", "a.b.Shop$$Lambda.apply"},
        {"Shop$$Lambda$14/1831932724.run", "Shop$$Lambda.run"},
        {"java/lang/invoke/LambdaForm$MH.0x0000000800c0.invoke",
         "java.lang.invoke.LambdaForm$MH.invoke"},
        {"Shop.main([Ljava/lang/String|)V", "Shop.main"},
        {"java.lang.Object java.util.HashMap.get(java.lang.Object)", "java.util.HashMap.get"},
        {"byte[] java.lang.String.getBytes", "java.lang.String.getBytes"},
        {"Ljava/util/HashMap:::get", "java.util.HashMap.get"},
        {"java/util/HashMap:::get", "java.util.HashMap.get"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_spelled(cases[i][0], false, cases[i][1]);
}

Test(java_names, other_languages_are_not_java)
{
    const char *names[] = {
        "main.work",
        "runtime.mcall",
        "net/http.(*conn).serve",
        "time.Time.abs",
        "main.Server.run",
        "net/http.Header.get",
        "shop.Cart.Add",
        "shop.Run.func1",
        "github.com/a/b.Cart.add",
        "foo.part.0",
        "PyEval_Frame.cold",
        "Compile.isra.0",
        "libc.so.6",
        "libz.so.1+0x5a30",
        "/usr/lib/libQt.so",
        "Thread::call_run",
        "run (Server.py:12)",
        "System.String.Concat",
        "Server.js",
        "GET Cart.add",
        "main",
        ".",
        "",
        "Shop.",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_spelled(names[i], false, NULL);
}

Test(java_names, a_mark_lets_obfuscated_names_pass)
{
    assert_spelled("a/b.c", false, NULL);
    assert_spelled("a/b.c", true, "a.b.c");
    assert_spelled("LazyCompile:*run server.js", true, NULL);
    assert_spelled("memcpy", true, NULL);
}
