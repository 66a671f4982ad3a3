/* Sends a store's windows to a backend, from a process of its own that has no privileges. */
#pragma once

#include "base/service.h"

/* As the user gave them; NULL where none was given. */
typedef struct {
    char *url;
    char *format;
    char **labels;
    char *tenant;
    char *ca_file;
    char *secret_file;
} PushOptions;

/*
 * Finds wrong usage. It opens no file. Call it before any thread or process is started, as it also
 * takes the credentials out of the environment, with or without a URL.
 */
bool push_check_options(const PushOptions *options, GError **error);

/* Whether the process that pushes will be able to load libcurl. */
bool push_check_library(GError **error);

/* The store is open. Fails if a file that the options name cannot be used. */
Service *push_start(const PushOptions *options, const char *store_path, int counters_fd,
                    GError **error);

/* The process runs as the store's owner, unless that is root. That takes capabilities. */
bool push_changes_user(uid_t owner);
bool push_check_owner(uid_t owner, GError **error);

/* argv[0] is the role. */
int push_child_main(int argc, char **argv);
