#include "capture/generations.h"

uint32_t generations_take(Generations *generations)
{
    generations->in_use = generations->in_use ?: g_hash_table_new(NULL, NULL);
    do
        generations->last++;
    while (!generations->last ||
           !g_hash_table_add(generations->in_use, GUINT_TO_POINTER(generations->last)));
    return generations->last;
}

void generations_return(Generations *generations, uint32_t generation)
{
    g_hash_table_remove(generations->in_use, GUINT_TO_POINTER(generation));
    if (g_hash_table_size(generations->in_use) == 0)
        g_clear_pointer(&generations->in_use, g_hash_table_unref);
}
