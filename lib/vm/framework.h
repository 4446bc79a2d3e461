/* SPDX-License-Identifier: GPL-2.0-only */
/* The KVM selftests framework. Only lib/vm includes this. */
#ifndef VPMU_FRAMEWORK_H
#define VPMU_FRAMEWORK_H

/* These come first: the framework redefines many of their names, as only a system header may. */
#include "vpmu/abi.h"
#include "vpmu/filter.h"
#include "vpmu/ibs.h"

#include <kvm_util.h>
#include <processor.h>

/* The build takes the framework's constructor out, since it exits where KVM is not loaded. */
void framework_init(bool is_intel);

#endif
