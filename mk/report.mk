# SPDX-License-Identifier: GPL-2.0-only
# The HTML report's style and script, and the benchmark of "vpmu-check report".

$(BUILD)/obj/lib/report/html/page.o $(BUILD)/sanitized/lib/report/html/page.o: \
	lib/report/html/report.css lib/report/html/report.js

.PHONY: bench-report
bench-report: $(BINARY) ## Measure "report" on 500 and 5,000 hosts against its targets
	tests/bench/report.py $(BINARY) results/reference/6.12-intel.json
