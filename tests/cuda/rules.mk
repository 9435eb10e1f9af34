# The CUDA device's tests. All but test-cuda need no GPU.
STAND_IN_SOURCES := tests/cuda/stand_in
STAND_IN_BUILD := $(CURDIR)/build/tests/cuda
STAND_IN_HEADERS := $(wildcard $(STAND_IN_SOURCES)/*.hpp)
STAND_IN_DRIVER := $(patsubst %,$(STAND_IN_BUILD)/%.o,calls devices memory streams modules grid)
STAND_IN_LIBRARIES := $(addprefix $(STAND_IN_BUILD)/lib/,libcuda.so.1 libnvrtc.so.13 libcublas.so.13 incomplete.so clock.so)
STAND_IN_CXX = $(CXX) -std=c++17 $(STRICT) -fPIC $(STAND_IN_LEVEL)
STAND_IN_LEVEL := -O1
# How the stand-in compiles kernels. NVRTC judges their source, so warnings are off.
KERNEL_CXX := $(CXX) -std=c++17 -O1 -march=native -ffp-contract=fast -fno-math-errno -fno-strict-aliasing -w \
    -fsanitize=bounds,alignment -fsanitize-undefined-trap-on-error -fno-exceptions -fvisibility=hidden -fPIC -shared \
    -nostdlib -fno-stack-protector -I'$(CURDIR)/$(STAND_IN_SOURCES)'

CUDA_KIT := build/cuda-kit

.PHONY: stand-in test-nvrtc test-stand-in cuda-kit test-cuda lint-cuda

stand-in: $(STAND_IN_LIBRARIES)

$(STAND_IN_BUILD)/grid.o: STAND_IN_LEVEL := -O2
$(STAND_IN_BUILD)/cublas.o: STAND_IN_LEVEL := -O3 -march=native
$(STAND_IN_BUILD)/nvrtc.o: STAND_IN_LEVEL := -DCOMPILER="\"$(KERNEL_CXX)\"" -DFOLDER='"$(STAND_IN_BUILD)/kernels"'

$(STAND_IN_BUILD)/%.o: $(STAND_IN_SOURCES)/%.cpp $(STAND_IN_HEADERS)
	@mkdir -p "$(@D)/lib"
	$(STAND_IN_CXX) -c $< -o "$@"

$(STAND_IN_BUILD)/lib/libcuda.so.1: $(STAND_IN_DRIVER)
	$(CXX) -shared -Wl,-soname,libcuda.so.1,-z,nodelete $^ -ldl -o "$@"

# A driver that lacks a function.
$(STAND_IN_BUILD)/lib/incomplete.so: $(STAND_IN_DRIVER)
	echo '{ local: cuGraphLaunch; };' >"$@.map"
	$(CXX) -shared -Wl,--version-script="$@.map",-z,nodelete $^ -ldl -o "$@"

$(STAND_IN_BUILD)/lib/libcublas.so.13: $(STAND_IN_BUILD)/cublas.o $(STAND_IN_BUILD)/lib/libcuda.so.1
	$(CXX) -shared $^ -o "$@"

# Kernels that were compiled against other headers go.
$(STAND_IN_BUILD)/lib/libnvrtc.so.13: $(STAND_IN_BUILD)/nvrtc.o
	rm -rf "$(STAND_IN_BUILD)/kernels" && mkdir "$(STAND_IN_BUILD)/kernels"
	$(CXX) -shared $^ -o "$@"

$(STAND_IN_BUILD)/lib/clock.so: $(STAND_IN_BUILD)/clock.o
	$(CXX) -shared $^ -o "$@"

# Prints the path of the library's unit tests, which hold the op cases. $(1) adds to cargo's arguments.
unit-tests = $(CARGO) test --locked --lib --no-run --message-format=json $(1) | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p'
NVRTC_TESTS := device::cuda::tests::compiling

test: test-nvrtc test-stand-in
lint: lint-cuda

# NVIDIA's own compiler, from its wheel.
test-nvrtc: $(VENV)/ready
	LD_LIBRARY_PATH="$$(echo "$(VENV)"/lib/python*/site-packages/nvidia/cu13/lib)" \
	    "$$($(unit-tests))" --ignored $(NVRTC_TESTS)

test-stand-in: stand-in stage install-python
	LD_LIBRARY_PATH="$(STAND_IN_BUILD)/lib" "$$($(unit-tests))" --ignored device::cuda --skip $(NVRTC_TESTS)
	FERROCAST_BINARY="$(STAGE)/bin/ferrocast" STAND_IN_LIBRARIES="$(STAND_IN_BUILD)/lib" "$(VENV)/bin/pytest" tests/cuda

# All that test-cuda needs, for a machine that has a GPU and Python but no cargo: `python3 FOLDER/on_gpu.py`.
cuda-kit: cargo-build
	rm -rf "$(CUDA_KIT)" && mkdir -p "$(CUDA_KIT)"
	cp "$$($(call unit-tests,--profile $(PROFILE)))" "$(CUDA_KIT)/unit-tests"
	cp -R "$(ARTIFACTS)/ferrocast" tests/cuda/jobs.py tests/cuda/on_gpu.py benches "$(CUDA_KIT)"
	strip "$(CUDA_KIT)/unit-tests" "$(CUDA_KIT)/ferrocast"

# On a real GPU. With DATA, as for `make bench`, it also runs the peers if they are installed.
test-cuda: cuda-kit
	$(PYTHON) "$(CUDA_KIT)/on_gpu.py" $(if $(DATA),--data "$(DATA)") --peers build/peers/deep/bin/python

lint-cuda: $(VENV)/ready
	"$(VENV)/bin/mypy" tests/cuda/on_gpu.py tests/cuda/machine.py
