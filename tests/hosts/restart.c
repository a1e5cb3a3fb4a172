// Usage: restart STEPS OUTPUT [INPUT]
// Takes some steps, from the start or from a checkpoint, and writes a checkpoint. Prints the back end.
#include "host.h"

int main(int argc, char** argv) {
    CHECK(argc == 3 || argc == 4);
    static Arena arena;
    static Block block;
    block_init(&block, &arena, (int[]){11, 10, 9}, SCALAR);
    if (argc == 4) {
        FILE* input = fopen(argv[3], "rb");
        for (int field = 0; field < block.fields; ++field)
            CHECK(input && fread(block.keys[0][field], sizeof(double), block.points, input) == block.points);
        fclose(input);
    }
    if (block_upload(&block) != 0)
        return EXIT_FAILURE;
    for (int step = 0; step < atoi(argv[1]); ++step)
        CHECK(block_step(&block, 0) == 0);
    CHECK(block_download(&block, 0) == 0);

    FILE* output = fopen(argv[2], "wb");
    for (int field = 0; field < block.fields; ++field)
        CHECK(output && fwrite(block.keys[0][field], sizeof(double), block.points, output) == block.points);
    CHECK(fclose(output) == 0);
    puts(gridgraft_backend());
}
