/* What a JVM answers on its attach socket. A thread of ours plays the JVM. */

#include "base/fd.h"
#include "runtime/hotspot/attach/listener.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

static GAsyncQueue *replies;

static void *serve(void *listener)
{
    for (;;) {
        scoped_fd int fd = accept(GPOINTER_TO_INT(listener), NULL, NULL);
        g_autoptr(GBytes) reply = g_async_queue_pop(replies);
        char request[256];
        g_assert(read(fd, request, sizeof request) > 0);
        send(fd, g_bytes_get_data(reply, NULL), g_bytes_get_size(reply), MSG_NOSIGNAL);
    }
    return NULL;
}

static Job *start_jvm(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", fuzz_folder());
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
    g_assert(listen(listener, 1) == 0);
    replies = g_async_queue_new();
    g_thread_unref(g_thread_new("jvm", serve, GINT_TO_POINTER(listener)));

    static Job job;
    job_init(&job);
    job.pid = getpid();
    job.fds[FD_SOCKET] = open(address.sun_path, O_PATH | O_CLOEXEC);
    job.fds[FD_PIDFD] = fuzz_file("", 0); /* always readable, so nothing waits for the JVM's end */
    return &job;
}

static void run(const uint8_t *data, size_t size)
{
    static Job *job;
    job = job ?: start_jvm();
    g_async_queue_push(replies, g_bytes_new(data, size));
    g_autoptr(GError) error = NULL;
    bool is_loaded = listener_load(job, "/tmp/helper.so", "start", &error);

    g_autofree char *text = fuzz_text(data, size);
    g_assert(is_loaded == listener_reply_is_success(text) && !job->is_unanswered);
    g_assert(is_loaded == !error);
    if (error) {
        assert_one_line(error->message);
        g_assert(strlen(error->message) < sizeof job->reason);
    }
    if (!error || strstr(error->message, "return code"))
        fuzz_reached_depth();
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("0\n0\n");
    FUZZ_SEED_TEXT("0\nreturn code: 0\n");
    g_autofree char *lengthy = g_strdup_printf("0\nreturn code: 22\n\033[2J%300s", "\xff");
    fuzz_seed(lengthy, strlen(lengthy));
}

FUZZ_TARGET(attach_reply, .ci_runs = 3000)
