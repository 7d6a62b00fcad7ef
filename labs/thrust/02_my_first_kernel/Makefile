PROGRAMS = my_first_kernel
include ../../lab.mk

test:
	$(BIN)/my_first_kernel
