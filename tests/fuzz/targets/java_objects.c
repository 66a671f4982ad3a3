/* A JVM's threads, names and locks, by a layout that is as hostile as the memory. */

#include "runtime/hotspot/java_objects.h"
#include "base/clock.h"
#include "runtime/hotspot/java_threads.h"
#include "runtime/hotspot/java_waits.h"
#include "runtime/hotspot/thread_names.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scene.h"

#define AT(member) (SCENE_BASE + offsetof(Image, member))
#define IN(type, member) ((VmField){offsetof(type, member), sizeof(((type *)0)->member)})
#define STATIC(member) ((VmField){AT(member), sizeof(((Image *)0)->member)})

#define NAME "a thread"
#define FIRST_TID 7
#define Z_ENTRIES 32
#define Z_STALE_COLOUR (1 << Z_REMAPPED_SHIFT)

/* clang-format off */
enum { NARROW = 1, COMPACT = 2, SHENANDOAH = 4, Z = 8, GENERATIONAL = 16 };
enum { HOLDER, ENTERER, PARKER, THREADS };
enum { STRING = THREADS, CHARACTERS, LEDGER, LOCK, OBJECTS };
enum { THREAD_CLASS, STRING_CLASS, ARRAY_CLASS, LEDGER_CLASS, LOCK_CLASS, WORKER_CLASS,
       CARRIER_CLASS, CLASSES };
enum { VALUE, THREAD_NAME, TID, DAEMON, PRIORITY, STATUS, EETOP, BLOCKER, OWNER, CODER,
       FIELD_HOLDER, FIELDS };

static const char *const NAMES[FIELDS + CLASSES] = {
    "value", "name", "tid", "daemon", "priority", "threadStatus", "eetop", "parkBlocker",
    "exclusiveOwnerThread", "coder", "holder",
    "java/lang/Thread", "java/lang/String", "[B", "shop/Ledger",
    "java/util/concurrent/locks/AbstractOwnableSynchronizer",
    "java/util/concurrent/ForkJoinWorkerThread", "jdk/internal/misc/CarrierThread",
};
/* clang-format on */

typedef struct {
    uint16_t length;
    char body[54];
} LongSymbol;

/* All objects have all fields, and all classes share one table of them. */
typedef struct {
    uint64_t mark, klass;
    uint64_t fields[FIELDS];
} Object;

typedef struct {
    uint64_t name, supers[2], subclass, sibling, pool, table;
    uint8_t shape[4];
    uint16_t field_count;
    uint8_t state;
} Class;

/* It is its own OSThread and pthread, and its thread pointer points to it. */
typedef struct {
    uint64_t self, next, object, handle, pending, waiting, id, stack_base, stack_size;
    uint64_t lock_top, locked[2];
    uint32_t tid;
    uint64_t slot;
} VmThread;

typedef struct {
    uint64_t object, handle, owner;
} Monitor;

typedef struct {
    uint64_t start, shift, count;
    uint64_t entries[Z_ENTRIES];
} Forwarding;

typedef struct {
    uint64_t allocator, page_table, forwardings;
    struct {
        uint64_t number, allocator, page_table, granules, forwardings;
    } generations[Z_GENERATIONS];
    uint32_t collections;
    uint8_t is_collecting;
} Heap;

/* Its bytes are also the process's memory. */
typedef struct {
    uint64_t flags;
    VmThread threads[THREADS];
    Monitor monitor;
    Object objects[OBJECTS];
    Class classes[CLASSES];
    Heap heap;
    Forwarding forwarding;
    uint64_t granule, good_colour, offset_mask, good_colour_address, offset_mask_address;
    uint64_t thread_addresses[THREADS], thread_count, list_address, heap_address;
    uint64_t class_addresses[CLASSES], pool[FIELDS];
    Array list;
    uint32_t table_length;
    uint8_t table[12 * FIELDS];
    LongSymbol symbols[FIELDS + CLASSES];
    HotspotLayout layout;
} Image;

/* In a stopped JVM a collection never ends, and a run need not wait to learn that. */
void __wrap_g_usleep(gulong microseconds); /* NOLINT(bugprone-reserved-identifier) */
void __wrap_g_usleep(gulong microseconds)  /* NOLINT(bugprone-reserved-identifier) */
{
    fuzz_pass_time(SECOND_NS);
}

static bool is_new(const Image *image)
{
    return image->layout.feature_release > 8;
}

static uint64_t reference(const Image *image, int object)
{
    uint64_t address = AT(objects) + object * sizeof(Object);
    return image->flags & GENERATIONAL ? address << (Z_REMAPPED_SHIFT + 1) | Z_STALE_COLOUR
                                       : address;
}

static void describe_threads(HotspotLayout *layout, bool has_handles)
{
    layout->thread_count = STATIC(thread_count);
    layout->os_thread = layout->pthread_id = IN(VmThread, self);
    layout->own_tid = IN(VmThread, tid);
    layout->pending_monitor = IN(VmThread, pending);
    layout->waiting_monitor = IN(VmThread, waiting);
    layout->stack_base = IN(VmThread, stack_base);
    layout->stack_size = IN(VmThread, stack_size);
    layout->monitor_owner = IN(Monitor, owner);
    layout->thread_object = has_handles ? IN(VmThread, handle) : IN(VmThread, object);
    layout->monitor_object = has_handles ? IN(Monitor, handle) : IN(Monitor, object);
    if (!has_handles) {
        layout->first_thread = STATIC(thread_addresses[0]);
        layout->next_thread = IN(VmThread, next);
        return;
    }
    layout->thread_array = STATIC(list_address);
    layout->thread_array_length = IN(Array, length);
    layout->thread_array_data = IN(Array, data);
    layout->running_object = IN(VmThread, handle);
    layout->owner_id = IN(VmThread, id);
    layout->lock_stack = (VmField){0, WORD};
    layout->lock_stack_top = IN(VmThread, lock_top);
    layout->lock_stack_base = IN(VmThread, locked[0]);
}

static void describe_classes(HotspotLayout *layout, bool has_stream)
{
    layout->thread_class = STATIC(class_addresses[THREAD_CLASS]);
    layout->string_class = STATIC(class_addresses[STRING_CLASS]);
    layout->wide_class = IN(Object, klass);
    layout->class_name = IN(Class, name);
    layout->superclasses = IN(Class, supers[0]);
    layout->first_subclass = IN(Class, subclass);
    layout->next_sibling = IN(Class, sibling);
    layout->class_pool = IN(Class, pool);
    layout->class_shape = IN(Class, shape);
    layout->class_state = IN(Class, state);
    layout->field_count = IN(Class, field_count);
    *(has_stream ? &layout->field_stream : &layout->field_table) = IN(Class, table);
    layout->symbol_length = IN(LongSymbol, length);
    layout->symbol_body = IN(LongSymbol, body[0]);
}

static void describe_heap(HotspotLayout *layout)
{
    layout->collected_heap = STATIC(heap_address);
    layout->collection_count = IN(Heap, collections);
    layout->is_collecting = IN(Heap, is_collecting);
    layout->z = layout->generational_z =
        (ZFields){.good_mask = STATIC(good_colour_address),
                  .offset_mask = STATIC(offset_mask_address),
                  .forwarding_size = offsetof(Forwarding, entries)};
    layout->z_heap_size = sizeof(Heap);
    layout->z_allocator = IN(Heap, allocator);
    layout->z_page_table = IN(Heap, page_table);
    layout->z_forwarding_table = IN(Heap, forwardings);
    layout->z_map = (VmField){0, WORD};
    layout->z_page_start = IN(Forwarding, start);
    layout->z_alignment_shift = IN(Forwarding, shift);
    layout->z_entry_count = IN(Forwarding, count);
}

/* Each number of a stream is one more than its value. JDK 8 has no coder and no holder. */
static void fill_field_table(Image *image)
{
    uint8_t *next = image->table;
    if (is_new(image))
        next = mempcpy(next, (uint8_t[]){FIELDS + 1, 1}, 2);
    for (int i = 0; i < FIELDS; i++) {
        uint8_t offset = offsetof(Object, fields) + i * WORD;
        next = is_new(image) ? mempcpy(next, (uint8_t[]){i + 1, 1, offset + 1, 1, 1}, 5)
                             : mempcpy(next, (uint16_t[]){0, i, 0, 0, offset << 2, 0}, 12);
        image->pool[i] = AT(symbols) + i * sizeof(LongSymbol);
    }
    image->table_length = (next - image->table) / (is_new(image) ? 1 : sizeof(uint16_t));
}

static void fill_classes(Image *image)
{
    for (int i = 0; i < FIELDS + CLASSES; i++) {
        image->symbols[i].length = strlen(NAMES[i]);
        memcpy(image->symbols[i].body, NAMES[i], image->symbols[i].length);
    }
    for (int i = 0; i < CLASSES; i++) {
        image->class_addresses[i] = AT(classes) + i * sizeof(Class);
        image->classes[i] = (Class){
            .name = AT(symbols) + (FIELDS + i) * sizeof(LongSymbol),
            .supers[1] = image->class_addresses[i],
            .pool = AT(pool),
            .table = AT(table_length),
            .shape = {0, is_new(image) ? 8 : 5, offsetof(Object, fields[1]), 0xc0},
            .field_count = CODER,
        };
    }
    image->classes[THREAD_CLASS].subclass = AT(classes[LEDGER_CLASS]);
    image->classes[LEDGER_CLASS].sibling = AT(classes[WORKER_CLASS]);
    image->classes[WORKER_CLASS].subclass = AT(classes[CARRIER_CLASS]);
}

static void fill_objects(Image *image)
{
    for (int i = 0; i < OBJECTS; i++) {
        uint64_t klass = image->class_addresses[i < THREADS ? THREAD_CLASS : i - THREADS + 1];
        image->objects[i] = (Object){klass << MARK_CLASS_SHIFT | 1, klass, {0}};
    }
    image->objects[STRING].fields[VALUE] = reference(image, CHARACTERS);
    Object *array = &image->objects[CHARACTERS];
    *(image->flags & COMPACT ? &array->klass : &array->fields[0]) = strlen(NAME);
    memcpy(&array->fields[1], is_new(image) ? (const void *)NAME : (const void *)u"" NAME,
           strlen(NAME) * (is_new(image) ? 1 : 2));
    image->objects[LOCK].fields[OWNER] = reference(image, HOLDER);
}

/* JDK 8's monitor has an address in its owner's stack. The other is on its owner's lock stack. */
static void fill_threads(Image *image)
{
    for (int i = 0; i < THREADS; i++) {
        uint64_t self = image->thread_addresses[i] = AT(threads) + i * sizeof(VmThread);
        image->threads[i] = (VmThread){.self = self,
                                       .slot = self,
                                       .next = i + 1 < THREADS ? self + sizeof(VmThread) : 0,
                                       .object = reference(image, i),
                                       .handle = self + offsetof(VmThread, object),
                                       .tid = FIRST_TID + i};
        uint64_t *fields = image->objects[i].fields;
        fields[THREAD_NAME] = reference(image, STRING);
        fields[FIELD_HOLDER] = reference(image, i);
        fields[EETOP] = self;
    }
    image->monitor = (Monitor){reference(image, LEDGER), AT(monitor), is_new(image) ? 1 : 99};
    image->threads[HOLDER].stack_base = image->threads[HOLDER].stack_size = 100;
    image->threads[HOLDER].lock_top = offsetof(VmThread, locked[1]);
    image->threads[HOLDER].locked[0] = AT(objects[LEDGER]);
    image->threads[ENTERER].pending = AT(monitor);
    image->objects[PARKER].fields[STATUS] = 0x291;
    image->objects[PARKER].fields[BLOCKER] = reference(image, LOCK);
    image->thread_count = THREADS;
    image->list = (Array){THREADS, AT(thread_addresses)};
    image->list_address = AT(list);
}

/* Under ZGC all references are stale, and each object has moved to where it was. */
static void fill_heap(Image *image)
{
    image->heap_address = AT(heap);
    image->heap.forwardings = AT(granule);
    for (int i = 0; i < Z_GENERATIONS; i++) {
        const uint64_t generation[] = {i, AT(heap.allocator), AT(heap.page_table), 1, AT(granule)};
        memcpy(&image->heap.generations[i], generation, sizeof generation);
    }
    image->granule = AT(forwarding);
    image->good_colour = image->flags & GENERATIONAL ? 2 * Z_STALE_COLOUR : 0;
    image->good_colour_address = AT(good_colour);
    image->offset_mask = UINT32_MAX;
    image->offset_mask_address = AT(offset_mask);
    image->forwarding = (Forwarding){.start = SCENE_BASE, .shift = 3, .count = Z_ENTRIES};
    for (int i = 0; i < OBJECTS; i++) {
        uint64_t address = AT(objects) + i * sizeof(Object);
        uint64_t index = (address - SCENE_BASE) >> image->forwarding.shift;
        uint32_t place = z_hash(index);
        while (image->forwarding.entries[place % Z_ENTRIES])
            place++;
        image->forwarding.entries[place % Z_ENTRIES] =
            index << Z_FROM_INDEX_SHIFT | address << 1 | 1;
    }
}

/* These three return whether all is as in the seeds. */
static bool dump_threads(const Jvm *jvm)
{
    g_autoptr(GPtrArray) threads = java_threads_read(jvm);
    int waiters = 0;
    for (guint i = 0; i < threads->len; i++) {
        JavaThread *thread = threads->pdata[i];
        java_thread_read_again(jvm, threads, thread);
        assert_one_line(thread->name ?: "");
        assert_one_line(thread->awaited.class_name ?: "");
        waiters += thread->awaited.class_name && thread->owner &&
                   thread->owner->own_tid == FIRST_TID + HOLDER;
    }
    return threads->len == THREADS && waiters == 2;
}

static struct sample_record sample_of(int thread)
{
    return (struct sample_record){.time_ns = clock_now_ns(),
                                  .own_tid = FIRST_TID + thread,
                                  .thread_pointer = AT(threads) + thread * sizeof(VmThread)};
}

/* From memory, and then by the check that it is unchanged. */
static bool name_thread(const Jvm *jvm)
{
    ThreadNames *names = thread_names_new(jvm);
    bool is_named = true;
    for (int round = 0; round < 2; round++) {
        struct sample_record sample = sample_of(HOLDER);
        const char *name = thread_names_find(names, &sample, sample.time_ns);
        assert_one_line(name ?: "");
        is_named &= g_strcmp0(name, NAME) == 0;
        fuzz_pass_time(SECOND_NS);
    }
    thread_names_free(names);
    return is_named;
}

/* As the sweep does, and as BPF does. */
static bool read_wait(const Jvm *jvm, int thread, const char *expected_class)
{
    JavaWaits *waits = java_waits_new(jvm);
    struct sample_record sample = sample_of(thread);
    uint32_t owner = 0;
    java_waits_read(waits, &sample, &sample.awaited, &owner);
    const char *class_name = java_waits_class_name(waits, &sample);
    assert_one_line(class_name ?: "");
    bool is_read =
        owner == FIRST_TID + HOLDER && g_str_has_suffix(class_name ?: "", expected_class);
    java_waits_free(waits);

    struct heap_reader reader = heap_reader_of(jvm);
    struct awaited awaited = {0};
    while (needs_look(&reader))
        look_at_wait(&reader, thread_at_pointer(&reader, sample.thread_pointer), &awaited);
    return is_read && reader.is_certain && awaited.klass == sample.awaited.klass;
}

static void run(const uint8_t *data, size_t size)
{
    static Image image;
    if (size != sizeof image)
        return;
    Jvm jvm = {.memory = scene_show(memcpy(&image, data, size), size),
               .layout = image.layout,
               .entry.anchors.thread_slot = offsetof(VmThread, slot),
               .facts.known = true};
    jvm_describe_objects(&jvm, &(HeapFlags){.has_narrow_references = image.flags & NARROW,
                                            .has_compact_headers = image.flags & COMPACT,
                                            .uses_shenandoah = image.flags & SHENANDOAH,
                                            .uses_z = image.flags & Z,
                                            .z_has_generations = image.flags & GENERATIONAL});
    if (!jvm_has_readable_objects(&jvm))
        return;
    bool is_as_seeded = dump_threads(&jvm);
    is_as_seeded &= name_thread(&jvm);
    is_as_seeded &= read_wait(&jvm, ENTERER, "shop.Ledger");
    is_as_seeded &= read_wait(&jvm, PARKER, "AbstractOwnableSynchronizer");
    if (jvm_has_virtual_threads(&jvm) == is_new(&image) && is_as_seeded)
        fuzz_reached_depth();
}

static void write_seeds(void)
{
    const uint64_t flags[] = {0, NARROW | COMPACT, NARROW | SHENANDOAH, Z, Z | GENERATIONAL};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        static Image image;
        memset(&image, 0, sizeof image);
        image.flags = flags[i];
        image.layout.feature_release = flags[i] ? 25 : 8;
        describe_threads(&image.layout, is_new(&image));
        describe_classes(&image.layout, is_new(&image));
        describe_heap(&image.layout);
        fill_field_table(&image);
        fill_classes(&image);
        fill_objects(&image);
        fill_threads(&image);
        fill_heap(&image);
        fuzz_seed(&image, sizeof image);
    }
}

FUZZ_TARGET(java_objects, .ci_runs = 2000, .is_image = true)
