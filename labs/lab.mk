# The rules that the labs share. A lab's Makefile sets PROGRAMS, includes this file and adds a `test` target.
#
#   make                  builds for this machine's GPU or, if it has none, for any GPU from Turing on
#   make CUDA_ARCH=sm_90  builds for another GPU
#   make BACKEND=cpu      builds a portable lab on Thrust's CPU back end, into cpu/
#   make BIN=folder       puts the programs there

NVCC ?= nvcc
CUDA_ARCH ?= $(if $(wildcard /dev/nvidiactl),native,sm_75)
NVCCFLAGS = -std=c++20 -O2 -DNDEBUG -Xcompiler=-Wall,-Wextra

ifeq ($(BACKEND),cpu)
  BIN = cpu
  # nvcc only finds the headers here, and the host compiler does the rest: Thrust must not take it for nvcc.
  BACKEND_FLAGS = -x c++ -U__NVCC__ -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP
else
  BIN = .
  BACKEND_FLAGS = -arch=$(CUDA_ARCH)
endif

RULES := $(MAKEFILE_LIST)
BINARIES = $(addprefix $(BIN)/,$(PROGRAMS))

define compile
@mkdir -p $(@D)
$(NVCC) $(NVCCFLAGS) $(BACKEND_FLAGS) -MMD -MP -MF $(@:.o=.d) -MT $@ -c $< -o $@
endef

.PHONY: all test clean
.DELETE_ON_ERROR:

all: $(BINARIES)

test: all

$(BINARIES): %: %.o
	$(NVCC) -arch=$(CUDA_ARCH) $(filter %.o,$^) $(LDLIBS) -o $@

$(BIN)/%.o: %.cu $(RULES)
	$(compile)

clean:
	$(RM) $(BINARIES) $(BIN)/*.o $(BIN)/*.d $(REPORTS)

-include $(wildcard $(BIN)/*.d)
