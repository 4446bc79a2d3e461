// SPDX-License-Identifier: GPL-2.0-only
/* Part of QEMU's translator: the instructions that the lab adds (VMX, RTM) or changes (CLFLUSH). */

static enum lab_vmx_op decode_group7(uint8_t modrm)
{
	switch (modrm) {
	case GROUP7_VMCALL:
		return LAB_VMCALL;
	case GROUP7_VMLAUNCH:
		return LAB_VMLAUNCH;
	case GROUP7_VMRESUME:
		return LAB_VMRESUME;
	case GROUP7_VMXOFF:
		return LAB_VMXOFF;
	default:
		return LAB_NOT_VMX;
	}
}

static enum lab_vmx_op decode_group9(uint8_t modrm, int prefix)
{
	if (!MODRM_IS_MEMORY(modrm) || MODRM_REG(modrm) < GROUP9_VMPTRLD)
		return LAB_NOT_VMX;
	if (MODRM_REG(modrm) == GROUP9_VMPTRST)
		return LAB_VMPTRST;
	if (prefix & PREFIX_REPZ)
		return LAB_VMXON;
	return prefix & PREFIX_DATA ? LAB_VMCLEAR : LAB_VMPTRLD;
}

/* Leaves the ModRM byte as the next one to read. */
static enum lab_vmx_op decode_vmx(CPUX86State *env, DisasContext *s, int opcode)
{
	switch (opcode) {
	case OPC_GROUP7:
		return decode_group7(peek_byte(env, s));
	case OPC_GROUP9:
		return decode_group9(peek_byte(env, s), s->prefix);
	case OPC_VMREAD:
	case OPC_VMWRITE:
		if (s->prefix & (PREFIX_DATA | PREFIX_REPNZ))
			return LAB_NOT_VMX;
		return opcode == OPC_VMREAD ? LAB_VMREAD : LAB_VMWRITE;
	case OPC_ESCAPE_38:
		if (!(s->prefix & PREFIX_DATA) || peek_byte(env, s) != ESCAPE_38_INVEPT)
			return LAB_NOT_VMX;
		x86_ldub_code(env, s);
		return LAB_INVEPT;
	default:
		return LAB_NOT_VMX;
	}
}

/* In a guest it exits before the ring is checked or the operand is read (SDM volume 3, 28.2.5). */
static void gen_vmx_exit(CPUX86State *env, DisasContext *s, enum lab_vmx_op op, int modrm)
{
	uint32_t info = (MODRM_REG(modrm) | REX_R(s)) << VMX_INFO_REG2_SHIFT;

	tcg_gen_movi_tl(s->T0, 0);
	if (MODRM_IS_MEMORY(modrm)) {
		AddressParts a = gen_lea_modrm_0(env, s, modrm);

		info |= a.scale | (s->aflag - MO_16) << VMX_INFO_ADDRESS_SIZE_SHIFT |
			(s->override >= 0 ? s->override : a.def_seg) << VMX_INFO_SEGMENT_SHIFT |
			(a.index >= 0 ? a.index << VMX_INFO_INDEX_SHIFT : VMX_INFO_NO_INDEX) |
			(a.base >= 0 ? a.base << VMX_INFO_BASE_SHIFT : VMX_INFO_NO_BASE);
		/* With no register left, QEMU gives the displacement, and adds RIP if it must. */
		a.index = -1;
		a.base = MIN(a.base, -1);
		tcg_gen_mov_tl(s->T0, gen_lea_modrm_1(s, a, false));
	} else {
		info |= VMX_INFO_IS_REGISTER | (MODRM_RM(modrm) | REX_B(s)) << VMX_INFO_REG1_SHIFT;
	}
	gen_update_cc_op(s);
	gen_helper_lab_vmx_exit(cpu_env, tcg_constant_i32(op), tcg_constant_i32((int32_t)info),
				s->T0);
	s->base.is_jmp = DISAS_NORETURN;
}

static bool gen_vmx(CPUX86State *env, DisasContext *s, int opcode)
{
	enum lab_vmx_op op = decode_vmx(env, s, opcode);
	int modrm;

	if (op == LAB_NOT_VMX)
		return false;
	modrm = x86_ldub_code(env, s);
	if (GUEST(s)) {
		gen_vmx_exit(env, s, op, modrm);
		return true;
	}
	if (op != LAB_VMCALL && !check_cpl0(s))
		return true;

	if (op == LAB_VMXON || op == LAB_VMCLEAR || op == LAB_VMPTRLD || op == LAB_VMWRITE ||
	    op == LAB_INVEPT)
		gen_ldst_modrm(env, s, modrm, MO_64, OR_TMP0, false);
	else
		tcg_gen_movi_tl(s->T0, 0);

	gen_update_cc_op(s);
	gen_helper_lab_vmx(s->T0, cpu_env, tcg_constant_i32(op),
			   cpu_regs[MODRM_REG(modrm) | REX_R(s)], s->T0);
	set_cc_op(s, CC_OP_EFLAGS);

	if (op == LAB_VMREAD || op == LAB_VMPTRST)
		gen_ldst_modrm(env, s, modrm, MO_64, OR_TMP0, true);
	return true;
}

/* RTM in which every transaction aborts at once, as the architecture allows. */
static bool gen_rtm(CPUX86State *env, DisasContext *s, int opcode)
{
	int modrm;

	if (opcode != OPC_XBEGIN && opcode != OPC_XABORT && opcode != OPC_GROUP7)
		return false;

	modrm = x86_ldub_code(env, s);
	if (opcode == OPC_XBEGIN && modrm == MODRM_RTM) {
		int fallback = insn_get_signed(env, s, s->dflag == MO_16 ? MO_16 : MO_32);

		tcg_gen_movi_tl(cpu_regs[R_EAX], 0);
		gen_jmp_rel_csize(s, fallback, 0);
	} else if (opcode == OPC_XABORT && modrm == MODRM_RTM) {
		x86_ldub_code(env, s);
	} else if (opcode == OPC_GROUP7 && modrm == GROUP7_XEND) {
		gen_exception_gpf(s);
	} else if (opcode == OPC_GROUP7 && modrm == GROUP7_XTEST) {
		set_cc_op(s, CC_OP_EFLAGS);
		tcg_gen_movi_tl(cpu_cc_src, CC_Z);
	} else {
		s->pc--;
		return false;
	}
	return true;
}

static bool gen_clflush(CPUX86State *env, DisasContext *s, int opcode)
{
	int modrm;

	if (opcode != OPC_GROUP15 || (s->prefix & (PREFIX_LOCK | PREFIX_REPZ | PREFIX_REPNZ)))
		return false;
	modrm = peek_byte(env, s);
	if (!MODRM_IS_MEMORY(modrm) || MODRM_REG(modrm) != GROUP15_CLFLUSH)
		return false;

	gen_lea_modrm(env, s, x86_ldub_code(env, s));
	gen_helper_lab_clflush(s->A0);
	s->lab_traits = LAB_INSN_CLFLUSH;
	return true;
}

/* Sees each instruction after its prefixes. Returns whether it has translated it. */
static bool gen_lab_insn(CPUX86State *env, DisasContext *s, int opcode)
{
	s->lab_traits =
		opcode_traits(env, s, opcode) | (s->prefix & PREFIX_LOCK ? LAB_INSN_LOCKED : 0);
	/* QEMU 7.2 forgets this before CMPXCHG8B and CMPXCHG16B, which then can set any flag, even
	 * TF. */
	if (opcode == OPC_GROUP9)
		gen_update_cc_op(s);
	return gen_clflush(env, s, opcode) || (lab_config.tsx && gen_rtm(env, s, opcode)) ||
	       (CODE64(s) && IS_INTEL_CPU(env) && gen_vmx(env, s, opcode));
}
