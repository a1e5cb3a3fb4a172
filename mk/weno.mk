# HyPar's WENO5 weights: their tests and the demo. docs/hypar-weights.md describes them.
#   make demo-weno ARGS='--cells 400'

WENO := $(BUILD)/weno
WENO_SHIM := include/gridgraft/hypar_shim.c

.PHONY: demo-weno test-weno
TESTS += test-weno

demo-weno: $(WENO)/demo
	@mkdir -p $(BUILD)/demo
	$< --picture $(BUILD)/demo/weno.svg $(ARGS)

test-weno: $(WENO)/shim
	$(call test_other_back_ends,weno)
	$<
	! $< bad-call 2>$(WENO)/refusal.txt
	grep 'ghosts is 2' $(WENO)/refusal.txt

$(WENO)/demo: examples/weno/main.cpp $(wildcard examples/common/*.hpp) $(LIB)
	$(call need,c++)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 $(WARNINGS) -Iinclude $< $(LINK) -o $@

$(WENO)/shim: tests/weno/shim.c $(WENO_SHIM) $(wildcard tests/weno/hypar/*) $(LIB)
	@mkdir -p $(@D)
	$(CC) -std=c99 -pedantic $(WARNINGS) -DHAVE_CUDA -Iinclude -Itests/weno/hypar $< $(WENO_SHIM) \
		tests/weno/hypar/weights.c -Wl,--wrap=WENOFifthOrderCalculateWeights $(LINK) -o $@
