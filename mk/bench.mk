# make bench [BASELINE='path/lib.so ...'] [ONLY=pattern] [BENCH_FLAGS='--backend cpu']
# The program needs only the libraries that it is given, so it can be copied to another machine.

COMPARE := $(BUILD)/compare

.PHONY: bench
bench: $(LIB) $(COMPARE)
	$(COMPARE) $(LIB) $(BASELINE) --only '$(ONLY)' $(BENCH_FLAGS)

# Cargo gives the program a name with a hash in it.
$(COMPARE): $(LIB)
	$(CARGO) build --release --bench compare $(CARGO_FLAGS) --message-format json-render-diagnostics >$@.json
	cp -f "$$(sed -n '/"kind":\["bench"\]/s/.*"executable":"\([^"]*\)".*/\1/p' $@.json)" $@
