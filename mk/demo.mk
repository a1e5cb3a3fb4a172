# The black-hole demos. docs/demos.md describes them.
#   ARGS='--resolution 40'   options for the run
#   RANKS=4                  build with MPI, and run on that many ranks
#   PREBUILT=DIR             link DIR/libgridgraft.so, and do not call cargo

DEMO := $(BUILD)/demo
DEMO_FLAGS = -std=c++17 -O2 -ffp-contract=off $(WARNINGS) -Iinclude $(CXXFLAGS)
DEMO_HEADERS := $(wildcard examples/common/*.hpp examples/puncture/*.hpp examples/binary/*.hpp include/*.h)
DEMO_NAMES := puncture binary
DEMO_SERIAL := $(DEMO_NAMES:%=$(DEMO)/%)
DEMO_PARALLEL := $(DEMO_NAMES:%=$(DEMO)/%-mpi)
# The link is always redone, since the last one may have had another PREBUILT.
DEMO_LIB := $(if $(PREBUILT),,$(LIB)) FORCE
DEMO_LINK = $(if $(PREBUILT),-L$(PREBUILT) -Xlinker -rpath=$(abspath $(PREBUILT)) -lgridgraft,$(LINK))
MPICXX ?= mpicxx
MPIRUN ?= mpirun --bind-to none
# Open MPI must be told that a container's root user, and more ranks than cores, are intended.
TEST_MPIRUN = env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
	PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe $(MPIRUN)
NVCC ?= nvcc
run_demo = $(if $(RANKS),$(MPIRUN) -np $(RANKS)) $< --output $(DEMO) $(ARGS)

.PHONY: demo demo-binary demo-legacy test-demo test-demo-ranks test-demo-binary
demo: $(DEMO)/puncture$(if $(RANKS),-mpi)
	$(run_demo)

demo-binary: $(DEMO)/binary$(if $(RANKS),-mpi)
	$(run_demo)

$(DEMO_SERIAL): %: %.o $(DEMO_LIB)
	$(CXX) $< $(DEMO_LINK) -o $@

$(DEMO_PARALLEL): %: %.o $(DEMO_LIB)
	$(MPICXX) $< $(DEMO_LINK) -o $@

$(DEMO_SERIAL:=.o): $(DEMO)/%.o: examples/%/main.cpp $(DEMO_HEADERS)
	$(call need,c++)
	@mkdir -p $(@D)
	$(CXX) $(DEMO_FLAGS) -c $< -o $@

$(DEMO_PARALLEL:=.o): $(DEMO)/%-mpi.o: examples/%/main.cpp $(DEMO_HEADERS)
	$(call need,c++ $(firstword $(MPICXX)))
	@mkdir -p $(@D)
	$(MPICXX) $(DEMO_FLAGS) -DDEMO_MPI -c $< -o $@

# The puncture demo on another library with the legacy symbols: make demo-legacy LEGACY=lib.so
# Add BUFFERS=host if that library runs on the CPU.
BUFFERS ?= cuda
stand_in_cuda = $(NVCC) -std=c++17 -Iinclude -DDEMO_CUDA
stand_in_host = $(CXX) $(DEMO_FLAGS)

demo-legacy: $(DEMO)/puncture-legacy
	$< --output $(DEMO)/legacy $(ARGS)

$(DEMO)/puncture-legacy: $(DEMO)/puncture.o examples/puncture/buffer_stand_in.cpp FORCE
	$(if $(wildcard $(LEGACY)),,$(error LEGACY is '$(LEGACY)', but must be the path of a library))
	$(or $(stand_in_$(BUFFERS)),$(error BUFFERS is '$(BUFFERS)', but must be cuda or host)) \
	  $(filter-out FORCE,$^) $(abspath $(LEGACY)) -o $@

TESTS += test-demo
test-demo: $(DEMO)/puncture
	examples/puncture/check $< $(DEMO)/check

test-demo-ranks: $(DEMO_SERIAL) $(DEMO_PARALLEL)
	MPIRUN='$(TEST_MPIRUN)' examples/common/check-ranks $(DEMO)/puncture --resolution 15 --levels 4 --end-time 2
	MPIRUN='$(TEST_MPIRUN)' examples/common/check-ranks $(DEMO)/puncture --resolution 14 --levels 3 --end-time 1 --symmetry none
	MPIRUN='$(TEST_MPIRUN)' examples/common/check-ranks $(DEMO)/binary --end-time 1

test-demo-binary: $(DEMO)/binary
	examples/binary/check $< $(DEMO)/check/binary
