FOLDERS = 01_memory_model $(if $(filter cpu,$(BACKEND)),,02_my_first_kernel) 03_data_statistics 04_max_difference
EXERCISE = exercise
COPIES = $(addprefix $(EXERCISE)/,lab.mk lab.hpp $(wildcard 0*/Makefile 0*/*.cu))

.PHONY: all test clean exercise $(FOLDERS)
.DELETE_ON_ERROR:

all test clean: $(FOLDERS)

$(FOLDERS):
	$(MAKE) -C $@ $(filter all test clean,$(MAKECMDGOALS))

exercise: $(COPIES)
	@echo "The students' copy is in $(EXERCISE)/. Files that were there already are as they were."

# The prerequisites are order-only, so that a newer solution never overwrites a student's work.
$(EXERCISE)/lab.%: | ../lab.%
	@mkdir -p $(@D)
	cp $| $@

$(EXERCISE)/%: | %
	@mkdir -p $(@D)
	sed -f exercise.sed $| > $@
