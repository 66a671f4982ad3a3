#include "report/diff/diff.h"

#include "report/json_text.h"

#define DIFF_FORMAT 1
#define MAX_CHANGES 50

static json_t *describe_changes(const GArray *changes)
{
    json_t *json = json_array();
    for (guint i = 0; i < MIN(changes->len, MAX_CHANGES); i++) {
        const Change *change = &g_array_index(changes, Change, i);
        json_array_append_new(json, json_pack("{s:s, s:s, s:f, s:f, s:f, s:b}", "name",
                                              change->name, "kind", METHOD_KIND_NAMES[change->kind],
                                              "before", change->before, "after", change->after,
                                              "change", change_size(change), "may_be_chance",
                                              change_may_be_chance(change)));
    }
    return json;
}

static json_t *describe_side(const ComparedSide *side)
{
    return json_pack("{s:f, s:I, s:f, s:o, s:f}", "amount", (double)side->weight * side->worth,
                     "weight", (json_int_t)side->weight, "worth", side->worth, "seconds",
                     side->seconds > 0 ? json_real(side->seconds) : json_null(), "sample_weight",
                     side->sample_weight);
}

char *change_json_format(const Comparison *comparison, const Gate *gate, bool for_page)
{
    json_auto_t *json = json_pack(
        "{s:i, s:s, s:s, s:s, s:o, s:o, s:o, s:o, s:n}", "format", DIFF_FORMAT, "event",
        EVENTS[comparison->measure.event].name, "compare", BASIS_NAMES[comparison->basis], "unit",
        comparison->unit, "before", describe_side(&comparison->sides[0]), "after",
        describe_side(&comparison->sides[1]), "changes", describe_changes(comparison->methods),
        "endings", describe_changes(comparison->endings), "gate");
    if (gate)
        json_object_set_new(json, "gate",
                            json_pack("{s:f, s:b, s:o}", "fail_above", gate->percent, "failed",
                                      gate->grown->len > 0, "methods",
                                      describe_changes(gate->grown)));
    return json_text(json, for_page);
}
