/* One function in a stack: what it is called, what it is written in, and how it ran. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define UNKNOWN_JAVA_NAME "[unknown java]"
/* Stands in for a missing name, which would leave a hole in a folded line. */
#define UNKNOWN_NAME "[unknown]"
#define KERNEL_SUFFIX "_[k]"

typedef enum {
    LANGUAGE_NATIVE, /* machine code from a file, such as C or Go */
    LANGUAGE_KERNEL, /* named without the KERNEL_SUFFIX that text outputs add */
    LANGUAGE_JAVA,   /* and all else that a JVM runs */
    LANGUAGE_JAVASCRIPT,
    LANGUAGE_PYTHON,
    LANGUAGE_NONE, /* no code, but what a stack ends in: an allocated class, a lock or a state */
    LANGUAGE_COUNT,
} Language;

typedef enum {
    TIER_UNKNOWN, /* or the language has no tiers */
    TIER_INTERPRETED,
    TIER_C1,
    TIER_C2,
    TIER_COMPILED, /* by another compiler, or by one that is not known */
    TIER_INLINED,
    TIER_STUB, /* code that a runtime generates for itself, and no function of the program */
    TIER_COUNT,
} Tier;

/* What is not known is NULL or 0. */
typedef struct {
    const char *name;
    Language language : 8;
    Tier tier : 8;         /* there must be no padding, as frames are interned by their bytes */
    bool is_native_method; /* a Java method without bytecodes. Only a live JVM tells this */
    bool is_coarse;        /* the JVM did not record which inlined method, if any, ran above it */
    uint32_t line;
    const char *signature; /* a Java method's descriptor, such as `(ILjava/lang/String;)V` */
    const char *source_file;
    const char *unnamed_cause; /* why it is UNKNOWN_JAVA_NAME */
    const char *binary;        /* the path of the file that holds native code */
    const char *build_id;      /* of `binary`, in hexadecimal */
    uint64_t address;          /* of the function's start, as `binary` counts addresses */
} Frame;

typedef uint32_t FrameId;

/* Whether it is a Java method, which a JVM's stubs are not. */
static inline bool frame_is_java(const Frame *frame)
{
    return frame->language == LANGUAGE_JAVA && frame->tier != TIER_STUB;
}

/* A function of a language that a runtime executes: Java, JavaScript or Python. */
static inline bool frame_is_managed(const Frame *frame)
{
    return frame->language != LANGUAGE_NATIVE && frame->language != LANGUAGE_KERNEL &&
           frame->language != LANGUAGE_NONE && frame->tier != TIER_STUB;
}

/* An ending is no code, but what a stack ends in: an allocated class, a lock or a state. */
static inline bool frame_is_ending(const Frame *frame)
{
    return frame->language == LANGUAGE_NONE;
}

/* Whether it is a function, and no stand-in for a name that is not known. */
static inline bool frame_is_named_code(const Frame *frame)
{
    const char *name = frame->name;
    return !frame_is_ending(frame) && (name[0] != '[' || (strcmp(name, UNKNOWN_NAME) != 0 &&
                                                          strcmp(name, UNKNOWN_JAVA_NAME) != 0 &&
                                                          strcmp(name, "[native frames]") != 0));
}

/* What text outputs add to its name. */
static inline const char *frame_suffix(const Frame *frame)
{
    return frame->language == LANGUAGE_KERNEL ? KERNEL_SUFFIX : "";
}
