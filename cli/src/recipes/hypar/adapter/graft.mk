# Adds the adapter to a build by autotools. src/GNUmakefile includes this, in the folder that links HyPar.

include Makefile

# CMake's makefile has no such variable.
ifdef HyPar_LDADD
include ../gridgraft/paths.mk

GRAFT_OBJECTS := $(addprefix .gridgraft/,steps.o weights.o shim.o)
GRAFT_INCLUDES := -I.gridgraft -I../gridgraft
GRAFT_INPUTS := .gridgraft/parts.h Makefile $(wildcard ../gridgraft/*.h $(top_srcdir)/include/*.h $(top_srcdir)/include/*/*.h)

HyPar$(EXEEXT): $(GRAFT_OBJECTS)
HyPar_OBJECTS += $(GRAFT_OBJECTS)
override LIBS += $(GRAFT_WRAPS:%=-Wl,--wrap=%) $(GRAFT_LIBRARY)

.gridgraft/%.o: ../gridgraft/%.cpp $(GRAFT_INPUTS)
	$(CXXCOMPILE) $(GRAFT_INCLUDES) -c $< -o $@
.gridgraft/%.o: ../gridgraft/%.c $(GRAFT_INPUTS)
	$(CC) $(DEFS) $(DEFAULT_INCLUDES) $(CPPFLAGS) $(CFLAGS) $(GRAFT_INCLUDES) -c $< -o $@

# Each build looks at HyPar's source again. The header is written only if it changes.
.gridgraft/parts.h: graft-always
	@mkdir -p $(@D)
	$(GRAFT_COMMAND) parts $@ .. $(top_srcdir)

clean-am: graft-clean
.PHONY: graft-always graft-clean
graft-clean:
	rm -rf .gridgraft
endif
