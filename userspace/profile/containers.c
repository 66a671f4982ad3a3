#include "profile/containers.h"

#include "base/hash.h"

RecordedContainers recorded_containers_make(void)
{
    return (RecordedContainers){g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free),
                                g_string_chunk_new(4096)};
}

void recorded_containers_clear(RecordedContainers *containers)
{
    g_hash_table_unref(containers->by_key);
    g_string_chunk_free(containers->texts);
}

/* The separator is no UTF-8, so no name holds it. */
static char *key_of(const ProfileIdentity *identity)
{
    return g_strjoin("\xff", identity->cgroup ?: "", identity->container_id ?: identity->name,
                     NULL);
}

static const char *keep(RecordedContainers *containers, const char *text)
{
    return text ? g_string_chunk_insert(containers->texts, text) : NULL;
}

static ProfileIdentity keep_identity(RecordedContainers *containers, ProfileIdentity copy)
{
    const char **texts[] = {&copy.name,  &copy.cgroup, &copy.container_id, &copy.container,
                            &copy.image, &copy.pod,    &copy.namespace,    &copy.pod_uid};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = keep(containers, *texts[i]);
    return copy;
}

static int count_names(const ProfileIdentity *identity)
{
    return (identity->container != NULL) + (identity->pod != NULL);
}

const RecordedContainer *recorded_containers_find(RecordedContainers *containers,
                                                  const ProfileIdentity *identity)
{
    g_autofree char *key = key_of(identity);
    RecordedContainer *container = g_hash_table_lookup(containers->by_key, key);
    if (!container)
        return NULL;
    /* A whole name is never replaced, since a query may have dropped samples because of it. */
    ProfileIdentity *known = &container->identity;
    if (identity_lacks_name(known) && count_names(identity) > count_names(known))
        *known = keep_identity(containers, *identity);
    known->image = known->image ?: keep(containers, identity->image);
    return container;
}

const RecordedContainer *recorded_containers_add(RecordedContainers *containers,
                                                 const ProfileIdentity *identity)
{
    const RecordedContainer *known = recorded_containers_find(containers, identity);
    if (known)
        return known;
    RecordedContainer *container = g_new(RecordedContainer, 1);
    *container = (RecordedContainer){keep_identity(containers, *identity),
                                     g_hash_table_size(containers->by_key)};
    g_hash_table_insert(containers->by_key, key_of(identity), container);
    return container;
}
