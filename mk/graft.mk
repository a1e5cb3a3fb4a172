# The tests of `gridgraft graft` and `gridgraft compare`, on a small host of our own. docs/graft.md describes them.

.PHONY: test-graft test-graft-builds
TESTS += $(if $(findstring --no-default-features,$(CARGO_FLAGS)),,test-graft)
test-graft: $(LIB)
	$(call need,c++ gfortran mpicxx mpirun nm objcopy)
	tests/graft/run $(BUILD)
