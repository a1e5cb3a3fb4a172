# Host programs that use the library as roughly as real ones do. tests/hosts/run has the cases.

HOSTS := $(BUILD)/hosts
HOSTS_FLAGS := -O1 -g $(WARNINGS) -D_GNU_SOURCE -pthread -Iinclude -Itests/hosts/common
HOSTS_COMMON := $(patsubst %,$(HOSTS)/%.o,arena block machine workout)
HOSTS_LINK = $(HOSTS_COMMON) $(LINK) -ldl -lm -o $@
HOSTS_HEADERS := tests/hosts/common/host.h $(wildcard include/*.h include/gridgraft/*.h)
HOSTS_IN_C := $(patsubst tests/hosts/%.c,$(HOSTS)/%,$(wildcard tests/hosts/*.c))
HOSTS_IN_CXX := $(patsubst tests/hosts/%.cpp,$(HOSTS)/%,$(wildcard tests/hosts/*.cpp))

# Our threads live until the process ends, so Valgrind sees their storage as possibly lost.
HOSTS_LEAKS := --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite
HOSTS_VALGRIND := valgrind --quiet --fair-sched=try --error-exitcode=9

.PHONY: hosts test-hosts test-hosts-emulator test-hosts-gpu test-hosts-valgrind
hosts: $(HOSTS_IN_C) $(HOSTS_IN_CXX) $(HOSTS)/useless_cuda.so $(HOSTS)/stub_cuda.so

# They call every family of symbols.
TESTS += $(if $(findstring --no-default-features,$(CARGO_FLAGS)),,test-hosts test-hosts-emulator)
test-hosts: hosts $(HOSTS)/traps
	$(call need,mpirun)
	tests/hosts/run $(BUILD) cpu

test-hosts-emulator: hosts $(HOSTS)/traps
	tools/emulator/run tests/hosts/run $(BUILD) emulator

# On a machine with no cargo, add `-o target/release/libgridgraft.so` to use the library that is there.
test-hosts-gpu: hosts
	tests/hosts/run $(BUILD) gpu

test-hosts-valgrind: hosts $(HOSTS)/traps
	$(call need,valgrind mpirun)
	VALGRIND_OPTS='$(HOSTS_LEAKS)' CHECKER='$(HOSTS_VALGRIND)' tests/hosts/run $(BUILD) cpu

$(HOSTS)/%.o: tests/hosts/common/%.c $(HOSTS_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(HOSTS_FLAGS) -c $< -o $@

$(HOSTS)/%.so: tests/hosts/common/%.c
	@mkdir -p $(@D)
	$(CC) $(HOSTS_FLAGS) -shared -fPIC $< -o $@

$(HOSTS)/stub_cuda.so: private HOSTS_FLAGS += -Wl,-soname,libcuda.so.1
$(HOSTS)/pool: private HOSTS_FLAGS += -fopenmp
$(HOSTS)/unload: private HOSTS_LINK = -ldl -o $@
$(HOSTS_IN_C): $(HOSTS)/%: tests/hosts/%.c $(HOSTS_COMMON) | $(LIB)
	$(CC) $(HOSTS_FLAGS) $< $(HOSTS_LINK)

$(HOSTS_IN_CXX): $(HOSTS)/%: tests/hosts/%.cpp $(HOSTS_COMMON) | $(LIB)
	$(call need,c++)
	$(CXX) -std=c++17 $(HOSTS_FLAGS) $< $(HOSTS_LINK)

$(HOSTS)/traps: tests/hosts/traps.f90 $(HOSTS_COMMON) | $(LIB)
	$(call need,$(firstword $(FC)))
	$(FC) -O1 -g $(WARNINGS) -ffpe-trap=invalid,zero,overflow $< $(HOSTS_LINK)
