// A driver that has no other function than this. It answers with the status that the test names.
#include <stdlib.h>

unsigned cuInit(void) { return strtoul(getenv("STATUS"), NULL, 10); }
