/* A TCP proxy on loopback that delays both directions, as a long link does. It is in C because a link costs its ends no
 * CPU, and a proxy that took a core would be timed with them.
 *
 * Usage: bench-delay TARGET_PORT MICROSECONDS_EACH_WAY
 * It prints its port. For each line of its input it prints the round trips so far, on all links, and it ends with its
 * input. A round trip is what a client sends after its server has spoken. */
#define _GNU_SOURCE /* NOLINT: for ppoll and accept4 */

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    WINDOW_BYTES = 6 << 20, /* the most that Linux lets a TCP receiver ask for, by default */
    MAX_PIECES = 1 << 14,
};

typedef struct link_state link_state;

/* Bytes on their way, in a ring. Its counts only grow. */
typedef struct direction {
    link_state *link;
    int from, to;
    size_t received, sent;
    size_t pieces_received, pieces_sent;
    struct {
        int64_t due_us;
        size_t size;
    } pieces[MAX_PIECES];
    char bytes[WINDOW_BYTES];
} direction;

struct link_state {
    direction up, down;
    atomic_bool server_spoke_last;
    atomic_int open_directions;
};

static int64_t delay_us;
static uint16_t target_port;
static atomic_ulong round_trips;

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static bool receive(direction *way)
{
    size_t at = way->received % WINDOW_BYTES;
    size_t room = WINDOW_BYTES - (way->received - way->sent);
    ssize_t size = read(way->from, way->bytes + at, room < WINDOW_BYTES - at ? room : WINDOW_BYTES - at);
    if (size <= 0)
        return false;
    bool is_server = way == &way->link->down;
    if (atomic_exchange(&way->link->server_spoke_last, is_server) && !is_server)
        round_trips++;
    way->pieces[way->pieces_received % MAX_PIECES].due_us = now_us() + delay_us;
    way->pieces[way->pieces_received++ % MAX_PIECES].size = (size_t)size;
    way->received += (size_t)size;
    return true;
}

/* Sends the pieces that are due, up to the end of the ring, in one write. */
static bool deliver(direction *way)
{
    size_t at = way->sent % WINDOW_BYTES;
    size_t size = 0;
    for (int64_t now = now_us(); way->pieces_sent < way->pieces_received && at + size < WINDOW_BYTES &&
                                 way->pieces[way->pieces_sent % MAX_PIECES].due_us <= now;)
        size += way->pieces[way->pieces_sent++ % MAX_PIECES].size;
    way->sent += size;
    return !size || send(way->to, way->bytes + at, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static void *pump(void *argument)
{
    direction *way = argument;
    for (bool is_open = true; deliver(way) && (is_open || way->sent < way->received);) {
        bool has_room =
            way->received - way->sent < WINDOW_BYTES && way->pieces_received - way->pieces_sent < MAX_PIECES;
        int64_t wait_us = way->pieces[way->pieces_sent % MAX_PIECES].due_us - now_us();
        wait_us = wait_us > 0 ? wait_us : 0;
        struct timespec wait = {wait_us / 1000000, wait_us % 1000000 * 1000};
        struct pollfd source = {.fd = is_open && has_room ? way->from : -1, .events = POLLIN};
        if (ppoll(&source, 1, way->sent < way->received ? &wait : NULL, NULL) > 0)
            is_open = receive(way);
    }
    shutdown(way->to, SHUT_RDWR);
    link_state *link = way->link;
    if (--link->open_directions == 0) {
        close(link->up.from);
        close(link->up.to);
        free(link);
    }
    return NULL;
}

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static void require(bool has_worked, const char *what)
{
    if (has_worked)
        return;
    perror(what);
    _exit(1);
}

static void start(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, work, argument) == 0 && pthread_detach(thread) == 0, "thread");
}

static void start_direction(link_state *link, direction *way, int from, int to)
{
    require(setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0, "setsockopt");
    way->link = link;
    way->from = from;
    way->to = to;
    start(pump, way);
}

static void *accept_links(void *listener)
{
    for (;;) {
        int client = accept4(*(int *)listener, NULL, NULL, SOCK_CLOEXEC);
        int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        struct sockaddr_in address = loopback(target_port);
        link_state *link = calloc(1, sizeof *link);
        require(link && client >= 0 && server >= 0 && connect(server, (void *)&address, sizeof address) == 0, "link");
        link->open_directions = 2;
        start_direction(link, &link->up, client, server);
        start_direction(link, &link->down, server, client);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    target_port = (uint16_t)strtoul(argv[1], NULL, 10);
    delay_us = strtol(argv[2], NULL, 10);
    static int listener;
    listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    require(listener >= 0 && bind(listener, (void *)&address, size) == 0 && listen(listener, SOMAXCONN) == 0 &&
                getsockname(listener, (void *)&address, &size) == 0,
            "listen");
    start(accept_links, &listener);
    printf("%u\n", ntohs(address.sin_port));
    for (char line[16]; fflush(stdout) == 0 && fgets(line, sizeof line, stdin);)
        printf("%lu\n", atomic_load(&round_trips));
    return 0;
}
