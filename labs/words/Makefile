PROGRAMS = driver
REPORTS = $(BIN)/report.html $(BIN)/report.pdf
include ../lab.mk

ROOT = ../..
VEXACT_LIBRARY = $(ROOT)/build/libvexact.so
LDLIBS = -L$(dir $(VEXACT_LIBRARY)) -lvexact -Xlinker=-rpath,$(abspath $(dir $(VEXACT_LIBRARY)))

# The graded file is built as a grader would build it.
$(BIN)/counting.o: NVCCFLAGS := $(NVCCFLAGS:-std=c++20=-std=c++17)
$(BIN)/driver.o: NVCCFLAGS += -I$(ROOT)/include
$(BIN)/driver: $(BIN)/counting.o | $(VEXACT_LIBRARY)

$(VEXACT_LIBRARY):
	$(MAKE) -C $(ROOT)

# The driver checks every part against the CPU. The small sizes straddle a warp's span and a block's tile.
test:
	$(BIN)/driver
	for size in 1 1025 16385; do $(BIN)/driver $$size > /dev/null || exit 1; done
	for size in 0 -5 ten 3000000000; do $(BIN)/driver $$size; [ $$? = 1 ] || exit 1; done

.PHONY: report
report: $(BIN)/report.pdf

$(BIN)/report.html: README.md
	@mkdir -p $(@D)
	cmark-gfm --extension table $< > $@

$(BIN)/report.pdf: $(BIN)/report.html report.css
	weasyprint --encoding utf-8 --stylesheet report.css $< $@
