# Fortran programs that call the symbols of AMSS-NCKU's Fortran objects, and the shim that configures them.

AMSS := $(BUILD)/amss
AMSS_SHIM := include/gridgraft/amss_shim.c
AMSS_SHIM_FLAGS = $(WARNINGS) -pedantic -Ifortran-tests/amss
AMSS_FFLAGS = -std=f2018 -O1 $(WARNINGS) -ffpe-trap=invalid,zero,overflow -ffpe-summary=none
AMSS_WIDTHS := 2 3 4 5
AMSS_RUN := env -u GRIDGRAFT_GHOST_WIDTH -u GRIDGRAFT_GAUGE -u GRIDGRAFT_CENTERING

TESTS += test-amss-fortran
.PHONY: test-amss-fortran
test-amss-fortran: $(AMSS)/routines $(AMSS)/routines-vertex $(AMSS_WIDTHS:%=$(AMSS)/gauge-wave-%)
	$(AMSS_RUN) $(AMSS)/routines
	set -e; for width in $(AMSS_WIDTHS); do $(AMSS_RUN) $(AMSS)/gauge-wave-$$width $$((2 * width - 2)); done
	! $(AMSS_RUN) GRIDGRAFT_CENTERING=cell $(AMSS)/routines-vertex 2>$(AMSS)/contradiction.txt
	grep -i 'GRIDGRAFT_CENTERING is cell, but the host was built with centring vertex' $(AMSS)/contradiction.txt

$(AMSS)/%.o: fortran-tests/amss/%.f90
	$(call need,$(firstword $(FC)))
	mkdir -p $(@D)
	$(FC) $(AMSS_FFLAGS) -c $< -o $@

$(AMSS)/routines: $(AMSS)/routines.o $(LIB)
	$(FC) $< $(LINK) -o $@

# The shim as C++.
$(AMSS)/routines-vertex: $(AMSS)/routines.o $(AMSS_SHIM) $(LIB)
	$(call need,c++)
	$(CXX) -x c++ -std=c++98 $(AMSS_SHIM_FLAGS) -Dghost_width=3 -DVertex -c $(AMSS_SHIM) -o $@.o
	$(FC) $< $@.o $(LINK) -o $@

# The shim as C. It alone tells the library the order.
$(AMSS_WIDTHS:%=$(AMSS)/gauge-wave-%): $(AMSS)/gauge-wave-%: $(AMSS)/gauge_wave.o $(AMSS_SHIM) $(LIB)
	$(CC) -std=c99 $(AMSS_SHIM_FLAGS) -Dghost_width=$* -DCell -c $(AMSS_SHIM) -o $@.o
	$(FC) $< $@.o $(LINK) -o $@
