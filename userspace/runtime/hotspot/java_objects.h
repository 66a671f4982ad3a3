/* Java objects and classes, as the host reads them. bpf/java_reader.h tells how. */
#pragma once

#include "bpf/java_awaited.h"
#include "runtime/hotspot/jvm.h"

#define MAX_STRING_CHARACTERS 256 /* a longer string is cut, and ends in CUT_MARK */
#define MIN_MAPPED_ADDRESS 4096   /* so a member of a null pointer costs no system call */

HEAP_INLINE bool read_jvm(const struct heap_reader *reader, __u64 address, void *to, __u32 size)
{
    return address >= MIN_MAPPED_ADDRESS && memory_read(reader->memory, address, to, size);
}

static inline struct heap_reader heap_reader_of(const Jvm *jvm)
{
    return (struct heap_reader){.layout = &jvm->java, .memory = jvm->memory};
}

/* After the looks. On JDK 11, an object that ZGC has moved stays lost until its next cycle. */
static inline bool is_worth_another_try(const struct heap_reader *reader)
{
    return !reader->is_certain && !(reader->is_lost && reader->layout->z.page_table);
}

/* Within a look: a java.lang.String in UTF-8, spelled as names are. NULL if the object is none. */
char *look_at_string(const Jvm *jvm, struct heap_reader *reader, uint64_t object);

/* The offset of an instance field that this very class declares, or 0. */
uint16_t class_field_offset(const Jvm *jvm, uint64_t klass, const char *name);

/* The direct subclass with this internal name, or 0. */
uint64_t class_find_subclass(const Jvm *jvm, uint64_t klass, const char *name);

/* As frames spell it. NULL if the class that was stamped is no longer there. */
char *awaited_class_name(const Jvm *jvm, const struct awaited *awaited);
