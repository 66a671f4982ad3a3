#include "capture/waits/filing.h"

#include "base/clock.h"
#include "bpf/time_grid.h"

#define MAX_PIECES 64
#define PIECES_PER_RECORD 8 /* so that a container's rate of records bounds its memory too */

/* A part of a wait with one state. */
typedef struct {
    TimeSpan span;
    uint64_t weight_ns;
    uint64_t piece_ns;
    uint32_t seed;
} Stretch;

Sample sample_keep(const Sample *sample)
{
    Sample kept = *sample;
    kept.frames = g_memdup2(sample->frames, sample->frame_count * sizeof(FrameId));
    kept.thread = g_strdup(sample->thread);
    return kept;
}

void kept_sample_clear(Sample *kept)
{
    g_free((void *)kept->frames);
    g_free((void *)kept->thread);
    *kept = (Sample){0};
}

uint64_t filing_grain_ns(State state)
{
    return state == STATE_IDLE ? SECOND_NS : 100 * MILLISECOND_NS;
}

static Sample with_ending(Filing *filing, const Sample *plain, State state, const char *lock_class)
{
    Sample sample = *plain;
    sample.state = STATE_NAMES[state];
    sample.class_name = state == STATE_LOCK ? lock_class : NULL;
    FrameId ending = state_ending(filing->profiles->recording, state, sample.class_name);
    g_array_set_size(filing->frames, 0);
    g_array_append_vals(filing->frames, plain->frames, plain->frame_count);
    g_array_append_val(filing->frames, ending);
    sample.frames = (const FrameId *)filing->frames->data;
    sample.frame_count = filing->frames->len;
    return sample;
}

void filing_add_running(Filing *filing, Container *container, const Sample *sample)
{
    unsigned frequency_hz = filing->profiles->recording->facts.frequency_hz;
    Sample running = with_ending(filing, sample, STATE_RUNNING, NULL);
    running.weight = (G_USEC_PER_SEC + frequency_hz / 2) / frequency_hz;
    profiles_add_sample(filing->profiles, container, EVENT_WALL, &running);
}

static Stretch stretch_of(const Filing *filing, const struct wait *wait, TimeSpan part,
                          TimeSpan span, uint64_t piece_ns)
{
    part.from_ns = MAX(part.from_ns, span.from_ns);
    part.until_ns = MIN(part.until_ns, MIN(span.until_ns, filing->end_ns));
    part.until_ns = MAX(part.from_ns, part.until_ns);
    return (Stretch){part, grid_weight_ns(&wait->grid, part.from_ns, part.until_ns), piece_ns,
                     wait->grid.seed};
}

/* Each thread has its own place in a piece, so that many together make an even timeline. */
static void spread(Filing *filing, Container *container, Event event, Sample *sample,
                   const Stretch *stretch)
{
    uint64_t weight = (stretch->weight_ns + MICROSECOND_NS / 2) / MICROSECOND_NS;
    uint64_t pieces = CLAMP(stretch->weight_ns / stretch->piece_ns, 1, MAX_PIECES);
    uint64_t step_ns = (stretch->span.until_ns - stretch->span.from_ns) / pieces;
    uint64_t time_ns =
        stretch->span.from_ns + (uint64_t)(stretch->seed * 0x1p-32 * (double)step_ns);
    for (uint64_t i = 0; i < pieces && weight; i++, time_ns += step_ns) {
        sample->time_ns = time_ns - MIN(time_ns, *filing->window_ns);
        sample->weight = weight / pieces + (i < weight % pieces);
        profiles_add_sample(filing->profiles, container, event, sample);
    }
}

static void add_stretch(Filing *filing, const NamedWait *named, State state, Stretch stretch)
{
    if (!stretch.weight_ns)
        return;
    Sample sample = with_ending(filing, &named->sample, state, named->lock_class);
    spread(filing, named->container, EVENT_WALL, &sample, &stretch);
    if (state == STATE_LOCK)
        spread(filing, named->container, EVENT_LOCK, &sample, &stretch);
}

void filing_add_wait(Filing *filing, const NamedWait *named, const struct wait *wait, TimeSpan span,
                     uint64_t piece_ns)
{
    const uint64_t bounds[] = {wait->since_ns, wait->woken_ns, wait->unthrottled_ns, UINT64_MAX};
    const State states[] = {named->state, STATE_THROTTLED, STATE_RUNNABLE};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        add_stretch(filing, named, states[i],
                    stretch_of(filing, wait, (TimeSpan){bounds[i], bounds[i + 1]}, span, piece_ns));
}

void filing_add_holder(Filing *filing, const NamedWait *holder, const struct wait *wait,
                       TimeSpan span, uint64_t piece_ns, uint64_t extra_ns)
{
    Stretch stretch =
        stretch_of(filing, wait, (TimeSpan){wait->since_ns, wait->woken_ns}, span, piece_ns);
    extra_ns = MIN(extra_ns, wait->since_ns - MIN(wait->since_ns, span.from_ns));
    if (wait->woken_ns <= filing->end_ns) {
        stretch.weight_ns += extra_ns;
        stretch.span.from_ns -= MIN(extra_ns, stretch.span.from_ns);
    }
    Sample sample = with_ending(filing, &holder->sample, STATE_LOCK, holder->lock_class);
    spread(filing, holder->container, EVENT_HOLDER, &sample, &stretch);
}

void filing_add_record(Filing *filing, const NamedWait *named, const struct sample_record *record,
                       uint64_t filed_until_ns)
{
    const struct wait *wait = &record->wait;
    TimeSpan span = {filed_until_ns, record->time_ns};
    uint64_t from_ns = CLAMP(filed_until_ns, wait->since_ns, span.until_ns);
    uint64_t period_ns = UINT64_C(1) << (wait->grid.finest_bits + wait->grid.doublings);
    uint64_t piece_ns = MAX(MAX(period_ns, filing_grain_ns(named->state)),
                            (span.until_ns - from_ns) / PIECES_PER_RECORD);
    if (record->event == EVENT_HOLDER)
        filing_add_holder(filing, named, wait, span, piece_ns, record->weight);
    else
        filing_add_wait(filing, named, wait, span, piece_ns);
}
