/*
 * Epochs tell whether a JVM may have freed what a sample points to.
 *
 * A sample holds addresses of methods and compiled code, which the collector reads some time later.
 * By then the JVM may have unloaded or redefined a class, and given its memory to another. But it
 * frees a method only after a safepoint has shown that no thread runs it. So a method that runs
 * between two safepoints stays at its address until the second one. That span is an epoch. The same
 * holds for compiled code, except on JDK 12 to 19 (see keeps_code_in_epoch in struct jvm_entry).
 *
 * The sampler reads one of the JVM's performance counters, which changes at each safepoint, and
 * sends it as the sample's epoch. While the counter has that value, the sample's addresses mean
 * what they meant. So work is done once in an epoch: stamps (bpf/method_stamp.h), confirmations
 * (confirmations.h) and the collector's look-ups of methods. A walk that the collector finishes
 * from a copied stack may read the JVM's memory only while the sample's epoch lasts.
 */
#pragma once

/* The other bits are the counter's. */
#define EPOCH_COUNTED 0x80000000
/* There is no counter, as with -XX:-UsePerfData, so nothing is reused. */
#define EPOCH_UNCOUNTED 1
/* The sampler did not know the JVM. This one lasts until anything is freed. */
#define EPOCH_OF_NEW_JVM 0
/* The thread is checked afterwards not to have run, so nothing on its stack can have been freed. */
#define EPOCH_OF_STILL_THREAD 2
