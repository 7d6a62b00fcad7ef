PROGRAMS = data_statistics
include ../../lab.mk

test:
	$(BIN)/data_statistics
