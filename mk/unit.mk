# SPDX-License-Identifier: GPL-2.0-only
# Unit tests: each tests/unit/test_*.c is a cmocka program, under ASan and UBSan.

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_LIBRARY_SOURCES := $(filter-out x86/% lib/cli/main.c,$(SOURCES))
UNIT_LIBRARY := $(BUILD)/sanitized/libvpmu.a
UNIT_HELPERS := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))
UNIT_PROGRAMS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))

$(BUILD)/sanitized/%.o: %.c $(KERNEL_STAMP) Makefile mk/unit.mk
	$(call compile,$(SANITIZE), (sanitized))

$(UNIT_LIBRARY): $(patsubst %,$(BUILD)/sanitized/%.o,$(basename $(UNIT_LIBRARY_SOURCES) $(UNIT_HELPERS))) \
		$(FRAMEWORK_OBJECTS) $(SOURCE_LIST)
	@rm -f $@
	@$(AR) rcs $@ $(filter %.o,$^)

$(UNIT_PROGRAMS): $(BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o $(UNIT_LIBRARY)
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) $(LINK_FLAGS) $^ $(LIBS) -lcmocka -o $@

.PHONY: test-unit
test-unit: $(UNIT_PROGRAMS) ## Run only the unit tests
	@status=0; for program in $^; do $$program || status=1; done; exit $$status

-include $(wildcard $(BUILD)/sanitized/*/*/*.d $(BUILD)/sanitized/*/*/*/*.d)
