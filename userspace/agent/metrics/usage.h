/* What the agent and all its processes use, from the part of /proc that needs no privilege. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    double cpu_seconds;      /* of processes that have ended too */
    uint64_t resident_bytes; /* a page counts in each process that maps it */
    uint64_t processes;      /* 0 if /proc hides the agent, and the figures above are unknown */
    uint64_t open_fds;       /* of the agent alone */
} Usage;

typedef struct {
    pid_t agent;
    DIR *fds;
    double cpu_seconds; /* the last reading */
} UsageMeter;

/* Call this with privileges. It keeps a folder that can be listed without them, but not entered. */
UsageMeter usage_meter_open(pid_t agent);

/* CPU time never falls from one reading to the next. */
Usage usage_meter_read(UsageMeter *meter);
