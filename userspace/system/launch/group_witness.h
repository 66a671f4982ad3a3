/*
 * Tells a signal that was sent to our whole process group, as by sudo, timeout or `kill %1`, from
 * one that was sent to us alone. Nothing in a signal says so. The witness is an idle member of the
 * group that blocks signals, so that /proc shows which it was sent. It runs cat: a copy of this
 * program would also be hit by `pkill jprof-bpf`.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 on a host without cat, where no signal counts as the group's */
    int input; /* it ends when this is closed */
    uint64_t unclaimed;
} GroupWitness;

/* It watches the signals that the caller blocks. */
void group_witness_start(GroupWitness *witness);
void group_witness_stop(GroupWitness *witness);

/* Ask once for each signal taken. The kernel signals a group's newer members first. */
bool group_witness_saw(GroupWitness *witness, int number);

/* Call it while we have no signal: it forgets any that was sent to the witness alone. */
void group_witness_forget_own(GroupWitness *witness);
