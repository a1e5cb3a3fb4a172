// Usage: slopes EXTENT
// Prints the digest of a right-hand side on the host's arrays, for a cube of this extent.
#include "host.h"

int main(int argc, char** argv) {
    CHECK(argc == 2);
    print_digest_of_slopes(atoi(argv[1]));
}
