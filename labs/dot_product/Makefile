# This lab stands alone: it needs only these three files, nvcc and fmt.

NVCC ?= nvcc
CUDA_ARCH ?= $(if $(wildcard /dev/nvidiactl),native,sm_75)
BIN = .
PROGRAM = $(BIN)/DotProductCuda

# fmt 9 does not know that nvcc has constexpr. Without contraction, the reference is the same on every CPU.
NVCCFLAGS = -std=c++20 -O2 -DNDEBUG -DFMT_USE_CONSTEXPR=1 -Xcompiler=-Wall,-Wextra,-ffp-contract=off
LDLIBS = -lfmt

.PHONY: all test clean

all: $(PROGRAM)

$(PROGRAM): $(PROGRAM).o
	$(NVCC) -arch=$(CUDA_ARCH) $< $(LDLIBS) -o $@

$(PROGRAM).o: DotProductCuda.cu Timer.hpp Makefile
	@mkdir -p $(@D)
	$(NVCC) -arch=$(CUDA_ARCH) $(NVCCFLAGS) -c $< -o $@

# The sizes straddle a tile and a block. At ten million the reference has drifted too far, as the README explains.
test: $(PROGRAM)
	echo 1024 | $(PROGRAM) | grep -x 'Library: 5497.8774'
	for n in 1 31 33 255 257 1024 1000000; do echo $$n | $(PROGRAM) | grep -x 'Correct: yes' || exit 1; done
	echo 10000000 | $(PROGRAM) | grep -x 'Correct: NO!'
	for n in '' 0 -5 ten 1e6 4294967296; do echo $$n | $(PROGRAM); [ $$? = 1 ] || exit 1; done

clean:
	$(RM) $(PROGRAM) $(PROGRAM).o
