#include "profile/origin.h"

#include "base/java_name.h"
#include "base/messages.h"

/* clang-format off */
static const char *const JDK_PACKAGES[] = {"java.", "javax.", "jdk.", "sun.", "com.sun.", NULL};

static const char *const JDK_WAITS[] = {
    "jdk.internal.misc.",
    "sun.misc.Unsafe.",
    "java.lang.Object.wait",
    "java.lang.Thread.sleep",
    "java.net.",
    "java.util.concurrent.locks.",
    "java.util.concurrent.ForkJoinPool.compensatedBlock",
    "java.util.concurrent.ForkJoinPool.managedBlock",
    "java.util.concurrent.ForkJoinPool.unmanagedBlock",
    "java.io.",
    "sun.nio.",
    NULL,
};

/* Those of a company are listed one by one, since its own services share the first two parts. */
static const char *const LIBRARY_PACKAGES[] = {
    /* Languages */
    "kotlin.", "kotlinx.", "scala.", "groovy.", "org.codehaus.", "clojure.", "org.jruby.", "org.graalvm.",
    "com.oracle.truffle.", "org.mozilla.javascript.", "cats.", "zio.", "fs2.",
    /* Frameworks and servers */
    "org.apache.", "org.eclipse.", "org.springframework.", "jakarta.", "org.glassfish.", "org.jboss.",
    "org.wildfly.", "org.xnio.", "io.undertow.", "io.quarkus.", "io.smallrye.", "io.micronaut.", "io.helidon.",
    "io.dropwizard.", "io.javalin.", "io.ktor.", "io.vertx.", "io.netty.", "io.grpc.", "io.reactivex.", "rx.",
    "reactor.", "akka.", "play.api.", "play.core.", "org.http4s.", "com.linecorp.armeria.", "com.twitter.finagle.",
    "com.twitter.util.", "graphql.", "org.thymeleaf.", "freemarker.", "org.quartz.", "dagger.", "weblogic.",
    "com.ibm.ws.", "org.aspectj.", "org.aopalliance.", "net.bytebuddy.", "net.sf.", "javassist.", "org.objectweb.",
    /* Databases, caches and queues */
    "org.hibernate.", "org.jooq.", "org.jdbi.", "org.mybatis.", "com.baomidou.", "com.querydsl.", "com.zaxxer.",
    "com.mchange.", "io.agroal.", "io.r2dbc.", "com.alibaba.druid.", "org.postgresql.", "com.mysql.", "org.mariadb.",
    "oracle.", "com.microsoft.sqlserver.", "com.ibm.db2.", "org.h2.", "org.hsqldb.", "org.sqlite.", "org.flywaydb.",
    "liquibase.", "com.mongodb.", "org.bson.", "com.datastax.", "com.clickhouse.", "redis.clients.", "io.lettuce.",
    "org.redisson.", "org.elasticsearch.", "co.elastic.", "org.opensearch.", "org.rocksdb.", "com.hazelcast.",
    "org.infinispan.", "org.ehcache.", "com.github.benmanes.", "com.rabbitmq.", "io.confluent.", "io.nats.",
    /* Clients, formats and utilities */
    "okhttp3.", "okio.", "retrofit2.", "feign.", "org.asynchttpclient.", "software.amazon.", "com.amazonaws.",
    "com.azure.", "io.fabric8.", "io.kubernetes.", "com.google.api.", "com.google.cloud.", "com.google.common.",
    "com.google.gson.", "com.google.inject.", "com.google.protobuf.", "com.fasterxml.", "tools.jackson.",
    "com.squareup.moshi.", "com.alibaba.fastjson", "org.json.", "com.jayway.", "org.yaml.", "com.esotericsoftware.",
    "com.thoughtworks.xstream.", "com.ctc.wstx.", "org.dom4j.", "org.jsoup.", "org.antlr.", "org.xerial.",
    "net.jpountz.", "com.github.luben.", "org.bouncycastle.", "org.conscrypt.", "com.nimbusds.", "io.jsonwebtoken.",
    "org.joda.", "com.ibm.icu.", "it.unimi.", "gnu.trove.", "org.agrona.", "org.jctools.", "com.lmax.", "io.vavr.",
    "cn.hutool.", "com.typesafe.", "io.github.resilience4j.", "com.netflix.hystrix.", "org.modelmapper.",
    /* Logs, metrics and tracing */
    "org.slf4j.", "ch.qos.", "net.logstash.", "io.micrometer.", "io.prometheus.", "com.codahale.", "org.HdrHistogram.",
    "io.opentelemetry.", "io.opentracing.", "brave.", "zipkin2.", "io.sentry.", "datadog.", "com.datadog.",
    "com.newrelic.", "com.nr.", "com.dynatrace.", "one.profiler.",
    /* Tests and benchmarks */
    "org.junit.", "junit.", "org.testng.", "org.mockito.", "org.openjdk.jmh.", "org.gradle.", "worker.org.gradle.",
    NULL,
};
/* clang-format on */

static const char *const C_LIBRARIES[] = {"libc.", "libc-", "libpthread", "ld-", "libstdc++", NULL};

/* For files that name no binaries, and static programs. The last four are Go's. */
static const char *const SYSTEM_FUNCTIONS[] = {
    "__",       "pthread_", "futex",     "epoll_", "syscall",
    "runtime.", "runtime/", "internal/", "os.",    NULL,
};

/* The first letter spares most calls: every frame of a report meets each library's package. */
static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && (**starts != *text || strncmp(text, *starts, strlen(*starts)) != 0))
        starts++;
    return *starts;
}

/* A prefix is as users type it: `com.shop`, `com.shop.*` or `com/shop`. */
static bool text_has_prefix(const char *text, const char *prefix)
{
    for (; *prefix && *prefix != '*'; prefix++, text++) {
        if (*text != *prefix && (*text != '.' || *prefix != '/'))
            return false;
    }
    return true;
}

/* A script's function is named `FUNCTION PATH`, and either part may match. */
static bool frame_has_prefix(const Frame *frame, const char *prefix)
{
    const char *path = frame_is_java(frame) ? NULL : strstr(frame->name, " /");
    return frame->language != LANGUAGE_KERNEL && frame->tier != TIER_STUB &&
           (text_has_prefix(frame->name, prefix) || (path && text_has_prefix(path + 1, prefix)));
}

static Origin origin_of_java(const char *name)
{
    if (starts_with_any(name, JDK_WAITS))
        return ORIGIN_SYSTEM;
    /* The JDK's tools, such as javac, are programs of their own. */
    if (starts_with_any(name, JDK_PACKAGES) && !g_str_has_prefix(name, "com.sun.tools."))
        return ORIGIN_RUNTIME;
    return starts_with_any(name, LIBRARY_PACKAGES) ? ORIGIN_LIBRARY : ORIGIN_APPLICATION;
}

static Origin origin_of_script(const char *name)
{
    if (strstr(name, "-packages/") || strstr(name, "/node_modules/"))
        return ORIGIN_LIBRARY;
    bool is_runtime =
        strstr(name, "/lib/python3") || strstr(name, "<frozen ") || strstr(name, "node:");
    return is_runtime ? ORIGIN_RUNTIME : ORIGIN_APPLICATION;
}

static Origin origin_of_native(const Frame *frame)
{
    const char *slash = frame->binary ? strrchr(frame->binary, '/') : NULL;
    bool is_of_system = starts_with_any(slash ? slash + 1 : frame->name, C_LIBRARIES) ||
                        starts_with_any(frame->name, SYSTEM_FUNCTIONS);
    return is_of_system ? ORIGIN_SYSTEM : ORIGIN_NATIVE;
}

static Origin usual_origin(const Frame *frame)
{
    if (frame->language == LANGUAGE_KERNEL || frame->tier == TIER_STUB)
        return ORIGIN_SYSTEM;
    if (frame->language == LANGUAGE_NATIVE)
        return origin_of_native(frame);
    return frame_is_java(frame) ? origin_of_java(frame->name) : origin_of_script(frame->name);
}

Origin origin_of(const Recording *recording, const Frame *frame)
{
    if (!frame_is_named_code(frame))
        return ORIGIN_NONE;
    if (frame_is_java(frame) && java_name_is_hidden(frame->name))
        return ORIGIN_HIDDEN;
    if (!recording->application)
        return usual_origin(frame);
    for (const char *const *prefix = recording->application; *prefix; prefix++) {
        if (frame_has_prefix(frame, *prefix))
            return ORIGIN_APPLICATION;
    }
    Origin usual = usual_origin(frame);
    return MIN(usual, ORIGIN_LIBRARY);
}

bool frame_passes_work_on(const Frame *frame)
{
    static const char *const METHODS[] = {".doFilter", ".proceed", ".fireChannelRead", NULL};
    const char *method = frame_is_java(frame) ? strrchr(frame->name, '.') : NULL;
    return method && g_strv_contains(METHODS, method);
}

bool frame_runs_stream(const Frame *frame)
{
    return g_str_has_prefix(frame->name, "java.util.stream.") ||
           (g_str_has_prefix(frame->name, "java.util.") && strstr(frame->name, "Spliterator"));
}

static bool is_found(const Recording *recording, const char *prefix)
{
    for (FrameId id = 0; id < recording->frames->len; id++) {
        if (frame_has_prefix(recording_frame(recording, id), prefix))
            return true;
    }
    return false;
}

void recording_set_application(Recording *recording, const char *const *prefixes)
{
    recording->application = prefixes;
    for (; prefixes && *prefixes; prefixes++) {
        if (!is_found(recording, *prefixes))
            print_message("warning", "no method's name starts with \"%s\", the value of --app",
                          *prefixes);
    }
}
