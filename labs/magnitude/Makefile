PROGRAMS = w5 w5_fused
REPORTS = $(BIN)/w5.txt $(BIN)/w5.ods
include ../lab.mk

PYTHON ?= python3
SIZES = 5000000 10000000 15000000 20000000

$(BIN)/w5_fused.o: NVCCFLAGS += -DFUSED
$(BIN)/w5_fused.o: w5.cu $(RULES)
	$(compile)

# With glibc's rand the true value is 1239802906256.587. Three digits of it survive any order of adding.
test:
	$(BIN)/w5 1000000 | grep -E '^Magnitude : 1239[0-9]{9}\.0000$$'
	$(BIN)/w5_fused 1000000 | grep -E '^Magnitude : 1239[0-9]{9}\.0000$$'
	for size in '' 0 -5 ten 1000000000000000 '1 2'; do $(BIN)/w5 $$size; [ $$? = 1 ] || exit 1; done

.PHONY: report
report: all
	$(PYTHON) report.py $(BIN) $(SIZES)
