/* The way from a JVM's threads to its objects. runtime/hotspot/java_layout.c finds it. */
#pragma once

#include <linux/types.h>

enum collector_kind {
    COLLECTOR_PAUSING, /* moves objects only while all Java threads are stopped */
    COLLECTOR_SHENANDOAH,
    COLLECTOR_Z, /* with one generation, up to JDK 23 */
    COLLECTOR_GENERATIONAL_Z,
};

/* Where an object's header has its class. */
enum header_kind {
    HEADER_WIDE,
    HEADER_NARROW,
    HEADER_COMPACT, /* in the mark word */
};

/* How a 32-bit reference or class pointer becomes an address. */
struct compression {
    __u64 base;
    __u64 shift;
};

enum z_generation {
    Z_YOUNG, /* or the only one */
    Z_OLD,
    Z_GENERATIONS,
};

struct z_layout {
    __u64 good_mask;                  /* the address of the colour that needs no barrier */
    __u64 offset_mask;                /* of the part of an address that is an offset in the heap */
    __u64 forwardings[Z_GENERATIONS]; /* arrays with a ZForwarding* for each granule */
    __u64 page_table;                 /* JDK 11 has only this */
    __u16 page_start, alignment_shift, entry_count, entries; /* in ZForwarding */
};

enum {
    SYNCHRONIZER_ROOTS = 2
};

/* The 16-bit members are offsets. */
struct java_layout {
    __u64 is_collecting, collection_count; /* addresses in the CollectedHeap */
    struct compression references, classes;
    struct z_layout z;
    __u64 class_class; /* the Klass of java.lang.Class */
    /* Hashes of the names of the direct subclasses of Object from which all locks descend. */
    __u64 synchronizer_roots[SYNCHRONIZER_ROOTS];
    __u8 collector; /* enum collector_kind */
    __u8 header;    /* enum header_kind */
    __u8 has_narrow_references;
    __u8 has_handles;  /* a JavaThread and a monitor point to a slot, and that to the object */
    __s16 thread_slot; /* as in struct anchor_layout */
    __u16 os_thread, pending_monitor;    /* in JavaThread */
    __u16 thread_object, running_object; /* likewise; the second may be a virtual thread */
    __u16 pthread_id;                    /* in OSThread */
    __u16 monitor_object;                /* in ObjectMonitor */
    __u16 class_name, root_class;        /* in Klass */
    __u16 symbol_length, symbol_body;    /* in Symbol */
    __u16 java_thread, park_blocker;     /* in java.lang.Thread; 0 if none of this can be used */
    __u16 mirrored_class;                /* in java.lang.Class */
};
