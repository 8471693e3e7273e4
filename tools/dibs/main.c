// dibs, the command line. docs/cli.md is its manual.
#include "tools/dibs/help.h"
#include "tools/dibs/output.h"
#include "tools/dibs/verbs.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

// A stream that the caller closed gets a descriptor that fails, so that no socket takes its number.
static void prepare_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)setvbuf(stderr, NULL, _IOLBF, 0);
}

static enum exit_code run(int argc, char **argv)
{
    struct invocation invocation;
    struct fault fault;
    struct fault hinted;
    if (invocation_parse(&invocation, argc, argv, &fault) != STATUS_OK)
        return output_error(&invocation,
                            FAIL(&hinted, STATUS_ERR, "%.400s (see 'dibs --help')", fault.text),
                            hinted.text);
    bool wants_help = invocation.options[OPTION_HELP];
    if (invocation.options[OPTION_VERSION]) {
        puts("dibs " DIBS_VERSION);
        return EXIT_YES;
    }
    if (!invocation.verb) {
        help_program(wants_help ? stdout : stderr);
        return wants_help ? EXIT_YES : EXIT_WRONG;
    }
    if (wants_help) {
        help_verb(invocation.verb, invocation.has_subname);
        return EXIT_YES;
    }
    return (invocation.verb->run ? invocation.verb->run : verb_ask)(&invocation);
}

int main(int argc, char **argv)
{
    prepare_streams();
    enum exit_code code = run(argc, argv);
    bool failed_before = ferror(stdout);
    bool failed_now = fclose(stdout) != 0;
    if (!failed_before && !failed_now)
        return (int)code;
    struct fault fault;
    fault_describe(&fault, failed_now ? "cannot write to standard output: %m"
                                      : "cannot write to standard output");
    output_complain(fault.text);
    return EXIT_UNKNOWN;
}
