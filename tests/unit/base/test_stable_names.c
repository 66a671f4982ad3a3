#include "base/stable_names.h"

#include <criterion/criterion.h>
#include <glib.h>

#define NUMBER "8143605581226071935"
#define UUID "0b9c62d4-5f1e-4a77-9c03-e2d81f6a45b0"

typedef struct {
    const char *given, *stable; /* NULL if it stays */
} Case;

static void expect_all(char *(*function)(const char *), const Case *cases, size_t count)
{
    for (const Case *each = cases; each < cases + count; each++) {
        g_autofree char *stable = function(each->given);
        g_autofree char *again = stable ? function(stable) : NULL;
        cr_expect_eq(g_strcmp0(stable, each->stable), 0, "%s gave %s", each->given, stable);
        cr_expect_null(again, "%s changed again, to %s", stable, again);
    }
}

#define EXPECT_ALL(function, ...)                                                                  \
    expect_all(function, (Case[]){__VA_ARGS__}, sizeof((Case[]){__VA_ARGS__}) / sizeof(Case))

Test(stable_names, classes_of_the_jdk)
{
    EXPECT_ALL(stable_java_name, {"com.sun.proxy.$Proxy14.run", "com.sun.proxy.$Proxy.run"},
               {"jdk.proxy2.$Proxy0.run", "jdk.proxy.$Proxy.run"},
               {"com.sun.proxy.jdk.proxy1.$Proxy3.run", "com.sun.proxy.jdk.proxy.$Proxy.run"},
               {"$Proxy7.get2", "$Proxy.get2"}, {"shop.v2.$Proxy7.run", "shop.v2.$Proxy.run"},
               {"jdk.MHProxy3.Runnable.run", "jdk.MHProxy.Runnable.run"},
               {"sun.reflect.GeneratedMethodAccessor1.invoke",
                "sun.reflect.GeneratedMethodAccessor.invoke"},
               {"jdk.internal.reflect.GeneratedSerializationConstructorAccessor25.newInstance",
                "jdk.internal.reflect.GeneratedSerializationConstructorAccessor.newInstance"});
}

Test(stable_names, classes_of_byte_buddy)
{
    EXPECT_ALL(
        stable_java_name, {"Shop$MockitoMock$1847203519.pay", "Shop$MockitoMock.pay"},
        {"Shop$MockitoMock$Abcdefgh.pay", "Shop$MockitoMock.pay"},
        {"Shop$MockitoMock$q7XbN0aZ$auxiliary$9kLm2PqR.call", "Shop$MockitoMock$auxiliary.call"},
        {"Shop$ByteBuddy$0a1B2c3D.pay$accessor$ZZ19xyab", "Shop$ByteBuddy.pay$accessor"},
        {"Shop.pay$original$k3J9aa0P$accessor$ZZ19xyab", "Shop.pay$original$accessor"},
        {"shop.Cart$HibernateProxy$Zx81LmQa.getId", "shop.Cart$HibernateProxy.getId"},
        {"Shop$SpockMock$77120391.pay", "Shop$SpockMock.pay"});
}

Test(stable_names, classes_of_cglib_guice_and_javassist)
{
    EXPECT_ALL(stable_java_name,
               {"Shop$$EnhancerByCGLIB$$1f2e3d_2.CGLIB$pay$12", "Shop$$EnhancerByCGLIB.CGLIB$pay"},
               {"Shop$$EnhancerBySpringCGLIB$$e1a2b3c4$$FastClassBySpringCGLIB$$7d.invoke",
                "Shop$$EnhancerBySpringCGLIB$$FastClassBySpringCGLIB.invoke"},
               {"Shop$$SpringCGLIB$$0.pay", "Shop$$SpringCGLIB.pay"},
               {"Shop$$SpringCGLIB$$FastClass$$1.invoke", "Shop$$SpringCGLIB$$FastClass.invoke"},
               {"Shop$$EnhancerByGuice$$1a4f09c.pay", "Shop$$EnhancerByGuice.pay"},
               {"Shop_$$_jvstc4f_1a.pay", "Shop_$$_jvst.pay"},
               {"shop/Cart_$$_jvstc4f_0.java", "shop/Cart_$$_jvst.java"},
               {"Shop_$$_javassist_12.pay", "Shop_$$_javassist.pay"});
}

Test(stable_names, what_a_user_named_in_java_stays)
{
    EXPECT_ALL(stable_java_name, {"Sha256.update", NULL}, {"Foo$1.run", NULL},
               {"Foo$Proxy1.run", NULL}, {"Proxy2.run", NULL}, {"$Proxy1Helper.run", NULL},
               {"Shop.$Proxy1", NULL}, {"jdk.proxy2.Socks.open", NULL},
               {"shop.proxy2.$Proxy.run", NULL}, {"shop.GeneratedMethodAccessor1.invoke", NULL},
               {"shop.reflect.GeneratedMethodAccessor1.invoke", NULL}, {"Shop.lambda$main$0", NULL},
               {"Shop.access$000", NULL}, {"Shop$auxiliary$Listener.run", NULL},
               {"Shop.pay$original$function", NULL}, {"Shop$MockitoMock$Builder.run", NULL},
               {"net.bytebuddy.ByteBuddy$Listener.run", NULL}, {"Shop$$anonfun$1.apply", NULL},
               {"Shop$$anon$12345678.apply", NULL}, {"Shop$$EnhancerByCGLIB$$decoder.run", NULL});
}

Test(stable_names, unpacked_libraries)
{
    EXPECT_ALL(
        stable_path, {"/tmp/librocksdbjni" NUMBER ".so", "/tmp/librocksdbjni.so"},
        {"/data/snappy-1.1.10-" UUID "-libsnappyjava.so", "/data/snappy-1.1.10-libsnappyjava.so"},
        {"/tmp/libnetty_transport_native_epoll_x86_64" NUMBER ".so",
         "/tmp/libnetty_transport_native_epoll_x86_64.so"},
        {"/tmp/libnetty_tcnative_linux_aarch_64" NUMBER ".so",
         "/tmp/libnetty_tcnative_linux_aarch_64.so"},
        {"/tmp/libzstd-jni-1.5.6-3" NUMBER ".so", "/tmp/libzstd-jni-1.5.6.so"},
        {"/tmp/liblz4-java-" NUMBER ".so", "/tmp/liblz4-java.so"},
        {"/root/.cache/JNA/temp/jna" NUMBER ".tmp", "/root/.cache/JNA/temp/jna.tmp"},
        {"/tmp/jansi-2.4.0-9f3b0c1d2e4a5b6-libjansi.so", "/tmp/jansi-2.4.0-libjansi.so"},
        {"/tmp/jansi-2.4.0-123456789012345f-libjansi.so", "/tmp/jansi-2.4.0-libjansi.so"},
        {"/tmp/.jprof-helper-9f3b0c1d2e4a5b67-42.so", "/tmp/.jprof-helper.so"},
        {"/tmp/" UUID ".so", "/tmp/*.so"},
        {"/data/onnxruntime-java" NUMBER "/libonnxruntime.so",
         "/data/onnxruntime-java*/libonnxruntime.so"},
        {"/tmp/brotli4j_90311720455/libbrotli.so", "/tmp/brotli4j_*/libbrotli.so"},
        {"/tmp/rocksdb-lib-0b9c62d45f1e4a779c03e2d81f6a45b0/librocksdbjni-linux64.so",
         "/tmp/rocksdb-lib-*/librocksdbjni-linux64.so"});
}

Test(stable_names, files_that_a_user_or_a_build_named_stay)
{
    EXPECT_ALL(stable_path, {"/usr/lib/libpython3.11.so", NULL}, {"/tmp/libssl.so.3", NULL},
               {"/tmp/libshop-20270115080000.so", NULL}, {"/opt/20270115080000/libshop.so", NULL},
               {"/tmp/release-20270115/libshop.so", NULL},
               {"/usr/lib/libstd-8e3f2a1b9c0d4e5f.so", NULL},
               {"/opt/lib-0b9c62d45f1234567890123456e2d81f.so", NULL},
               {"/opt/0b9c62d45f1234567890123456e2d81f/libshop.so", NULL});
}

Test(stable_names, native_code_changes_only_if_it_is_named_after_a_file)
{
    EXPECT_ALL(stable_native_name,
               {"librocksdbjni" NUMBER ".so+0x6c0a60", "librocksdbjni.so+0x6c0a60"},
               {"[jna" NUMBER ".tmp]", "[jna.tmp]"},
               {"/tmp/librocksdbjni" NUMBER ".so", "/tmp/librocksdbjni.so"},
               {"librocksdbjni" NUMBER ".so", "librocksdbjni.so"}, {"libshop.so+0x" NUMBER, NULL},
               {"hash<" NUMBER "ul>", NULL}, {"hash_" NUMBER "+0x12", NULL}, {"0x" NUMBER, NULL},
               {"[0x" NUMBER "]", NULL}, {"[thread-" UUID "]", NULL});
}
