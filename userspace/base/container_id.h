#pragma once

/* How much of a container's id is shown, as by Docker. */
#define SHORT_ID_LENGTH 12
