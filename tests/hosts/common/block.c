#include "host.h"

static const double spacing = 0.25;

// The scalar field's substep asks the host for its coupling.
void set_escalar_parameter_(double* a2, double* phi0, double* r0, double* sigma0, double* l2) {
    *a2 = 3;
    *phi0 = *r0 = *sigma0 = *l2 = 1;
}

void block_init(Block* block, Arena* arena, const int ex[3], Model model) {
    const int fields[] = {FIELDS, FIELDS, GRIDGRAFT_BSSN_SCALAR_FIELDS, GRIDGRAFT_BSSN_MAXWELL_FIELDS};
    *block = (Block){.points = (size_t)ex[0] * ex[1] * ex[2], .model = model, .fields = fields[model]};
    for (int axis = 0; axis < 3; ++axis) {
        block->ex[axis] = ex[axis];
        block->box[3 + axis] = ex[axis] * spacing;
        block->axes[axis] = arena_noise(arena, ex[axis]);
        for (int i = 0; i < ex[axis]; ++i)
            block->axes[axis][i] = (i + 0.5) * spacing;
    }
    for (int key = 0; key < 3; ++key)
        for (int field = 0; field < block->fields; ++field)
            block->keys[key][field] = arena_noise(arena, block->points);
    for (int source = 0; source < 10; ++source)
        block->sources[source] = arena_noise(arena, block->points);
}

int block_stage(Block* block, int stage, int level) {
    double speeds[GRIDGRAFT_BSSN_MAX_FIELDS], signs[3 * GRIDGRAFT_BSSN_MAX_FIELDS];
    for (int i = 0; i < 3 * GRIDGRAFT_BSSN_MAX_FIELDS; ++i)
        speeds[i / 3] = signs[i] = 1;
    const int route[] = {0, 1, 2, 1, 0};
    void *in = block->keys[route[stage]], *out = block->keys[route[stage + 1]], *sources = block->sources;
    double dt = spacing / 8, time = 0, dissipation = 0.125, chi_floor = -0.875;
    int outermost = level == 0, symmetry = OCTANT, skip_constraints = stage > 0, yes = 1;
    int no_matter = block->model == VACUUM;

#define STATES block, block->ex, block->axes[0], block->axes[1], block->axes[2], in, out
#define SETTINGS                                                                                \
    speeds, signs, block->box, &dt, &time, &stage, &outermost, &symmetry, &level, &dissipation, \
        &skip_constraints
    switch (block->model) {
    case SCALAR: return bssn_escalar_cuda_rk4_substep(STATES, SETTINGS, &yes, &yes, &chi_floor);
    case MAXWELL: return bssn_em_cuda_rk4_substep(STATES, sources, SETTINGS, &yes, &yes, &chi_floor);
    default: return bssn_cuda_rk4_substep(STATES, sources, SETTINGS, &no_matter, &yes, &yes, &chi_floor);
    }
}

int block_step(Block* block, int level) {
    int status = 0;
    for (int stage = 0; stage < 4 && status == 0; ++stage)
        status = block_stage(block, stage, level);
    return status;
}

int block_upload(Block* block) {
    return bssn_cuda_upload_resident_state_count(block, block->ex, (void*)block->keys[0], block->fields);
}

int block_download(Block* block, int key) {
    void* arrays = block->keys[key];
    return bssn_cuda_download_resident_state_count_if_present(block, block->ex, arrays, block->fields);
}

#define THREE(a, i) a[i], a[i + 1], a[i + 2]
#define SIX(a, i) THREE(a, i), THREE(a, i + 3)
#define TWENTY_FOUR(a) SIX(a, 0), SIX(a, 6), SIX(a, 12), SIX(a, 18)

int block_slopes(Block* block, Arena* arena, double* slopes[FIELDS]) {
    double *geometry[24], *constraints[7], time = 0, dissipation = 0.125;
    for (int i = 0; i < FIELDS; ++i) {
        slopes[i] = arena_noise(arena, block->points);
        geometry[i] = arena_noise(arena, block->points);
    }
    for (int i = 0; i < 7; ++i)
        constraints[i] = arena_noise(arena, block->points);
    int symmetry = OCTANT, zero = 0;
    return compute_rhs_bssn_(block->ex, &time, THREE(block->axes, 0), TWENTY_FOUR(block->keys[0]),
                             TWENTY_FOUR(slopes), block->sources[0], THREE(block->sources, 1),
                             SIX(block->sources, 4), TWENTY_FOUR(geometry), constraints[0],
                             SIX(constraints, 1), &symmetry, &zero, &dissipation, &zero);
}

uint64_t digest_of_a_step(const int ex[3]) {
    Arena arena = {.placement = ON_HEAP};
    Block block;
    block_init(&block, &arena, ex, VACUUM);
    const bool done = block_step(&block, 0) == 0 && block_download(&block, 0) == 0;
    if (done)
        bssn_cuda_release_step_ctx(&block);
    const uint64_t digest = arena_free(&arena);
    return done ? digest : 0;
}

void print_digest_of_slopes(int extent) {
    Arena arena = {.placement = ON_HEAP};
    Block block;
    double* slopes[FIELDS];
    block_init(&block, &arena, (int[]){extent, extent, extent}, VACUUM);
    if (block_slopes(&block, &arena, slopes) != 0)
        exit(EXIT_FAILURE);
    printf("%llx\n", (unsigned long long)arena_free(&arena));
}
