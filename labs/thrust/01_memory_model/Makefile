PROGRAMS = memory_model
include ../../lab.mk

test:
	$(BIN)/memory_model
	$(if $(filter cpu,$(BACKEND)),,$(BIN)/memory_model --time)
