# The tests of `gridgraft graft`, on small hosts of our own, and its demo. docs/graft.md and docs/demos.md describe them.
#   make demo-graft REFINEMENT=3

.PHONY: demo-graft test-graft test-second-host test-graft-trees
demo-graft: $(LIB)
	$(call need,c++ gfortran mpicxx nm objcopy)
	examples/graft/run $(BUILD) $(REFINEMENT)

TESTS += $(if $(findstring --no-default-features,$(CARGO_FLAGS)),,test-graft test-second-host)
test-graft: $(LIB)
	$(call need,c++ gfortran mpicxx mpirun nm objcopy cmake)
	tests/graft/run $(BUILD)
	tests/graft/detectors $(BUILD)
	tests/graft/ranks $(BUILD)
	tests/graft/fork/run $(BUILD)
	tests/graft/exchange $(BUILD)
	tests/graft/horizons/run $(BUILD)
	tests/graft/initial_data/run $(BUILD)
	tests/graft/maxwell/run $(BUILD)
	tests/graft/planes/run $(BUILD)
	tests/graft/shell/run $(BUILD)
	tests/graft/queue/run $(BUILD)
	tests/graft/cactus/run $(BUILD)
	tests/graft/hypar/run $(BUILD)

test-second-host: $(LIB)
	$(call need,c++ nm objcopy)
	$(CARGO) build --release $(CARGO_FLAGS) --example graft-ripple
	tests/graft/second-host $(BUILD)

test-graft-trees: package $(BUILD)/venv/installed
	$(call need,c++ gfortran mpicxx mpirun nm objcopy cmake clang++ mpicxx.mpich mpirun.mpich valgrind)
	tests/graft/guards $(BUILD)
	tests/graft/twins $(BUILD)
	tests/graft/edits $(BUILD)
	tests/graft/accept $(BUILD)
	tests/graft/toolchains $(BUILD)
	tests/graft/cache $(BUILD)
