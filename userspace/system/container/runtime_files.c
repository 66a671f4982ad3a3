#include "system/container/runtime_files.h"

#include <string.h>

#define MAX_TEXT_BYTES 1024

static void naming_free(void *data)
{
    Naming *naming = data;
    g_free(naming->name);
    g_free(naming->image);
    g_free(naming->namespace);
    g_free(naming->pod);
    g_free(naming->pod_uid);
    g_free(naming->container);
    g_free(naming);
}

static Naming *add_naming(GHashTable *table, const char *key)
{
    Naming *naming = g_new0(Naming, 1);
    g_hash_table_insert(table, g_strdup(key), naming);
    return naming;
}

/* NULL unless it is a string that is neither empty nor overlong, and holds no NUL. */
static const char *text_of(const json_t *value)
{
    const char *text = json_string_value(value);
    size_t length = json_string_length(value);
    return length && length <= MAX_TEXT_BYTES && strlen(text) == length ? text : NULL;
}

static const char *text_at(const json_t *object, const char *key)
{
    return text_of(json_object_get(object, key));
}

/* No runtime allows a slash in a name. With one, a container could pass for a pod. */
static char *copy_name(const char *text)
{
    return text && *text && !strchr(text, '/') ? g_strdup(text) : NULL;
}

/*
 * Kubelet sets these after a pod's own labels, and CRI-O sets labels after the pod's annotations.
 * It and cri-dockerd call the pause container POD.
 */
static void read_kubelet_labels(Naming *naming, const json_t *labels)
{
    naming->pod_uid = copy_name(text_at(labels, "io.kubernetes.pod.uid"));
    if (!naming->pod_uid)
        return;
    naming->namespace = copy_name(text_at(labels, "io.kubernetes.pod.namespace"));
    naming->pod = copy_name(text_at(labels, "io.kubernetes.pod.name"));
    naming->container = copy_name(text_at(labels, "io.kubernetes.container.name"));
}

/*
 * containerd sets these after any of the pod's annotations that it passes on. It sets no container
 * name or image for a pause container, so there those could be the pod's own.
 */
static void read_containerd(GHashTable *table, const json_t *json)
{
    const json_t *notes = json_object_get(json, "annotations");
    Naming *naming = add_naming(table, OWN_NAMING);
    naming->name = copy_name(text_at(notes, "nerdctl/name"));
    naming->namespace = copy_name(text_at(notes, "io.kubernetes.cri.sandbox-namespace"));
    naming->pod = copy_name(text_at(notes, "io.kubernetes.cri.sandbox-name"));
    naming->pod_uid = copy_name(text_at(notes, "io.kubernetes.cri.sandbox-uid"));
    if (g_strcmp0(text_at(notes, "io.kubernetes.cri.container-type"), "sandbox") == 0) {
        naming->container = g_strdup("POD");
        return;
    }
    naming->container = copy_name(text_at(notes, "io.kubernetes.cri.container-name"));
    naming->image = g_strdup(text_at(notes, "io.kubernetes.cri.image-name"));
}

/* For a pause container, a pod's annotation can replace any `io.kubernetes.cri-o` key. */
static void read_crio(GHashTable *table, const json_t *json)
{
    const json_t *notes = json_object_get(json, "annotations");
    Naming *naming = add_naming(table, OWN_NAMING);
    read_kubelet_labels(naming, notes);
    if (g_strcmp0(naming->container, "POD") != 0)
        naming->image = g_strdup(text_at(notes, "io.kubernetes.cri-o.ImageName"));
}

/* Labels can come from the image, but with cri-dockerd those of kubelet replace them. */
static void read_docker(GHashTable *table, const json_t *json)
{
    const json_t *config = json_object_get(json, "Config");
    const char *name = text_at(json, "Name");
    Naming *naming = add_naming(table, OWN_NAMING);
    naming->name = copy_name(name && *name == '/' ? name + 1 : name);
    naming->image = g_strdup(text_at(config, "Image"));
    read_kubelet_labels(naming, json_object_get(config, "Labels"));
}

/* One list has all containers. The metadata of each is JSON in a string. */
static void read_podman(GHashTable *table, const json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++) {
        const json_t *entry = json_array_get(json, i);
        const char *id = text_at(entry, "id");
        if (!id)
            continue;
        Naming *naming = add_naming(table, id);
        naming->name = copy_name(text_of(json_array_get(json_object_get(entry, "names"), 0)));
        json_t *metadata =
            json_loads(json_string_value(json_object_get(entry, "metadata")), 0, NULL);
        naming->image = g_strdup(text_at(metadata, "image-name"));
        json_decref(metadata);
    }
}

static const NodeFileFormat containerd = {.read_json = read_containerd, .free_value = naming_free};
static const NodeFileFormat crio = {.read_json = read_crio, .free_value = naming_free};
static const NodeFileFormat docker = {.read_json = read_docker, .free_value = naming_free};
static const NodeFileFormat podman = {.read_json = read_podman, .free_value = naming_free};

#define TASKS "/io.containerd.runtime.v2.task/*"
#define STORE "/*-containers"
#define DOCKER_SETTINGS "/etc/docker/daemon.json"
#define REMAPPED_USER "/[0-9]*.[0-9]*"

const RuntimeFiles runtime_files[] = {
    {"containerd", "/run/containerd", TASKS, "/config.json", &containerd, NULL},
    {"k3s or RKE2", "/run/k3s/containerd", TASKS, "/config.json", &containerd, NULL},
    {"k0s", "/run/k0s/containerd", TASKS, "/config.json", &containerd, NULL},
    {"MicroK8s", "/var/snap/microk8s/common/run/containerd", TASKS, "/config.json", &containerd,
     NULL},
    {"CRI-O", "/run/containers/storage", STORE, "/userdata/config.json", &crio, NULL},
    {"Docker", "/var/lib/docker", "/containers", "/config.v2.json", &docker, DOCKER_SETTINGS},
    {"Docker", "/var/lib/docker", REMAPPED_USER "/containers", "/config.v2.json", &docker,
     DOCKER_SETTINGS},
    {"Docker", "/var/snap/docker/common/var-lib-docker", "/containers", "/config.v2.json", &docker,
     "/var/snap/docker/current/config/daemon.json"},
    {"Podman", "/var/lib/containers/storage", STORE, "containers.json", &podman, NULL},
    {"Podman", "/var/lib/containers/storage", STORE, "volatile-containers.json", &podman, NULL},
    {"Podman", "/run/containers/storage", STORE, "volatile-containers.json", &podman, NULL},
    {0},
};

static void read_settings(GHashTable *table, const json_t *json)
{
    const char *home = text_at(json, "data-root");
    if (home)
        g_hash_table_insert(table, g_strdup("home"), g_canonicalize_filename(home, "/"));
}

const char *runtime_files_home(const RuntimeFiles *row, NodeFiles *files)
{
    static const NodeFileFormat format = {.read_json = read_settings, .free_value = g_free};
    GHashTable *settings = row->settings ? node_files_read(files, row->settings, &format) : NULL;
    const char *home = settings ? g_hash_table_lookup(settings, "home") : NULL;
    return home ? home : row->home;
}
