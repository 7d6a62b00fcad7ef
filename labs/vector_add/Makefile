PROGRAMS = vector_add
include ../lab.mk

# The program checks itself against the CPU. Equal vectors would hide swapped operands, so the later runs differ.
test:
	$(BIN)/vector_add
	$(BIN)/vector_add --unequal
	$(BIN)/vector_add --unequal 100003 > /dev/null
	$(BIN)/vector_add --unequal 1000 3 7 > /dev/null
	for size in 0 -5 ten 3000000000 '5 2' '5 2 1025'; do $(BIN)/vector_add $$size; [ $$? = 1 ] || exit 1; done
