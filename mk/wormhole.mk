# The demo of cuwh's wormhole rays. docs/cuwh.md describes it.

.PHONY: demo-wormhole
demo-wormhole: $(BUILD)/demo/wormhole
	$< --output $(BUILD)/demo/wormhole.png $(ARGS)

$(BUILD)/demo/wormhole: examples/wormhole/main.cpp $(wildcard examples/common/*.hpp) $(LIB)
	$(call need,c++)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 $(WARNINGS) -Iinclude $< $(LINK) -o $@
