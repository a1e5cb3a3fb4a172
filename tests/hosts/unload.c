// Usage: unload LIBRARY
// A host that opens the library at run time, and closes it while our threads are still looking for work.
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIDE = 128 };

int main(int argc, char** argv) {
    static double field[SIDE][SIDE][SIDE];
    for (int round = 1; round <= 3; ++round) {
        void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
        void (*raise_to)(const int*, void*, const double*) =
            library ? dlsym(library, "lowerboundset_") : NULL;
        if (!raise_to)
            return EXIT_FAILURE;
        raise_to((int[]){SIDE, SIDE, SIDE}, field, &(double){round});
        dlclose(library);
        usleep(10000);
    }
    return field[SIDE - 1][0][1] == 3 ? EXIT_SUCCESS : EXIT_FAILURE;
}
