// Does as `slopes 12`, in a process where no thread can start.
#include <errno.h>

#include "host.h"

int refuse(void) __asm__("pthread_create");
int refuse(void) { return EAGAIN; }

int main(void) { print_digest_of_slopes(12); }
