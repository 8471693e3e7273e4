#include "tests/client/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

// The child dies with the test, so that a failed one leaves nothing running.
static FILE *spawn(const char *const argv[], pid_t *pid)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    *pid = fork();
    assert_true(*pid >= 0);
    if (*pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        execvp(argv[0], (char *const *)argv);
        _exit(127);
    }
    close(ends[1]);
    return fdopen(ends[0], "r");
}

// Reads the rest of the child's output, and gives its wait status.
static int reap(pid_t pid, FILE *printed, char *output, size_t size)
{
    output[fread(output, 1, size - 1, printed)] = '\0';
    (void)fclose(printed);
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    return status;
}

void run_program(const char *const argv[], char *output, size_t size)
{
    pid_t pid;
    FILE *printed = spawn(argv, &pid);
    if (reap(pid, printed, output, size) != 0)
        fail_msg("%s failed: %s", argv[0], output);
}

void daemon_start(struct daemon *daemon)
{
    static const char ready[] = "dibsd: ready on 127.0.0.1:";
    const char *argv[32] = {DIBSD,      "serve",         "--data", daemon->folder,
                            "--listen", daemon->address, "--http", "off"};
    for (size_t i = 0; daemon->flags && daemon->flags[i]; i++)
        argv[8 + i] = daemon->flags[i];
    char line[1024] = "";
    daemon->log = spawn(argv, &daemon->pid);
    while (strncmp(line, ready, strlen(ready)) != 0)
        if (!fgets(line, sizeof line, daemon->log))
            fail_msg("dibsd did not start: %s", line);
    daemon->port = (uint16_t)strtoul(line + strlen(ready), NULL, 10);
    (void)snprintf(daemon->address, sizeof daemon->address, "127.0.0.1:%u", daemon->port);
}

void daemon_open(struct daemon *daemon)
{
    char output[4096];
    *daemon = (struct daemon){.folder = P_tmpdir "/dibs-test-XXXXXX", .address = "127.0.0.1:0"};
    assert_non_null(mkdtemp(daemon->folder));
    run_program((const char *[]){DIBSD, "init", "--data", daemon->folder, NULL}, output,
                sizeof output);
    daemon_start(daemon);
}

static void end_with(struct daemon *daemon, int signal, int expected_status)
{
    char log[16384];
    assert_int_equal(kill(daemon->pid, signal), 0);
    if (reap(daemon->pid, daemon->log, log, sizeof log) != expected_status)
        fail_msg("dibsd ended badly: %s", log);
}

void daemon_kill(struct daemon *daemon)
{
    end_with(daemon, SIGKILL, W_EXITCODE(0, SIGKILL));
}

void daemon_close(struct daemon *daemon)
{
    char output[4096];
    end_with(daemon, SIGTERM, 0);
    run_program((const char *[]){"rm", "-r", daemon->folder, NULL}, output, sizeof output);
}
