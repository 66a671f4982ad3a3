/* The collector's side of jvmhelper/control.h. The JVM can write anything into the page. */
#pragma once

#include "jvmhelper/control.h"
#include "runtime/hotspot/attach/gate.h"

#define LEASE_SECONDS 30

/* Whether `maps`, the text of /proc/PID/maps, shows a page. */
bool control_page_is_in(const char *maps);

/* Opens the page that `maps` shows. */
int control_page_open(int proc_fd, const char *maps, int access_mode, GError **error);

/* It is writable if `fd` is. */
ControlPage *control_page_map(int fd, GError **error);
void control_page_unmap(ControlPage *control);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ControlPage, control_page_unmap)

void control_page_renew_lease(ControlPage *control);
bool control_page_has_lease(const ControlPage *control);

/* The helper stops at its next event, and removes its map if that is still there. */
void control_page_end_lease(ControlPage *control);

/* Makes a running helper stop at its next event, and leaves its map. For the owner only. */
void control_page_stop(ControlPage *control, WriterStatus cause, int error_number);

/* True if the helper is keeping its map current; else a verdict that says why not. */
bool control_page_is_current(const ControlPage *control, GError **error);

/* When the helper stopped, on our clock. */
uint64_t control_page_stop_time_ns(const ControlPage *control);
