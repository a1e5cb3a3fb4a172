# A CUDA driver and an NVRTC that run kernels on the CPU. See tools/emulator/README.md.

EMULATOR := $(BUILD)/emulator
EMULATOR_HEADERS := tools/emulator/image.hpp $(wildcard tools/emulator/device/*)
EMULATOR_LINK = $(CXX) -std=c++17 -O1 $(WARNINGS) -fPIC -fvisibility=hidden -shared -pthread \
	-Wa,-Itools/emulator \
	-Wl,-soname,$(@F),-Bsymbolic,-z,defs,-z,nodelete \
	$(filter %.cpp,$^) -ldl -o $@

.PHONY: emulator
emulator: $(EMULATOR)/libcuda.so.1 $(EMULATOR)/libnvrtc.so.13

$(EMULATOR)/libcuda.so.1: $(wildcard tools/emulator/driver/*) $(EMULATOR_HEADERS)
	$(call need,c++)
	mkdir -p $(@D)
	$(EMULATOR_LINK)
	ln -sf $(@F) $(basename $@)

# Cached kernels hold the old prelude, so they go.
$(EMULATOR)/libnvrtc.so.13: $(wildcard tools/emulator/nvrtc/*) $(EMULATOR_HEADERS)
	$(call need,c++)
	mkdir -p $(@D)
	rm -rf $(@D)/cache $(@D)/objects
	$(EMULATOR_LINK)
	ln -sf $(@F) $(basename $@)
