// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each CPU model's event for retired conditional branches, which is not architectural.
 * tests/cli/test_conditional_event.py checks these codes against Linux's tables.
 */
#include <string.h>

#include "diagnose/native/tests.h"
#include "vpmu/cpuid.h"

#define ZEN_CODE 0x00d1

static const struct {
	uint64_t code, atom_code; /* they differ where a model can have both kinds of core */
	uint8_t models[32];
} family_6[] = {
	/* Nehalem to Comet Lake */
	{ 0x01c4, 0x01c4, { 0x1a, 0x1e, 0x1f, 0x2e, 0x25, 0x2c, 0x2f, 0x2a, 0x2d,
			    0x3a, 0x3e, 0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f,
			    0x56, 0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6 } },
	/* Ice Lake to Granite Rapids */
	{ 0x11c4,
	  0x7ec4,
	  { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7, 0x8f, 0xcf, 0xad, 0xae, 0x97, 0x9a, 0xb7,
	    0xba, 0xbf, 0xaa, 0xac } },
	/* Silvermont to Sierra Forest */
	{ 0x7ec4,
	  0x7ec4,
	  { 0x37, 0x4a, 0x4d, 0x4c, 0x5a, 0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c, 0xbe, 0xaf, 0xb6 } },
	/* Clearwater Forest */
	{ 0x07c4, 0x07c4, { 0xdd } },
};

uint64_t conditional_branch_code(const struct cpu_model *cpu, bool on_atom_core)
{
	if (cpu->vendor == VENDOR_AMD)
		return cpu->family >= AMD_FAMILY_ZEN ? ZEN_CODE : 0;
	if (cpu->family != 6 || !cpu->model)
		return 0;
	for (size_t i = 0; i < COUNT_OF(family_6); i++)
		if (memchr(family_6[i].models, (int)cpu->model, sizeof(family_6[i].models)))
			return on_atom_core ? family_6[i].atom_code : family_6[i].code;
	return 0;
}
