# The benchmarks, which alone need nvcc and a C++ compiler.
NVCC ?= $(or $(shell command -v nvcc),$(BUILD)/wheels/nvidia/cu13/bin/nvcc)
TOOLKIT = $(abspath $(dir $(realpath $(NVCC)))..)
BENCH_ARCH ?= native
BENCH_HEADERS := bench/common.hpp $(wildcard include/gridstride/*.h)
HAS_GPU = $(BUILD)/gridstride devices | grep -q '^cuda:'

$(BUILD)/bench/%: bench/%.cu $(BENCH_HEADERS)
	@mkdir -p $(@D)
	@echo "compiling $<"
	@$(NVCC) -O3 -std=c++17 --extended-lambda -arch=$(BENCH_ARCH) -Iinclude $< -o $@ \
	    -L$(BUILD) -lgridstride -L$(TOOLKIT)/lib -l:libcublas.so.13 \
	    -Xlinker -rpath='$$ORIGIN/..:$(TOOLKIT)/lib:$(TOOLKIT)/lib64'

$(BUILD)/bench/%: bench/%.cpp $(BENCH_HEADERS)
	@mkdir -p $(@D)
	@echo "compiling $<"
	@$(CXX) -O3 -march=native -std=c++17 -fopenmp -Iinclude -isystem $(TOOLKIT)/include/cccl \
	    -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP $< -o $@ \
	    -L$(BUILD) -lgridstride -Wl,-rpath,'$$ORIGIN/..'

.PHONY: bench-cpu bench-gpu

bench: all
	@$(SETUP) nvcc test
	@if $(HAS_GPU); then $(MAKE) bench-gpu; else echo "There is no GPU, so this is the CPU half."; fi
	@$(MAKE) bench-cpu

bench-cpu: $(BUILD)/bench/cpu
	@$< $(PYTHON) bench/numpy_peer.py

bench-gpu: $(addprefix $(BUILD)/bench/,gpu latency first_map)
	@$(BUILD)/bench/gpu && echo
	@$(BUILD)/bench/latency
	@$(PYTHON) bench/first_call.py $(BUILD)/bench/first_map && echo

tune: all
	@$(SETUP) nvcc
	@$(MAKE) $(BUILD)/bench/gpu
	bench/tune.sh $(BUILD)/bench/gpu
