# SPDX-License-Identifier: GPL-2.0-only
# The HTML report's style and script, and the benchmark of "report" and "compare".

$(BUILD)/obj/lib/report/html/html.o $(BUILD)/sanitized/lib/report/html/html.o: \
	lib/report/html/report.css lib/report/html/report.js

.PHONY: bench-report
bench-report: $(BINARY) ## Measure "report" and "compare" on large fleets against their targets
	tests/bench/report.py $(BINARY) results/reference/6.12-intel.json
