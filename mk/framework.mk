# SPDX-License-Identifier: GPL-2.0-only
# The part of the KVM selftests framework that the binary uses, from any Linux since 6.12. All that
# differs among them is here.

# $(KERNEL) links to the source tree. The stamp changes only with that tree, or this file.
KERNEL := $(BUILD)/linux
KERNEL_STAMP := $(BUILD)/linux.path
SELFTESTS := $(KERNEL)/tools/testing/selftests

# This looks at the tree, not at its version, so that it holds between releases too. The link must
# exist by then, so only recipes may expand it.
FRAMEWORK_ARCH = $(if $(shell ls -d $(SELFTESTS)/kvm/lib/x86 2>/dev/null),x86,x86_64)

FRAMEWORK_INCLUDES = $(addprefix -isystem ,$(KERNEL)/tools/include \
	$(KERNEL)/tools/arch/x86/include $(SELFTESTS) $(SELFTESTS)/kvm/include \
	$(SELFTESTS)/kvm/include/$(FRAMEWORK_ARCH))
FRAMEWORK_FLAGS = -DCONFIG_64BIT -DQUIET -fno-strict-aliasing $(FRAMEWORK_INCLUDES)
FRAMEWORK_PARTS := kvm_util guest_modes io rbtree sparsebit test_util arch/processor arch/svm
FRAMEWORK_OBJECTS := $(FRAMEWORK_PARTS:%=$(BUILD)/framework/%.o)

# All our C takes KVM's headers from the tree, with what they need of the others, since the system's
# may be years older. "make headers" would write to the tree.
UAPI := $(BUILD)/uapi
UAPI_FLAGS := -isystem $(UAPI)
UAPI_HEADERS := arch/x86/include/uapi/asm/kvm.h $(addprefix include/uapi/,linux/kvm.h linux/bits.h \
	linux/const.h linux/stddef.h asm-generic/bitsperlong.h)
EXPORT_HEADER := sed -e '/<linux\/compiler.*\.h>/d' -e 's/ __user\b//'
# The names of MSRs, their bits, VMCS fields and exit reasons come from the tree as well, as
# kernel-constants.h. vmcs-fields.h lists the fields, so that a trace can name them.
CONSTANT_HEADERS := $(addprefix arch/x86/include/,asm/msr-index.h asm/perf_event.h asm/apicdef.h \
	asm/vmx.h asm/vmxfeatures.h uapi/asm/vmx.h uapi/asm/svm.h)
OLDEST_FRAMEWORK := 6.12

.PHONY: FORCE
$(KERNEL_STAMP): mk/framework.mk mk/kernel-constants.sed FORCE
	@mkdir -p $(addprefix $(UAPI)/,linux asm asm-generic)
	@tree=$$(LINUX='$(LINUX)' scripts/linux-source $(OLDEST_FRAMEWORK)) && \
	if [ '$?' != FORCE ] || [ "$$tree" != "$$(cat $@)" ]; then \
		ln -sfn "$$tree" $(KERNEL) && \
		for header in $(UAPI_HEADERS); do \
			$(EXPORT_HEADER) "$$tree/$$header" >$(UAPI)/$${header#*uapi/} || exit; \
		done && \
		sed -nf mk/kernel-constants.sed $(CONSTANT_HEADERS:%=$(KERNEL)/%) \
			>$(UAPI)/kernel-constants.h && \
		sed -n '/^enum vmcs_field {/,/^};/s/^\t\([A-Z]\w*\).*/VMCS_FIELD(\1)/p' \
			$(KERNEL)/arch/x86/include/asm/vmx.h >$(UAPI)/vmcs-fields.h && \
		echo "$$tree" >$@; \
	fi

# Without its constructor: see lib/vm/pool.c. The linker drops all that is not called.
$(BUILD)/framework/%.o: $(KERNEL_STAMP)
	@mkdir -p $(@D)
	@echo "  CC  framework/$*.c"
	@$(CC) -std=gnu11 -D_GNU_SOURCE= $(FRAMEWORK_FLAGS) $(UAPI_FLAGS) $(CFLAGS) -w -fno-PIE \
		-ffunction-sections -fdata-sections -o $@ \
		-c $(SELFTESTS)/kvm/lib/$(*:arch/%=$(FRAMEWORK_ARCH)/%).c
	@objcopy --remove-section=.init_array $@
