# The source archive, and the slow checks that come before a release.

DIST := $(BUILD)/dist/gridgraft-$(VERSION).tar.gz

.PHONY: dist test-dist test-clone test-arm
dist:
	$(call need,git)
	CARGO='$(CARGO)' packaging/dist $(DIST)

# Each installs from a fresh copy of the source, outside the checkout, and runs the puncture demo on that.
test-dist: dist
	tests/installed/from-source $(DIST) $(ARGS)

test-clone:
	tests/installed/from-source 'file://$(CURDIR)' $(ARGS)

test-arm:
	$(call need,aarch64-linux-gnu-gcc qemu-aarch64)
	tools/test-arm $(BUILD)/arm $(CARGO_FLAGS)
