// Usage: streams closed|full|broken|stalled|limited
// Ruins stdout and stderr in that way. Calls then work and fail as ever.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "host.h"

// A stream that cannot be written, or -1.
static int ruined(const char* how) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    if (strcmp(how, "closed") == 0)
        return -1;
    if (strcmp(how, "full") == 0)
        return open("/dev/full", O_WRONLY);
    if (strcmp(how, "limited") == 0) {
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 30, 1 << 30}) == 0);
        const int file = fileno(tmpfile());
        CHECK(lseek(file, 1 << 30, SEEK_SET) > 0);
        return file;
    }
    if (strcmp(how, "broken") == 0) {
        close(ends[0]);
    } else {
        static const char text[4096];
        fcntl(ends[1], F_SETFL, O_NONBLOCK);
        while (write(ends[1], text, sizeof text) > 0) {}
        fcntl(ends[1], F_SETFL, 0);
    }
    return ends[1];
}

int main(int argc, char** argv) {
    CHECK(argc == 2);
    const int stream = ruined(argv[1]);
    for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; ++standard)
        CHECK(stream < 0 ? close(standard) == 0 : dup2(stream, standard) == standard);

    for (int round = 0; round < 3; ++round) {
        CHECK(bssn_cuda_download_resident_state(argv, NULL, NULL) != 0);
        CHECK_ERROR("bssn_cuda_download_resident_state");
    }
    CHECK(digest_of_a_step((int[]){9, 8, 7}) != 0);
}
