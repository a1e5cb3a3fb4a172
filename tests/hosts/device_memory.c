// Usage: device_memory [every-family|fork|misplaced]
// A host that passes real device memory. It gets a result or a message, and never a fault.
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

enum { SIDE = 8, POINTS = SIDE * SIDE * SIDE };
static const int ex[3] = {SIDE, SIDE, SIDE};

static void differentiate(const double* f, double* slope) {
    grady_n2n_fd4_cuda_(f, slope, ex, ex, ex, &(double){1});
}

static void check_gradient(bool in_a_child_too) {
    static double ramp[POINTS], slope[POINTS];
    for (int i = 0; i < POINTS; ++i)
        ramp[i] = 3 * i;
    double *f = device_copy(ramp, POINTS), *out = device_copy(slope, POINTS);
    differentiate(f, out);
    if (in_a_child_too) {
        if (fork() == 0) {
            differentiate(f, out);
            CHECK(!"reached");
        }
        int status;
        CHECK(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
    }
    device_return(ramp, f, POINTS);
    device_return(slope, out, POINTS);
    for (int i = 2; i < POINTS - 2; ++i)
        CHECK(fabs(slope[i] - 3) < 1e-11);
}

// Packs a block into a device buffer and unpacks it into another, wherever the banks are.
static void check_exchange(void) {
    Arena arena = {.placement = ON_HEAP};
    Block from, to;
    block_init(&from, &arena, ex, VACUUM);
    block_init(&to, &arena, ex, VACUUM);
    CHECK(block_upload(&from) == 0 && block_upload(&to) == 0);
    double* packed = arena_noise(&arena, FIELDS * POINTS);
    double* buffer = device_copy(packed, FIELDS * POINTS);
    CHECK(bssn_cuda_pack_state_batch_to_device_buffer(&from, FIELDS, buffer, from.ex, 0, 0, 0, SIDE, SIDE,
                                                      SIDE) == 0);
    CHECK(bssn_cuda_unpack_state_batch_from_device_buffer(&to, FIELDS, buffer, to.ex, 0, 0, 0, SIDE, SIDE,
                                                          SIDE) == 0);
    CHECK(block_download(&to, 0) == 0);
    device_return(packed, buffer, FIELDS * POINTS);
    for (int field = 0; field < FIELDS; ++field) {
        CHECK(memcmp(from.keys[0][field], packed + field * POINTS, sizeof(double[POINTS])) == 0);
        CHECK(memcmp(from.keys[0][field], to.keys[0][field], sizeof(double[POINTS])) == 0);
    }
    arena_free(&arena);
}

// On constant data, the WENO weights are the optimal ones.
static void check_weights(void) {
    enum { GHOSTS = 3, FACES = SIDE + 1, WEIGHTS = 4 * FACES };
    static double u[SIDE + 2 * GHOSTS], w[3 * WEIGHTS];
    double *values = device_copy(u, SIDE + 2 * GHOSTS), *out = device_copy(w, 3 * WEIGHTS);
    CHECK(gridgraft_weno5_weights(1, ex, GHOSTS, 1, 0, 0, 0, 1e-6, 0, 0, 0, values, values, out,
                                  out + WEIGHTS, out + 2 * WEIGHTS, 0, FACES) == 0);
    device_return(u, values, SIDE + 2 * GHOSTS);
    device_return(w, out, 3 * WEIGHTS);
    const double optimal[] = {0.1, 0.6, 0.3};
    for (int i = 0; i < 3 * WEIGHTS; ++i)
        CHECK(fabs(w[i] - optimal[i / WEIGHTS]) < 1e-14);
}

// A radial ray moves at its own speed.
static void check_rays(void) {
    union {
        float rays[2][7];
        double words[7];
    } host = {{{-8, 1, 0, 1}, {8, 1, 0, -2}}};
    double* rays = device_copy(host.words, 7);
    step_rays(2, 1, 2, (float*)rays, 0.125f, 4, 0.125f, 0.5f);
    device_return(host.words, rays, 7);
    CHECK(fabs(host.rays[0][0] + 7.5) < 1e-5 && fabs(host.rays[1][0] - 7) < 1e-5);
}

static int handled;

static void count_error(const char* message) {
    CHECK(strstr(message, "which is device memory, but must be host memory"));
    ++handled;
}

static void check_refused(int status, const char* argument) {
    CHECK(status == 1);
    CHECK_ERROR(argument);
    CHECK_ERROR("which is device memory, but must be host memory");
}

// AMSS-NCKU's symbols take host memory for all but their device buffers. Each of these 9 calls is refused.
static void check_misplaced(void) {
    Arena arena = {.placement = ON_HEAP};
    Block block;
    block_init(&block, &arena, ex, VACUUM);
    static double before[POINTS], after[POINTS];
    double *field = block.keys[0][3], *output = block.keys[1][5], *y = block.axes[1], *slopes[FIELDS];
    memcpy(before, field, sizeof before);
    double* device = device_copy(before, POINTS);

    block.keys[0][3] = device;
    check_refused(block_upload(&block), "state_host_in[3] is");
    check_refused(block_stage(&block, 0, 1), "state_host_in[3] is");
    check_refused(block_slopes(&block, &arena, slopes), "state[3] is");
    block.keys[0][3] = field;
    block.keys[1][5] = device;
    check_refused(block_stage(&block, 0, 1), "state_host_out[5] is");
    block.keys[1][5] = output;
    block.axes[1] = device;
    check_refused(block_stage(&block, 0, 1), "Y is");
    block.axes[1] = y;
    CHECK(!bssn_cuda_has_resident_state(&block));

    gridgraft_set_error_handler(count_error);
    const double low[3] = {0}, high[3] = {SIDE, SIDE, SIDE}, one = 1;
    lowerboundset_(ex, device, &one);
    average_(ex, output, device, field);
    copy_(&(int){3}, low, high, ex, device, low, high, ex, output, low, high);
    kodis_(ex, y, y, y, device, field, (double[]){1, 1, 1}, &(int){0}, &one);
    CHECK(handled == 4);

    device_return(after, device, POINTS);
    CHECK(memcmp(before, after, sizeof before) == 0 && memcmp(before, field, sizeof before) == 0);
    CHECK(block_step(&block, 1) == 0);
    bssn_cuda_release_step_ctx(&block);
    arena_free(&arena);
}

int main(int argc, char** argv) {
    const char* also = argc > 1 ? argv[1] : "";
    check_gradient(strcmp(also, "fork") == 0);
    if (strcmp(also, "every-family") == 0) {
        check_exchange();
        check_weights();
        check_rays();
    }
    if (strcmp(also, "misplaced") == 0)
        check_misplaced();
}
