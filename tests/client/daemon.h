// A real dibsd on a store of its own, and other programs that a test runs.
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <sys/types.h>

// cmocka.h needs these first.
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

enum {
    PATIENCE_MS = 60000,
    ADDRESS_SIZE = 32,
};

struct daemon {
    char folder[256];
    char address[ADDRESS_SIZE];
    uint16_t port;
    const char *const *flags; // more for later starts, ended by NULL
    pid_t pid;
    FILE *log;
};

// Makes the store, and serves it on a free port.
void daemon_open(struct daemon *daemon);
void daemon_close(struct daemon *daemon);

void daemon_kill(struct daemon *daemon);
// On the port that it had.
void daemon_start(struct daemon *daemon);

// Runs a program, which must exit 0, and gives what it printed.
void run_program(const char *const argv[], char *output, size_t size);

uint64_t now_ms(void);
