# The C headers in include/, which tools/headers generates from src and the field tables.

HEADER_TOOL := --manifest-path tools/headers/Cargo.toml --target-dir $(BUILD)/headers
GENERATE_HEADERS = $(CARGO) run --quiet --locked $(HEADER_TOOL) --
FRESH_HEADERS := $(BUILD)/headers/include

.PHONY: headers check-headers
headers:
	$(GENERATE_HEADERS) include

# Each generated header is up to date, and compiles alone as C and as C++.
check-headers:
	$(call need,cc c++)
	rm -rf $(FRESH_HEADERS)
	$(GENERATE_HEADERS) $(FRESH_HEADERS)
	@set -e; for header in $$(cd $(FRESH_HEADERS) && find . -name '*.h'); do \
		diff -u include/$$header $(FRESH_HEADERS)/$$header || { echo 'Run `make headers`.' >&2; exit 1; }; \
		$(CC) -x c -std=c99 -pedantic $(WARNINGS) -Werror -c include/$$header -o /dev/null; \
		$(CXX) -x c++ -std=c++11 -pedantic $(WARNINGS) -Werror -c include/$$header -o /dev/null; \
	done
