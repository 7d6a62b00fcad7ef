# Builds, tests or cleans every lab. With BACKEND=cpu, only those that run on Thrust's CPU back end.

LABS = thrust magnitude $(if $(filter cpu,$(BACKEND)),,dot_product words vector_add)

.PHONY: all test clean $(LABS)

all test clean: $(LABS)

$(LABS):
	$(MAKE) -C $@ $(MAKECMDGOALS)
