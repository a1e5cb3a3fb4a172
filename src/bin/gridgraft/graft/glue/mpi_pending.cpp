// MPI calls that go on using their buffer after they return.
//
// Exposing is not enough for these: the host may hand the same array to gridgraft meanwhile, which protects
// it again. So a message in a block's array travels in a packed copy. The rarer calls are refused.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <map>
#include <vector>

#include "message.h"
#include "wrap.h"

using namespace graft;

namespace {

bool is_in_array(In buffer, int count, Type type) {
  const Span span(buffer, count, type);
  return graft::is_in_array(span.start, span.bytes);
}

// A message's items, packed. What is to be received starts as what was there, since less may arrive.
class Copy {
 public:
  Copy(In buffer, int count, Type type, MPI_Comm comm, Access access)
      : buffer_(const_cast<Out>(buffer)), count_(count), access_(access), size_(0) {
    // The host may free its type before the message is complete.
    MPI_Type_dup(type, &type_);
    int room;
    MPI_Pack_size(count, type, comm, &room);
    bytes_.resize(room + 1);
    MPI_Pack(buffer, count, type, data(), room, &size_, comm);
  }

  ~Copy() {
    int position = 0;
    if (access_ == WRITES) MPI_Unpack(data(), size_, &position, buffer_, count_, type_, MPI_COMM_SELF);
    MPI_Type_free(&type_);
  }

  char *data() { return &bytes_[0]; }
  int size() const { return size_; }

 private:
  Out buffer_;
  int count_;
  Type type_;
  Access access_;
  int size_;
  std::vector<char> bytes_;
};

// The copies in flight. Sends that finish at once may share a handle.
typedef std::multimap<MPI_Request, Copy *> Copies;
Copies &copies = *new Copies;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void remember(MPI_Request request, Copy *copy) {
  pthread_mutex_lock(&mutex);
  copies.insert(Copies::value_type(request, copy));
  pthread_mutex_unlock(&mutex);
}

bool has_copy(MPI_Request request) {
  pthread_mutex_lock(&mutex);
  const bool found = copies.count(request) != 0;
  pthread_mutex_unlock(&mutex);
  return found;
}

// Lives through a call that may complete requests. It holds their copies meanwhile, since MPI may give a
// finished request's handle to another thread.
class Completion {
 public:
  Completion(const MPI_Request *requests, int count) {
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < count && !copies.empty(); ++i) {
      const Copies::iterator found = copies.find(requests[i]);
      if (found == copies.end()) continue;
      held_.push_back(std::make_pair(requests + i, found->second));
      copies.erase(found);
    }
    pthread_mutex_unlock(&mutex);
  }

  ~Completion() {
    for (size_t i = 0; i < held_.size(); ++i) {
      if (*held_[i].first == MPI_REQUEST_NULL) {
        delete held_[i].second;
      } else {
        remember(*held_[i].first, held_[i].second);
      }
    }
  }

 private:
  std::vector<std::pair<const MPI_Request *, Copy *> > held_;
};

void refuse_if(bool uses_array, const char *call) {
  if (!uses_array) return;
  fprintf(stderr, "gridgraft: %s cannot be used on a block's array. Build again with GRAFT_KEEP=arrays.\n",
          call);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

}  // namespace

// A message of any type may be sent or received as MPI_PACKED.
#define START(name, access)                                                                    \
  WRAPPER(int, name, (Out p, int n, Type t, int peer, int tag, MPI_Comm c, MPI_Request *r)) {  \
    if (!is_in_array(p, n, t)) return __real_##name(p, n, t, peer, tag, c, r);                 \
    Copy *copy = new Copy(p, n, t, c, access);                                                 \
    const int status = __real_##name(copy->data(), copy->size(), MPI_PACKED, peer, tag, c, r); \
    remember(*r, copy);                                                                        \
    return status;                                                                             \
  }
START(MPI_Isend, READS)
START(MPI_Issend, READS)
START(MPI_Irsend, READS)
START(MPI_Ibsend, READS)
START(MPI_Irecv, WRITES)

#define COMPLETE(name, parameters, arguments, count) \
  WRAP(int, name, parameters, arguments, const Completion completion(r, count))
COMPLETE(MPI_Wait, (MPI_Request * r, MPI_Status *s), (r, s), 1)
COMPLETE(MPI_Test, (MPI_Request * r, int *done, MPI_Status *s), (r, done, s), 1)
COMPLETE(MPI_Waitall, (int n, MPI_Request *r, MPI_Status *s), (n, r, s), n)
COMPLETE(MPI_Testall, (int n, MPI_Request *r, int *done, MPI_Status *s), (n, r, done, s), n)
COMPLETE(MPI_Waitany, (int n, MPI_Request *r, int *at, MPI_Status *s), (n, r, at, s), n)
COMPLETE(MPI_Testany, (int n, MPI_Request *r, int *at, int *done, MPI_Status *s), (n, r, at, done, s), n)
COMPLETE(MPI_Waitsome, (int n, MPI_Request *r, int *m, int *at, MPI_Status *s), (n, r, m, at, s), n)
COMPLETE(MPI_Testsome, (int n, MPI_Request *r, int *m, int *at, MPI_Status *s), (n, r, m, at, s), n)

#define REFUSE(name, parameters, arguments, uses_array) \
  WRAP(int, name, parameters, arguments, refuse_if(uses_array, #name))

// These would hide the moment at which a copy is complete.
REFUSE(MPI_Request_free, (MPI_Request * r), (r), has_copy(*r))
REFUSE(MPI_Request_get_status, (MPI_Request r, int *done, MPI_Status *s), (r, done, s), has_copy(r))

#define PERSISTENT(name)                                                              \
  REFUSE(name, (Out p, int n, Type t, int peer, int tag, MPI_Comm c, MPI_Request *r), \
         (p, n, t, peer, tag, c, r), is_in_array(p, n, t))
PERSISTENT(MPI_Send_init)
PERSISTENT(MPI_Ssend_init)
PERSISTENT(MPI_Rsend_init)
PERSISTENT(MPI_Bsend_init)
PERSISTENT(MPI_Recv_init)
REFUSE(MPI_Imrecv, (Out p, int n, Type t, MPI_Message *m, MPI_Request *r), (p, n, t, m, r),
       is_in_array(p, n, t))

REFUSE(MPI_Win_create, (Out p, MPI_Aint n, int unit, MPI_Info i, MPI_Comm c, MPI_Win *w),
       (p, n, unit, i, c, w), graft::is_in_array(p, n))
REFUSE(MPI_Win_attach, (MPI_Win w, Out p, MPI_Aint n), (w, p, n), graft::is_in_array(p, n))
#define ONE_SIDED(name)                                                                 \
  REFUSE(name, (Out p, int n, Type t, int peer, MPI_Aint at, int m, Type u, MPI_Win w), \
         (p, n, t, peer, at, m, u, w), is_in_array(p, n, t))
ONE_SIDED(MPI_Put)
ONE_SIDED(MPI_Get)
REFUSE(MPI_Accumulate, (In p, int n, Type t, int peer, MPI_Aint at, int m, Type u, MPI_Op op, MPI_Win w),
       (p, n, t, peer, at, m, u, op, w), is_in_array(p, n, t))

#define COLLECTIVE(name, parameters, arguments) \
  REFUSE(name, parameters, arguments, graft::is_in_array(p, 1) || graft::is_in_array(q, 1))
REFUSE(MPI_Ibcast, (Out p, int n, Type t, int root, MPI_Comm c, MPI_Request *r), (p, n, t, root, c, r),
       is_in_array(p, n, t))
COLLECTIVE(MPI_Iallreduce, (In p, Out q, int n, Type t, MPI_Op op, MPI_Comm c, MPI_Request *r),
           (p, q, n, t, op, c, r))
COLLECTIVE(MPI_Ireduce, (In p, Out q, int n, Type t, MPI_Op op, int root, MPI_Comm c, MPI_Request *r),
           (p, q, n, t, op, root, c, r))
#define ROOTED(name)                                                                                  \
  COLLECTIVE(name, (In p, int n, Type t, Out q, int m, Type u, int root, MPI_Comm c, MPI_Request *r), \
             (p, n, t, q, m, u, root, c, r))
ROOTED(MPI_Igather)
ROOTED(MPI_Iscatter)
#define TO_ALL(name)                                                                        \
  COLLECTIVE(name, (In p, int n, Type t, Out q, int m, Type u, MPI_Comm c, MPI_Request *r), \
             (p, n, t, q, m, u, c, r))
TO_ALL(MPI_Iallgather)
TO_ALL(MPI_Ialltoall)

#define FILE_CALL(name) \
  REFUSE(name, (MPI_File f, Out p, int n, Type t, MPI_Request *r), (f, p, n, t, r), is_in_array(p, n, t))
#define FILE_CALL_AT(name)                                                                             \
  REFUSE(name, (MPI_File f, MPI_Offset at, Out p, int n, Type t, MPI_Request *r), (f, at, p, n, t, r), \
         is_in_array(p, n, t))
FILE_CALL(MPI_File_iwrite)
FILE_CALL(MPI_File_iread)
FILE_CALL_AT(MPI_File_iwrite_at)
FILE_CALL_AT(MPI_File_iread_at)
