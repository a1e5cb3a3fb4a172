// Does as `slopes 12`, with more thread-local data than any of the library's stacks would hold.
#include "host.h"

static _Thread_local volatile char work[80 << 20];

int main(void) {
    work[0] = 1;
    print_digest_of_slopes(12);
    gridgraft_array_free(gridgraft_array_alloc(512));
    CHECK(*gridgraft_last_error() == '\0');
}
