# SPDX-License-Identifier: GPL-2.0-only
# Style and static checks, on everything that is ours.

OUR_FOLDERS := .ci include lab lib packaging scripts tests x86
our_files = find $(OUR_FOLDERS) -name __pycache__ -prune -o -type f
with_shebang = $(shell $(our_files) -perm -u+x -print | xargs grep -l -m 1 -E '^\#!.*$(1)')

C_FILES = $(shell $(our_files) \( -name '*.[ch]' -o -name '*.[ch].inc' \) -print)
SHELL_FILES = $(sort $(call with_shebang,[/ ](ba)?sh$$) lab/guest/init scripts/common.sh \
	packaging/completion.bash)
PYTHON_FILES = $(sort $(call with_shebang,python3) $(shell $(our_files) -name '*.py' -print))
TIDY_TARGETS := $(addprefix tidy/,$(filter %.c,$(SOURCES)) $(TEMPLATES) \
	$(wildcard tests/unit/*.c tests/lab/cases/*.c))

.PHONY: lint format lint-format lint-layers lint-shell lint-python lint-lab $(TIDY_TARGETS)
lint: ## Check all C, shell and Python
	@scripts/deps build lab lint test
	@$(MAKE) -k -j$(JOBS) -O lint-format lint-layers lint-shell lint-python lint-lab $(TIDY_TARGETS)

format: ## Rewrite all C in the project's style
	@clang-format -i $(C_FILES)

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-layers: $(OBJECTS)
	@scripts/check-layers $(BUILD)/obj $(OBJECTS)

lint-shell:
	@shellcheck --external-sources $(SHELL_FILES)

lint-python:
	@/usr/bin/python3 -m flake8 $(PYTHON_FILES)
	@MYPYPATH=lab:scripts /usr/bin/python3 -m mypy --cache-dir $(BUILD)/mypy --no-error-summary \
		$(filter-out tests/%,$(PYTHON_FILES))

# clang-tidy takes minutes for the whole tree. So each file that passes gets a stamp in build/tidy,
# and is checked again only when it, one of its headers or the configuration has changed.
TIDY_STAMPS := $(TIDY_TARGETS:%=$(BUILD)/%.ok)

$(TIDY_TARGETS): %: $(BUILD)/%.ok

# A reproducer has only those of the template's functions that it uses.
$(TEMPLATES:%=$(BUILD)/tidy/%.ok): WARNINGS += -Wno-unused-function

$(TIDY_STAMPS): $(BUILD)/tidy/%.ok: % $(KERNEL_STAMP) .clang-tidy mk/build.mk mk/lint.mk
	@mkdir -p $(@D)
	@$(CC) $(call flags_for,$<) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@clang-tidy --quiet $< -- $(call flags_for,$<) $(WARNINGS) 2>/dev/null
	@touch $@

lint-lab: $(BUILD)/tidy/lab.ok ## Run clang-tidy on the lab's emulator, guest programs and probes

$(BUILD)/tidy/lab.ok: lab/lint .clang-tidy $(wildcard lab/emulator/* lab/guest/* tests/lab/probes/*)
	@mkdir -p $(@D)
	@lab/lint
	@touch $@

-include $(wildcard $(TIDY_STAMPS:.ok=.d))
