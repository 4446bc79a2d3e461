# SPDX-License-Identifier: GPL-2.0-only
VERSION := 0.1.0
# In an archive of the source, .commit names the commit.
COMMIT := $(or $(shell test -e .git && git describe --always --dirty --abbrev=12 --exclude='*'), \
	$(shell grep -so '^[0-9a-f]\{12\}\(-dirty\)\?' .commit),unknown)
BUILD := build
BINARY := $(BUILD)/vpmu-check
JOBS ?= $(shell nproc)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
MAKEFLAGS += --no-print-directory

.PHONY: all clean help
all: $(BINARY) ## Build build/vpmu-check

# Every fragment uses what the first two define, and the last uses the rest.
include mk/framework.mk mk/build.mk
include $(filter-out mk/framework.mk mk/build.mk mk/check.mk,$(wildcard mk/*.mk)) mk/check.mk

clean: ## Remove build/; the kernel and QEMU caches stay
	rm -rf $(BUILD)

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' Makefile mk/*.mk | sed -E 's/:.*## /\t/' | expand -t 14
