/*
 * The walker and the readers of nmethods and methods, on any registers, stack, unwind rows and
 * code cache. The JVM's tables stay sound, so that runs are quick and get far.
 */

#include "runtime/hotspot/code_listing.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scene.h"

#define INPUT_BYTES offsetof(Scene, jvm.data.heap)

static Scene sound[SCENE_RELEASES];
static Jvm jvms[SCENE_RELEASES];

static void inspect_once(void)
{
    for (unsigned i = 0; i < SCENE_RELEASES && !jvms[i].memory; i++) {
        scene_fill(&sound[i], i, 0);
        scene_show(&sound[i], sizeof(Scene));
        g_assert(scene_inspect(&jvms[i]));
    }
}

static void run(const uint8_t *data, size_t size)
{
    if (size != INPUT_BYTES)
        return;
    inspect_once();
    const Jvm *jvm = &jvms[data[0] % SCENE_RELEASES];
    Scene scene = sound[data[0] % SCENE_RELEASES];
    scene_show(memcpy(&scene, data, size), offsetof(Scene, jvm.exports));
    perf_map_free(code_cache_list(jvm));
    if (scene_walk(&scene, jvm))
        fuzz_reached_depth();
}

static void write_seeds(void)
{
    for (unsigned start = 0; start < SCENE_STARTS; start++) {
        Scene scene;
        scene_fill(&scene, start % SCENE_RELEASES, start);
        fuzz_seed(&scene, INPUT_BYTES);
    }
}

FUZZ_TARGET(walk, .ci_runs = 10000, .is_image = true)
