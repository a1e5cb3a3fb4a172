# The unit tests of the code that turns pointers into slices, under AddressSanitizer.
# It finds accesses outside an allocation or after its end of life, but not aliased borrows, as Miri would.

SANITIZE_TESTS := grid::view:: memory:: abi::pointers:: amss::banks::key::
# RUSTC_BOOTSTRAP lets a stable compiler take -Z. Naming the target keeps the flag from build scripts.
SANITIZE_TARGET = $(shell $(CARGO) -vV | sed -n 's/^host: //p')
SANITIZE = RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=address CARGO_PROFILE_DEV_OPT_LEVEL=0 \
	CARGO_PROFILE_DEV_DEBUG=line-tables-only GRIDGRAFT_BACKEND=cpu \
	$(CARGO) test --locked --lib -p gridgraft-engine -p gridgraft --no-default-features \
	--features gridgraft/amss-resident --target $(SANITIZE_TARGET) --target-dir $(BUILD)/sanitize

.PHONY: test-sanitize
test-sanitize:
	$(call need,cc $(firstword $(CARGO)))
	@set -e; listed=$$($(SANITIZE) -- --list); for module in $(SANITIZE_TESTS); do \
		echo "$$listed" | grep -q "^$$module" || { echo "No test is in $$module" >&2; exit 1; }; \
	done
	$(SANITIZE) -- $(SANITIZE_TESTS)
