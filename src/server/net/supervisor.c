#include "server/net/supervisor.h"

#include "common/system/log.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void supervisor_tell_ready(void) {
    static const char message[] = "READY=1";
    const char *path = getenv("NOTIFY_SOCKET");
    if (!path || !*path)
        return;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = strlen(path);
    if (size >= sizeof address.sun_path) {
        log_warning("cannot tell systemd that the server is ready: NOTIFY_SOCKET is too long");
        return;
    }
    memcpy(address.sun_path, path, size + 1);
    if (path[0] == '@') // An abstract socket.
        address.sun_path[0] = '\0';
    socklen_t address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size);
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sender < 0 || sendto(sender, message, strlen(message), 0, (struct sockaddr *)&address, address_size) < 0)
        log_warning("cannot tell systemd that the server is ready: %s", strerror(errno));
    if (sender >= 0)
        close(sender);
}
