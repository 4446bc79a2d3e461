# SPDX-License-Identifier: GPL-2.0-only
# Installing and packaging.

PREFIX ?= /usr/local
DESTDIR ?=
DEB_MAINTAINER ?= vpmu-check packagers <vpmu-check@localhost>
KSELFTEST_DIR ?= $(BUILD)/kselftest

MAN_PAGE := $(BUILD)/vpmu-check.1
DIST := $(BUILD)/vpmu-check-$(VERSION).tar.gz
DEB := $(BUILD)/vpmu-check_$(VERSION)_amd64.deb

# Quoted once, here, so that a path may have spaces.
root = '$(DESTDIR)$(PREFIX)'

$(MAN_PAGE): packaging/make-man-page packaging/help-to-man.awk packaging/vpmu-check.1.in \
		scripts/vpmu_fleet/cli.py $(BINARY)
	packaging/make-man-page $(BINARY) $(VERSION) >$@

.PHONY: install uninstall dist deb rpm kselftest
install: $(BINARY) $(MAN_PAGE) ## Install under PREFIX (/usr/local), staged in DESTDIR if given
	install -D -t $(root)/bin $(BINARY)
	install -D -t $(root)/share/vpmu-check scripts/fleet
	install -D -m 644 -t $(root)/share/vpmu-check lab/vpmu_common.py
	install -D -m 644 -t $(root)/share/vpmu-check/vpmu_fleet scripts/vpmu_fleet/*.py
	ln -sfn ../share/vpmu-check/fleet $(root)/bin/vpmu-check-fleet
	install -D -m 644 -t $(root)/share/man/man1 $(MAN_PAGE)
	ln -sfn vpmu-check.1 $(root)/share/man/man1/vpmu-check-fleet.1
	install -D -m 644 packaging/completion.bash $(root)/share/bash-completion/completions/vpmu-check
	ln -sfn vpmu-check $(root)/share/bash-completion/completions/vpmu-check-fleet
	install -D -m 644 -t $(root)/share/doc/vpmu-check $(wildcard README.md) CHANGELOG.md LICENSE
	for folder in docs/*; do \
		install -D -m 644 -t $(root)/share/doc/vpmu-check/$$folder $$folder/*.md || exit; \
	done

uninstall: ## Remove what install put under PREFIX
	rm -f $(foreach name,vpmu-check vpmu-check-fleet,$(root)/bin/$(name) \
		$(root)/share/man/man1/$(name).1 $(root)/share/bash-completion/completions/$(name))
	rm -rf $(root)/share/vpmu-check $(root)/share/doc/vpmu-check

dist: ## Pack the source as build/vpmu-check-VERSION.tar.gz
	@mkdir -p $(BUILD)
	packaging/make-dist $(DIST) '$(COMMIT)'

deb: $(BINARY) $(MAN_PAGE) ## Build a Debian package in build/
	rm -rf $(BUILD)/deb
	$(MAKE) install PREFIX=/usr DESTDIR=$(BUILD)/deb
	packaging/make-deb $(BUILD)/deb $(DEB) $(VERSION) '$(DEB_MAINTAINER)'

rpm: $(BINARY) $(MAN_PAGE) ## Build an RPM package in build/
	@scripts/deps rpm
	rm -rf $(BUILD)/rpm
	$(MAKE) install PREFIX=/usr DESTDIR=$(BUILD)/rpm/stage
	rpmbuild -bb --quiet packaging/vpmu-check.spec --define 'suite_version $(VERSION)' \
		--define '_topdir $(abspath $(BUILD))/rpm' --define 'stage $(abspath $(BUILD))/rpm/stage'
	mv $(BUILD)/rpm/RPMS/x86_64/*.rpm $(BUILD)

kselftest: $(BINARY) ## Make a folder for run_kselftest.sh in KSELFTEST_DIR (build/kselftest)
	packaging/make-kselftest $(BINARY) '$(KSELFTEST_DIR)'
