/* A sample of the model JVM, with all that walking and naming it reads. */
#pragma once

#include "bpf/records.h"
#include "runtime/hotspot/jvm.h"
#include "tests/fuzz/model/jvm.h"

#define SCENE_BASE 0x10000 /* its address */
#define SCENE_FUNCTIONS 8

/* Its bytes are also the process's memory. Inputs cover the first, so order matters. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
typedef struct {
    uint64_t release_index;
    uint32_t epoch;
    struct walk_cursor cursor;
    union unwind_row rows[SCENE_FUNCTIONS];
    uint8_t native_code[SCENE_FUNCTIONS][8];
    _Alignas(16) uint64_t stack[48];
    ModelJvm jvm;
} Scene;

#define SCENE_RELEASES 4
#define SCENE_STARTS 20
#define START_IN_COMPILED_LOOP 9

/* Its stack is whole, from whichever place the thread is interrupted at. */
void scene_fill(Scene *scene, unsigned release_index, unsigned start);

/* Makes these first bytes of a scene the process's memory, over the rest of the last one. */
Memory *scene_show(const void *bytes, size_t size);

/* Of the scene that is shown. Returns false unless the JVM is ready. */
bool scene_inspect(Jvm *jvm);

/* Walks and names the sample as the collector does. True if it is whole, with the model's names. */
bool scene_walk(const Scene *scene, const Jvm *jvm);
