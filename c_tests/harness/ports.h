/* Ports of the loopback address, for the debuggers. Include this after harness.h. */
#ifndef HARNESS_PORTS_H
#define HARNESS_PORTS_H

#include <netinet/in.h>
#include <sys/socket.h>

#include "checks.h"

static inline struct sockaddr_in loopback_address(uint16_t port) {
    struct sockaddr_in address;
    memset(&address, 0, sizeof address);
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    address.sin_port = htons(port);
    return address;
}

static inline uint16_t free_port(void) {
    struct sockaddr_in address = loopback_address(0);
    socklen_t length = sizeof address;
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(!bind(probe, (struct sockaddr *)&address, length));
    CHECK(!getsockname(probe, (struct sockaddr *)&address, &length));
    close(probe);
    return ntohs(address.sin_port);
}

#endif
