// Exposes a block's array before the host writes it to a file, or reads a file into it.

#include <stdio.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <ios>

#include "arrays.h"
#include "wrap.h"

using namespace graft;

namespace {

void expose_each(const iovec *parts, int count, Access access) {
  for (int i = 0; i < count; ++i) expose(parts[i].iov_base, parts[i].iov_len, access);
}

}  // namespace

#define STREAM(name, access) \
  WRAP(size_t, name, (void *p, size_t size, size_t n, FILE *f), (p, size, n, f), expose(p, size *n, access))
STREAM(fwrite, READS)
STREAM(fwrite_unlocked, READS)
STREAM(fread, WRITES)
STREAM(fread_unlocked, WRITES)

#define DESCRIPTOR(name, access) \
  WRAP(ssize_t, name, (int f, void *p, size_t n), (f, p, n), expose(p, n, access))
DESCRIPTOR(write, READS)
DESCRIPTOR(read, WRITES)

#define DESCRIPTOR_AT(name, access) \
  WRAP(ssize_t, name, (int f, void *p, size_t n, off_t at), (f, p, n, at), expose(p, n, access))
DESCRIPTOR_AT(pwrite, READS)
DESCRIPTOR_AT(pwrite64, READS)
DESCRIPTOR_AT(pread, WRITES)
DESCRIPTOR_AT(pread64, WRITES)

#define PARTS(name, access) \
  WRAP(ssize_t, name, (int f, const iovec *v, int n), (f, v, n), expose_each(v, n, access))
PARTS(writev, READS)
PARTS(readv, WRITES)

#define PARTS_AT(name, access) \
  WRAP(ssize_t, name, (int f, const iovec *v, int n, off_t at), (f, v, n, at), expose_each(v, n, access))
PARTS_AT(pwritev, READS)
PARTS_AT(pwritev64, READS)
PARTS_AT(preadv, WRITES)
PARTS_AT(preadv64, WRITES)

// libstdc++ hands a large buffer straight to the kernel. libc++ goes through `fwrite`, or copies.
#ifdef __GLIBCXX__
#define IOSTREAM(Result, name, access) \
  WRAP(Result, name, (void *self, char *p, std::streamsize n), (self, p, n), expose(p, n, access))
IOSTREAM(void *, _ZNSo5writeEPKcl, READS)              // ostream::write
IOSTREAM(void *, _ZNSi4readEPcl, WRITES)               // istream::read
IOSTREAM(std::streamsize, _ZNSi8readsomeEPcl, WRITES)  // istream::readsome
#endif
