/* A JVM's tables, and all that is read by the layout that they claim. */

#include "runtime/hotspot/code_listing.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scene.h"

static void run(const uint8_t *data, size_t size)
{
    static Scene scene;
    Jvm jvm;
    if (size != sizeof scene)
        return;
    scene_show(memcpy(&scene, data, size), size);
    if (!scene_inspect(&jvm))
        return;
    assert_one_line(jvm.facts.version);
    g_autoptr(PerfMap) map = code_cache_list(&jvm);
    bool is_listed =
        perf_map_line_count(map) == BLOCK_COUNT + 1; /* with the call stub's own line */
    if (scene_walk(&scene, &jvm) && is_listed && jvm.facts.known && jvm.entry.anchors.thread_slot)
        fuzz_reached_depth();
}

static void write_seeds(void)
{
    for (unsigned release = 0; release < SCENE_RELEASES; release++) {
        Scene scene;
        scene_fill(&scene, release, START_IN_COMPILED_LOOP);
        fuzz_seed(&scene, sizeof scene);
    }
}

FUZZ_TARGET(jvm, .ci_runs = 2500, .is_image = true)
