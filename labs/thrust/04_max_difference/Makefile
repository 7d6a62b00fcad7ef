PROGRAMS = max_difference
include ../../lab.mk

test:
	$(BIN)/max_difference
