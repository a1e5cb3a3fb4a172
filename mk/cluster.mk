# The checks for what clusters have: other GPUs, CUDA releases, launchers and limits.

DOWNLOADS := $(BUILD)/downloads
OTHER_GPUS := v100 a100 rtx3090

.PHONY: test-cluster test-other-gpus
test-cluster: hosts $(DOWNLOADS)/installed
	$(call need,mpirun)
	tools/emulator/run tests/hosts/run $(BUILD) cluster

# Their kernels use shared memory in other ways than an H100's.
test-other-gpus: $(LIB)
	set -e; for gpu in $(OTHER_GPUS); do \
		GRIDGRAFT_EMULATOR_GPU=$$gpu $(CARGO) test --release --workspace $(CARGO_FLAGS) --test bssn cuda_back_end_agrees; \
	done

$(DOWNLOADS)/installed: .ci/cuda-releases.txt | $(VENV)/installed
	rm -rf $(@D)
	set -e; grep -v '^#' $< | while read -r release; do \
		$(VENV)/bin/pip install --quiet --no-deps --target $(@D)/$${release%==*} $$release; \
	done
	touch $@
