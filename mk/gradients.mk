# GBS's gradients and the Fortran module: their tests and the demo. See docs/gbs.md and docs/fortran.md.

GRADIENTS := $(BUILD)/gradients
MODULE_SOURCE := include/gridgraft/gridgraft.f90
MODULE := $(GRADIENTS)/gridgraft.o
MODULE_FC = $(FC) -std=f2018 -O2 $(WARNINGS) -J$(GRADIENTS)
MODULE_TRAPS := -fcheck=bounds -ffpe-trap=invalid,zero,overflow -ffpe-summary=none
# `cargo test` covers the fastest lanes. This runs one of its files on the other back ends.
define test_other_back_ends
GRIDGRAFT_BACKEND=cpu GRIDGRAFT_SIMD=portable GRIDGRAFT_THREADS=3 $(CARGO) test --release $(CARGO_FLAGS) --test $(1)
GRIDGRAFT_BACKEND=cuda tools/emulator/run $(CARGO) test --release $(CARGO_FLAGS) --test $(1)
endef

.PHONY: demo-gradients test-gradients test-fortran-module
TESTS += test-gradients test-fortran-module

demo-gradients: $(GRADIENTS)/demo
	@mkdir -p $(BUILD)/demo
	$< $(BUILD)/demo/gradients.svg

test-gradients: ON_TWO_GPUS := GRIDGRAFT_EMULATOR_DEVICES=2 tools/emulator/run
test-gradients: $(GRADIENTS)/memory
	$(call test_other_back_ends,gradients)
	GRIDGRAFT_BACKEND=auto $(ON_TWO_GPUS) $< refuses
	GRIDGRAFT_BACKEND=cuda $(ON_TWO_GPUS) $< refuses
	GRIDGRAFT_BACKEND=cpu $(ON_TWO_GPUS) $< copies
	GRIDGRAFT_BACKEND=auto GRIDGRAFT_NVRTC=missing $(ON_TWO_GPUS) env GRIDGRAFT_CACHE_DIR=$(GRADIENTS)/empty $< refuses

MODULE_TESTS := $(addprefix $(GRADIENTS)/,with-module without-module resident)
test-fortran-module: $(MODULE_TESTS) check-headers
	diff -u $(MODULE_SOURCE) $(FRESH_HEADERS)/gridgraft/gridgraft.f90 || { echo 'Run `make headers`.' >&2; exit 1; }
	set -e; for program in $(MODULE_TESTS); do \
		GRIDGRAFT_BACKEND=cpu $$program; GRIDGRAFT_BACKEND=cuda tools/emulator/run $$program; \
	done

$(MODULE): $(MODULE_SOURCE)
	$(call need,$(firstword $(FC)))
	@mkdir -p $(@D)
	$(MODULE_FC) -c $< -o $@

$(GRADIENTS)/demo: examples/gradients/picture.f90 examples/gradients/main.f90 $(MODULE) $(LIB)
	$(MODULE_FC) -O3 $(filter-out $(LIB),$^) $(LINK) -o $@

$(GRADIENTS)/with-module: fortran-tests/gradients/every_symbol.F90 $(MODULE) $(LIB)
	$(MODULE_FC) $(MODULE_TRAPS) -DWITH_MODULE $< $(MODULE) $(LINK) -o $@

$(GRADIENTS)/without-module: fortran-tests/gradients/every_symbol.F90 $(LIB) | $(MODULE)
	$(MODULE_FC) $(MODULE_TRAPS) $< $(LINK) -o $@

$(GRADIENTS)/resident: fortran-tests/resident.f90 $(MODULE) $(LIB)
	$(MODULE_FC) $(MODULE_TRAPS) $< $(MODULE) $(LINK) -o $@

$(GRADIENTS)/memory: tests/gradients/memory.c $(LIB) | emulator
	@mkdir -p $(@D)
	$(CC) -std=c99 $(WARNINGS) -Iinclude $< $(LINK) -L$(BUILD)/emulator -lcuda -o $@
