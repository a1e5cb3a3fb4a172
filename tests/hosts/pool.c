// Prints how many threads compute, and on how many cores. It is linked with OpenMP, which may bind it.
#include <dirent.h>
#include <omp.h>
#include <sched.h>

#include "host.h"

int main(void) {
    CHECK(omp_get_max_threads() > 0);
    CHECK(digest_of_a_step((int[]){24, 24, 24}) != 0);

    int threads = 1;
    cpu_set_t cores, of_thread;
    CHECK(sched_getaffinity(0, sizeof cores, &cores) == 0);
    DIR* tasks = opendir("/proc/self/task");
    for (struct dirent* task; (task = readdir(tasks));) {
        char path[300], line[300];
        snprintf(path, sizeof path, "/proc/self/task/%s/status", task->d_name);
        FILE* status = fopen(path, "r");
        if (!status)
            continue;
        if (fgets(line, sizeof line, status) && strstr(line, "gridgraft-")) {
            ++threads;
            CHECK(sched_getaffinity(atoi(task->d_name), sizeof of_thread, &of_thread) == 0);
            CPU_OR(&cores, &cores, &of_thread);
        }
        fclose(status);
    }
    closedir(tasks);
    printf("%d %d\n", threads, CPU_COUNT(&cores));
}
