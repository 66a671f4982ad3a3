#include "system/container/node_names.h"

#include "base/messages.h"
#include "system/container/runtime_files.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define CONTAINER_LOGS "/var/log/containers"
#define POD_LOGS "/var/log/pods"
#define ID_LENGTH 64

/* A folder that a row of runtime_files stands for on this node. */
typedef struct {
    const RuntimeFiles *row;
    char *folder;
} Place;

struct NodeNames {
    NodeFiles *files;
    GArray *places;
    bool is_in_batch;
};

static void keep_name(GHashTable *table, const char *name)
{
    g_hash_table_add(table, g_strdup(name));
}

/*
 * POD_NAMESPACE_CONTAINER-ID.log, by id. Kubelet cuts a name that is too long, perhaps within the
 * pod's name, which may then end in another container's id.
 */
static void keep_container_log(GHashTable *table, const char *name)
{
    const char *dash = strrchr(name, '-');
    bool has_id = dash && strlen(dash) == strlen("-.log") + ID_LENGTH;
    if (has_id && g_str_has_suffix(dash, ".log") && strchr(name, '_'))
        g_hash_table_insert(table, g_strndup(dash + 1, ID_LENGTH), g_strdup(name));
}

/* NAMESPACE_POD_UID, by uid. A static pod may reuse a uid: then neither name is safe. */
static void keep_pod_log(GHashTable *table, const char *name)
{
    const char *mark = strrchr(name, '_');
    if (mark)
        g_hash_table_insert(table, g_strdup(mark + 1),
                            g_hash_table_contains(table, mark + 1) ? NULL : g_strdup(name));
}

static const NodeFileFormat listing = {.read_entry = keep_name};
static const NodeFileFormat container_logs = {.read_entry = keep_container_log,
                                              .free_value = g_free};
static const NodeFileFormat pod_logs = {.read_entry = keep_pod_log, .free_value = g_free};

static void place_clear(void *place)
{
    g_free(((Place *)place)->folder);
}

NodeNames *node_names_new(const char *host_root, GError **error)
{
    NodeFiles *files = node_files_new(host_root, error);
    if (!files)
        return NULL;
    NodeNames *names = g_new0(NodeNames, 1);
    names->files = files;
    names->places = g_array_new(false, false, sizeof(Place));
    g_array_set_clear_func(names->places, place_clear);
    return names;
}

void node_names_free(NodeNames *names)
{
    node_files_free(names->files);
    g_array_unref(names->places);
    g_free(names);
}

/* The row's folder up to its glob, or all of it. Sets *glob to the rest, with no leading slash. */
static char *fixed_folder(NodeNames *names, const RuntimeFiles *row, const char **glob)
{
    const char *wild = strpbrk(row->folder, "*[");
    const char *end = wild ? memrchr(row->folder, '/', wild - row->folder) : strchr(row->folder, 0);
    *glob = wild ? end + 1 : NULL;
    return g_strdup_printf("%s%.*s", runtime_files_home(row, names->files),
                           (int)(end - row->folder), row->folder);
}

static void find_places(NodeNames *names, const RuntimeFiles *row)
{
    const char *glob = NULL;
    g_autofree char *folder = fixed_folder(names, row, &glob);
    GHashTable *entries = node_files_read(names->files, folder, &listing);
    if (!entries)
        return;
    if (!glob) {
        g_array_append_val(names->places, ((Place){row, g_steal_pointer(&folder)}));
        return;
    }
    const char *rest = strchrnul(glob, '/');
    g_autofree char *pattern = g_strndup(glob, rest - glob);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, entries);
    for (void *entry; g_hash_table_iter_next(&iterator, &entry, NULL);) {
        if (fnmatch(pattern, entry, 0) != 0)
            continue;
        Place place = {row, g_strconcat(folder, "/", entry, rest, NULL)};
        g_array_append_val(names->places, place);
    }
}

static void start_round(NodeNames *names)
{
    node_files_start_round(names->files);
    g_array_set_size(names->places, 0);
    for (const RuntimeFiles *row = runtime_files; row->runtime; row++)
        find_places(names, row);
}

void node_names_begin_batch(NodeNames *names)
{
    start_round(names);
    names->is_in_batch = true;
}

void node_names_end_batch(NodeNames *names)
{
    names->is_in_batch = false;
}

static void *look_up(NodeNames *names, const char *path, const NodeFileFormat *format,
                     const char *key)
{
    GHashTable *table = node_files_read(names->files, path, format);
    return table ? g_hash_table_lookup(table, key) : NULL;
}

static void set_once(char **field, const char *value)
{
    if (!*field)
        *field = g_strdup(value);
}

static bool differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static void take_pod_names(Container *container, const Naming *naming)
{
    if (!naming->namespace || !naming->pod || differ(container->pod_uid, naming->pod_uid) ||
        differ(container->namespace, naming->namespace) || differ(container->pod, naming->pod) ||
        differ(container->own_name, naming->container))
        return;
    set_once(&container->pod_uid, naming->pod_uid);
    set_once(&container->namespace, naming->namespace);
    set_once(&container->pod, naming->pod);
    set_once(&container->own_name, naming->container);
    set_once(&container->image, naming->image);
    container->is_sandbox = g_strcmp0(container->own_name, "POD") == 0;
}

/* Kubelet joins three names with "_", which none of them can hold. NULL if this is not that. */
static char **split_in_three(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "_", 0);
    bool is_whole = g_strv_length(parts) == 3 && *parts[0] && *parts[1] && *parts[2];
    return is_whole ? g_steal_pointer(&parts) : NULL;
}

/* The link leads to POD_LOGS/NAMESPACE_POD_UID/CONTAINER/N.log. */
static char *pod_uid_of_link(NodeNames *names, const char *link)
{
    g_autofree char *path = g_build_filename(CONTAINER_LOGS, link, NULL);
    g_autofree char *target = node_files_read_link(names->files, path);
    g_auto(GStrv) folders = g_strsplit(target ? target : "", "/", 0);
    guint count = g_strv_length(folders);
    g_auto(GStrv) parts = count >= 3 ? split_in_three(folders[count - 3]) : NULL;
    return parts ? g_strdup(parts[2]) : NULL;
}

static void fill_from_container_log(NodeNames *names, Container *container)
{
    const char *link = look_up(names, CONTAINER_LOGS, &container_logs, container->id);
    if (!link)
        return;
    g_autofree char *stem = g_strndup(link, strrchr(link, '-') - link);
    g_auto(GStrv) parts = split_in_three(stem);
    if (!parts)
        return;
    g_autofree char *uid = pod_uid_of_link(names, link);
    Naming naming = {.pod = parts[0], .namespace = parts[1], .container = parts[2], .pod_uid = uid};
    take_pod_names(container, &naming);
}

static void fill_from_pod_log(NodeNames *names, Container *container)
{
    const char *folder = look_up(names, POD_LOGS, &pod_logs, container->pod_uid);
    g_auto(GStrv) parts = folder ? split_in_three(folder) : NULL;
    if (parts)
        take_pod_names(container, &(Naming){.namespace = parts[0], .pod = parts[1]});
}

static bool is_per_container(const RuntimeFiles *row)
{
    return row->file[0] == '/';
}

static const Naming *naming_at(NodeNames *names, const Place *place, const char *id)
{
    const RuntimeFiles *row = place->row;
    bool is_own = is_per_container(row);
    if (!look_up(names, place->folder, &listing, is_own ? id : row->file))
        return NULL;
    g_autofree char *path = g_strconcat(place->folder, "/", is_own ? id : "", row->file, NULL);
    return look_up(names, path, row->format, is_own ? OWN_NAMING : id);
}

/* Any image can carry a pod's labels, so they count only for what is known to be in a pod. */
static void fill_from_runtime(NodeNames *names, const Place *place, Container *container)
{
    const Naming *naming = naming_at(names, place, container->id);
    if (!naming)
        return;
    if (container->pod_uid || container->pod) {
        take_pod_names(container, naming);
    } else if (naming->name) {
        set_once(&container->own_name, naming->name);
        set_once(&container->image, naming->image);
    }
}

static void rename_container(Container *container, const char *source)
{
    g_autofree char *former = g_strdup(container->name);
    container_update_name(container);
    if (g_strcmp0(former, container->name) != 0)
        print_verbose("container %s is named %s, from %s", former, container->name, source);
}

bool node_names_fill(NodeNames *names, Container *container)
{
    if (!container->id)
        return true;
    if (!names->is_in_batch)
        start_round(names);

    /* Kubelet's names come first, and a runtime's file that contradicts them is ignored. */
    fill_from_container_log(names, container);
    rename_container(container, CONTAINER_LOGS);
    if (container->pod_uid && !container->pod)
        fill_from_pod_log(names, container);
    rename_container(container, POD_LOGS);
    for (guint i = 0; i < names->places->len && !(container->own_name && container->image); i++) {
        const Place *place = &g_array_index(names->places, Place, i);
        fill_from_runtime(names, place, container);
        rename_container(container, place->folder);
    }
    return container->own_name;
}

static void source_free(void *source)
{
    g_free(((NameSource *)source)->path);
    g_free(source);
}

static gboolean has_path(const void *source, const void *path)
{
    return strcmp(((const NameSource *)source)->path, path) == 0;
}

static void try_source(NodeNames *names, GPtrArray *sources, const char *runtime, const char *path,
                       const NodeFileFormat *format)
{
    if (g_ptr_array_find_with_equal_func(sources, path, has_path, NULL))
        return;
    int error = node_files_read(names->files, path, format) ? 0 : errno;
    NameSource source = {runtime, g_strdup(path), error};
    g_ptr_array_add(sources, g_memdup2(&source, sizeof source));
}

/* A list of all containers is a source of its own, since it can be too large or broken. */
static void try_list(NodeNames *names, GPtrArray *sources, const Place *place)
{
    const RuntimeFiles *row = place->row;
    if (is_per_container(row) || !look_up(names, place->folder, &listing, row->file))
        return;
    g_autofree char *path = g_build_filename(place->folder, row->file, NULL);
    try_source(names, sources, row->runtime, path, row->format);
}

GPtrArray *node_names_try_sources(NodeNames *names)
{
    GPtrArray *sources = g_ptr_array_new_with_free_func(source_free);
    start_round(names);
    try_source(names, sources, "kubelet", CONTAINER_LOGS, &container_logs);
    try_source(names, sources, "kubelet", POD_LOGS, &pod_logs);
    for (const RuntimeFiles *row = runtime_files; row->runtime; row++) {
        const char *glob = NULL;
        g_autofree char *folder = fixed_folder(names, row, &glob);
        try_source(names, sources, row->runtime, folder, &listing);
    }
    for (guint i = 0; i < names->places->len; i++)
        try_list(names, sources, &g_array_index(names->places, Place, i));
    return sources;
}
