#include "runtime/hotspot/attach/map_reader.h"

#include "runtime/hotspot/attach/control_page.h"
#include "runtime/hotspot/attach/map_file.h"

struct MapReader {
    int fd;
    const ControlPage *control;
    uint32_t generation;
    PerfMap *lines;
    MapCursor cursor;
    uint64_t from_ns;  /* `lines` has all code that ran from here... */
    uint64_t until_ns; /* ...to here */
    bool is_finished;  /* no more will be read */
};

MapReader *map_reader_new(int fd, const ControlPage *control, uint32_t generation, uint64_t from_ns)
{
    MapReader *reader = g_new(MapReader, 1);
    *reader = (MapReader){
        .fd = fd,
        .control = control,
        .generation = generation,
        .lines = perf_map_new(),
        .from_ns = from_ns,
    };
    return reader;
}

void map_reader_free(MapReader *reader)
{
    perf_map_free(reader->lines);
    g_free(reader);
}

/* The status is read before the file, so the file has every line up to the time of that status. */
static void catch_up(MapReader *reader, uint64_t alive_ns)
{
    bool has_stopped = reader->control->status != WRITER_CURRENT;
    uint64_t writing_ns =
        has_stopped ? MIN(alive_ns, control_page_stop_time_ns(reader->control)) : alive_ns;
    bool is_sound = reader->control->generation == reader->generation &&
                    map_file_read_more(reader->fd, &reader->cursor, reader->lines);
    if (is_sound)
        perf_map_forget_lines(reader->lines); /* or they would pile up as addresses are reused */
    if (is_sound && writing_ns > EVENT_LAG_NS)
        reader->until_ns = MAX(reader->until_ns, writing_ns - EVENT_LAG_NS);
    reader->is_finished = has_stopped || !is_sound;
}

const char *map_reader_name(MapReader *reader, uint64_t address, uint64_t time_ns,
                            uint64_t alive_ns)
{
    if (time_ns < reader->from_ns || time_ns + EVENT_LAG_NS > alive_ns)
        return NULL;
    if (time_ns > reader->until_ns && !reader->is_finished)
        catch_up(reader, alive_ns);
    if (time_ns > reader->until_ns)
        return NULL;
    const char *name = perf_map_find_unambiguous(reader->lines, address);
    return name && *name != MAP_NOT_A_METHOD ? name : NULL;
}
