/* SPDX-License-Identifier: GPL-2.0-only */
/* Files that are built into the binary. mk/build.mk must list each as a prerequisite. */
#ifndef VPMU_EMBED_H
#define VPMU_EMBED_H

/* clang-format off */
#define EMBED_TEXT(name, path)			\
	asm(".pushsection .rodata\n"		\
	    #name ":\n"				\
	    ".incbin \"" path "\"\n"		\
	    ".byte 0\n"				\
	    ".popsection");			\
	extern const char name[] /* NOLINT(bugprone-macro-parentheses): it is declared */
/* clang-format on */

#endif
