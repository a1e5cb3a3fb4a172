// Stands in for the host's header. The makefile defines ghost_width, and Cell or Vertex.

#define GAUGE 0
#define ABV 0

// The host defines this too, so the shim must not use the word.
#define dim 3
