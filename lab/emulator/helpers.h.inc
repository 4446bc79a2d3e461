/* SPDX-License-Identifier: GPL-2.0-only */
/* The lab's functions that translated code calls. QEMU's helper.h includes this. */
DEF_HELPER_FLAGS_2(lab_begin_insn, TCG_CALL_NO_WG, void, env, tl)
DEF_HELPER_FLAGS_1(lab_clflush, TCG_CALL_NO_RWG, void, tl)
DEF_HELPER_4(lab_vmx, tl, env, i32, tl, tl)
DEF_HELPER_4(lab_vmx_exit, noreturn, env, i32, i32, tl)
