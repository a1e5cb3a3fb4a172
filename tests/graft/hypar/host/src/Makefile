# Builds the host with MPI. It has those variables and goals of automake's that a graft relies on.

CC = mpicc
CXX = mpicxx
top_srcdir = ..
DEFAULT_INCLUDES = -I$(top_srcdir)/include -Dwith_petsc -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX
CFLAGS = -O1 -Wall -Werror
CXXCOMPILE = $(CXX) -std=c++11 $(DEFAULT_INCLUDES) $(CFLAGS)
HyPar_OBJECTS = main.o
HyPar_LDADD = libparts.a
LIBS = -lm

HyPar: $(HyPar_OBJECTS) $(HyPar_LDADD)
	$(CXX) -o $@ $(HyPar_OBJECTS) $(HyPar_LDADD) $(LIBS)

libparts.a: $(addsuffix .o,$(basename $(wildcard */*.c */*.cpp)))
	ar rcs $@ $^

%.o: %.c
	$(CC) $(DEFAULT_INCLUDES) $(CFLAGS) -c $< -o $@

%.o: %.cpp
	$(CXXCOMPILE) -c $< -o $@
