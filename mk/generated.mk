# SPDX-License-Identifier: GPL-2.0-only
# Writing again the files in the repository that the binary produces.

.PHONY: event-page
event-page: all ## Write docs/tested/architectural-events.md from what "explain" says
	scripts/event-page > build/event-page.md
	cp build/event-page.md docs/tested/architectural-events.md

# The lab's results for Debian's kernels, which users compare their own with.
REFERENCE_KERNELS := 6.1 6.12
REFERENCE_CPUS := intel amd
REFERENCES := $(foreach kernel,$(REFERENCE_KERNELS),$(REFERENCE_CPUS:%=reference-$(kernel)-%))

.PHONY: reference $(REFERENCES)
reference: $(REFERENCES) ## Run the lab again for the results in results/reference/
	@$(BINARY) report results/reference | tail -n 1

# Status 1 is a result like any other. A worse one must not replace the last good file.
$(REFERENCES): reference-%: $(BINARY)
	@mkdir -p results/reference
	scripts/lab run --kernel $(firstword $(subst -, ,$*)) --cpu $(lastword $(subst -, ,$*)) \
		--hostname lab-$* -- --format json >$(BUILD)/$@.json || [ $$? = 1 ]
	@mv $(BUILD)/$@.json results/reference/$*.json
