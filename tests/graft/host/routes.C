// Sends a block's array through each kind of file and MPI call, at a moment when gridgraft holds its data. It
// takes two ranks. The arrays are large enough that no library copies them to a buffer of its own first.

#include <fcntl.h>
#include <mpi.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "Block.h"
#include "fortran.h"

namespace {

const int SHAPE[] = {40, 32, 24}, N = 40 * 32 * 24, BYTES = N * sizeof(double);
const double BOX[] = {0, 0, 0, 40, 32, 24};
enum { RAMP, ZERO, SENT, RECEIVED, RESULT, ARRAYS };

struct Trial {
  Trial() : block(SHAPE, BOX, my_rank(), 0, ARRAYS), f(block.fgfs), passed(true) {
    for (int i = 0; i < N; ++i) f[RAMP][i] = 2 * i + 2;
    prepare();
  }

  // Leaves i + 1 to be sent and 0 to be overwritten, both written last by a Fortran routine.
  void prepare() {
    average_(SHAPE, f[RAMP], f[ZERO], f[SENT]);
    average_(SHAPE, f[ZERO], f[ZERO], f[RECEIVED]);
  }

  // Reads what arrived through a Fortran routine too. Every `stride`th value should have come `times` over.
  void check(const char *route, int stride = 1, int times = 1) {
    average_(SHAPE, f[RECEIVED], f[RECEIVED], f[RESULT]);
    int wrong = 0;
    for (int i = 0; i < N; ++i) wrong += f[RESULT][i] != (i % stride ? 0 : times * (i + 1));
    if (wrong) std::printf("%s: %d wrong values\n", route, wrong);
    passed = passed && !wrong;
    prepare();
  }

  Block block;
  double **f;
  bool passed;
};

void through_files(Trial &t) {
  double *sent = t.f[SENT], *received = t.f[RECEIVED];
  FILE *stream = std::tmpfile();
  bool whole = std::fwrite(sent, BYTES, 1, stream) == 1;
  std::rewind(stream);
  whole = whole && std::fread(received, BYTES, 1, stream) == 1;
  t.check("fwrite");

  const int file = fileno(std::tmpfile());
  whole = whole && write(file, sent, BYTES) == BYTES && pread(file, received, BYTES, 0) == BYTES;
  t.check("write");
  whole = whole && pwrite(file, sent, BYTES, BYTES) == BYTES && read(file, received, BYTES) == BYTES;
  t.check("read");
  const iovec out = {sent, BYTES}, in = {received, BYTES};
  whole = whole && writev(file, &out, 1) == BYTES && preadv(file, &in, 1, 2 * BYTES) == BYTES;
  t.check("writev");

  const char *name = my_rank() ? "stream1" : "stream0";
  std::ofstream(name).write(reinterpret_cast<char *>(sent), BYTES);
  std::ifstream(name).read(reinterpret_cast<char *>(received), BYTES);
  t.check("ostream::write");

  save_record_(&N, sent);
  load_record_(&N, received);
  t.check("unformatted write");
  t.passed = t.passed && whole;
}

void through_mpi(Trial &t) {
  double *sent = t.f[SENT], *received = t.f[RECEIVED];
  const MPI_Comm world = MPI_COMM_WORLD;
  const int other = 1 - my_rank();
  for (int sender = 0; sender < 2; ++sender) {
    if (sender == other) MPI_Recv(received, N, MPI_DOUBLE, other, 0, world, MPI_STATUS_IGNORE);
    if (sender != other) MPI_Ssend(sent, N, MPI_DOUBLE, other, 0, world);
  }
  t.check("MPI_Ssend");
  for (int root = 0; root < 2; ++root) MPI_Bcast(root == other ? received : sent, N, MPI_DOUBLE, root, world);
  t.check("MPI_Bcast");
  MPI_Allreduce(sent, received, N, MPI_DOUBLE, MPI_SUM, world);
  t.check("MPI_Allreduce", 1, 2);
  MPI_Allgather(sent + my_rank() * N / 2, N / 2, MPI_DOUBLE, received, N / 2, MPI_DOUBLE, world);
  t.check("MPI_Allgather");

  // Types that hold the arrays' addresses.
  MPI_Datatype absolute[2], alternate;
  for (int i = 0; i < 2; ++i) {
    MPI_Aint address;
    MPI_Get_address(t.f[SENT + i], &address);
    MPI_Type_create_hindexed(1, &N, &address, MPI_DOUBLE, absolute + i);
    MPI_Type_commit(absolute + i);
  }
  MPI_Sendrecv(MPI_BOTTOM, 1, absolute[0], other, 0, MPI_BOTTOM, 1, absolute[1], other, 0, world,
               MPI_STATUS_IGNORE);
  t.check("MPI_BOTTOM");

  // The library works on both arrays while the messages are under way, on the half that they leave out.
  MPI_Request requests[2];
  const int three = 3;
  const double middle[] = {0, 0, 12};
  MPI_Irecv(received, N / 2, MPI_DOUBLE, other, 0, world, requests);
  MPI_Isend(sent, N / 2, MPI_DOUBLE, other, 0, world, requests + 1);
  copy_(&three, BOX, BOX + 3, SHAPE, received, BOX, BOX + 3, SHAPE, sent, middle, BOX + 3);
  copy_(&three, BOX, BOX + 3, SHAPE, sent, BOX, BOX + 3, SHAPE, t.f[ZERO], middle, BOX + 3);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  t.check("MPI_Isend");

  MPI_Type_vector(N / 2, 1, 2, MPI_DOUBLE, &alternate);
  MPI_Type_commit(&alternate);
  MPI_Irecv(received, 1, alternate, other, 0, world, requests);
  MPI_Issend(sent, 1, alternate, other, 0, world, requests + 1);
  MPI_Type_free(&alternate);
  for (int done = 0; !done;) MPI_Test(requests, &done, MPI_STATUS_IGNORE);
  MPI_Wait(requests + 1, MPI_STATUS_IGNORE);
  t.check("MPI_Type_vector", 2);
}

}  // namespace

bool try_routes(bool persistent) {
  Trial trial;
  MPI_Request request;
  if (persistent)
    return MPI_Send_init(trial.f[SENT], N, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request) == MPI_SUCCESS;
  through_files(trial);
  through_mpi(trial);
  return trial.passed;
}
