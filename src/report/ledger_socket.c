/* Reaching the ledger with no help from the environment or the file system.
 *
 * The command adopts orphans, so it is an ancestor of all its processes. It listens at an abstract
 * socket that is named after its own id, and answers a descendant with the open ledger. So a
 * process finds it even after `env -i`, or as another user. */
#include "report/ledger.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A message of one byte, with one descriptor beside it. */
typedef struct parcel {
    char byte;
    struct iovec body;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
} parcel;

static void start_parcel(parcel *p) {
    *p = (parcel){.body = {.iov_base = &p->byte, .iov_len = 1}};
    p->message = (struct msghdr){.msg_iov = &p->body,
                                 .msg_iovlen = 1,
                                 .msg_control = p->control,
                                 .msg_controllen = sizeof p->control};
}

socklen_t report_ledger_address(const gs_process *command, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
                          "gridstride-ledger-%d-%llu", (int)command->id, command->start_time);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

bool report_ledger_peer(int connection, struct ucred *peer) {
    socklen_t length = sizeof *peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, peer, &length) == 0;
}

void report_ledger_send(int connection, int file) {
    parcel p;
    start_parcel(&p);
    struct cmsghdr *header = CMSG_FIRSTHDR(&p.message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof file);
    memcpy(CMSG_DATA(header), &file, sizeof file);
    sendmsg(connection, &p.message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static int receive(int connection) {
    parcel p;
    int file = -1;
    start_parcel(&p);
    if (TEMP_FAILURE_RETRY(recvmsg(connection, &p.message, MSG_CMSG_CLOEXEC)) <= 0)
        return -1;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&p.message);
    if (header && header->cmsg_type == SCM_RIGHTS)
        memcpy(&file, CMSG_DATA(header), sizeof file);
    return file;
}

/* Anyone can take a socket's name, so the answer counts only if it comes from that ancestor. */
static int ask_ancestor(const gs_process *ancestor, uid_t *user) {
    struct sockaddr_un address;
    struct ucred peer;
    socklen_t length = report_ledger_address(ancestor, &address);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int file = -1;
    if (connection < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, length)) == 0 &&
        report_ledger_peer(connection, &peer) && peer.pid == ancestor->id) {
        *user = peer.uid;
        file = receive(connection);
    }
    close(connection);
    return file;
}

int report_ledger_ask(uid_t *user) {
    enum { ATTEMPTS = 4 };
    /* An ancestor may end during the search. This process then has new ones. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        gs_process ancestor;
        pid_t next = getppid();
        while (next && gs_process_read(next, &ancestor)) {
            bool is_command = strcmp(ancestor.name, REPORT_COMMAND_NAME) == 0;
            int file = is_command ? ask_ancestor(&ancestor, user) : -1;
            if (file >= 0)
                return file;
            next = ancestor.parent;
        }
        if (!next)
            break;
    }
    return -1;
}
