# SPDX-License-Identifier: GPL-2.0-only
.PHONY: lab lab-verify lint-lab

lab: ## Build the lab's emulator and fetch its kernel
	@scripts/deps lab
	@scripts/lab build >/dev/null

lab-verify: ## Check the lab with upstream's PMU and nested selftests (slow)
	@scripts/deps build lab
	@lab/verify

lint-lab: ## Run clang-tidy on the lab's emulator, guest programs and probes
	@lab/lint
