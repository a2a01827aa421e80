/* Runs a command, and writes its wall time, CPU time and peak memory to a file as JSON. Python cannot do this itself: a
 * child's peak starts at the size of the process that forked it. Usage: bench-measure FILE COMMAND... */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static pid_t start(char **command)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(command[0], command);
    perror(command[0]);
    _exit(127);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int status;
    struct rusage usage;
    double started = now_s();
    pid_t child = start(argv + 2);
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        return 1;
    double seconds = now_s() - started;

    FILE *out = fopen(argv[1], "we");
    if (!out)
        return 1;
    fprintf(out, "{\"seconds\": %f, \"cpu_seconds\": %f, \"peak_mib\": %f}\n", seconds,
            seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), (double)usage.ru_maxrss / 1024);
    return fclose(out) == 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
